package tracecheck

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/tlc"
)

// followTLC starts TLC once for each group of attempts that can share a module.
func followTLC(ctx context.Context, attempts []attempt, progress func(int)) ([]*stop, error) {
	tool, err := tlc.Find(ctx)
	if err != nil {
		return nil, err
	}
	stops := make([]*stop, len(attempts))
	groups := map[string][]*probe{}
	for i, a := range attempts {
		key := fmt.Sprint(a.spec.name, a.spec.model.Constants, a.properties, a.constants, a.logged, a.net, a.periodic)
		groups[key] = append(groups[key], &probe{attempt: a, stop: &stops[i]})
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		// TLC ends at the first violation or error, so the rest start again without it.
		for pending := groups[key]; len(pending) > 0; {
			pending, err = runBatch(ctx, tool, pending, progress)
			if err != nil {
				return nil, err
			}
		}
	}
	return stops, nil
}

// probe is an attempt, and how far TLC says that it got.
type probe struct {
	attempt
	stop  **stop
	taken int // the last step that had a successor; 0 is Init, and -1 not even that
}

// The generated module prints a mark before it tries a step, and after it takes one.
var mark = regexp.MustCompile(`^<<"tidemark (try|took)", (\d+), (\d+)>>$`)

// It also prints each remark at the end of a trace, after the name of its definition.
var remark = regexp.MustCompile(`^"tidemark remark (\w+) (\d+) (.*)"$`)

var unescape = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// runBatch decides some of the probes, and returns the others.
func runBatch(ctx context.Context, tool *tlc.Tool, probes []*probe, progress func(int)) ([]*probe, error) {
	for _, p := range probes {
		p.taken = -1
	}
	// With one worker, the last mark tells whose step or state TLC was evaluating.
	current, step := -1, 0
	job, err := generate(probes)
	if err != nil {
		return nil, err
	}
	job.Workers, job.StopAtFault = 1, true
	job.Printed = func(line string) {
		if m := remark.FindStringSubmatch(line); m != nil {
			if n, _ := strconv.Atoi(m[2]); 1 <= n && n <= len(probes) && slices.Contains(probes[n-1].remarkDefinitions(), m[1]) {
				probes[n-1].remark(m[1], unescape.Replace(m[3]))
			}
		}
		if m := mark.FindStringSubmatch(line); m != nil {
			current, _ = strconv.Atoi(m[2])
			step, _ = strconv.Atoi(m[3])
			current = min(current, len(probes)) - 1
			if current >= 0 && m[1] == "took" {
				probes[current].taken = step
				progress(1)
			}
		}
	}
	result, err := tool.Run(ctx, job)
	var failure *tlc.Error
	switch {
	case errors.As(err, &failure) && !failure.System && current >= 0 && step > 0:
		*probes[current].stop = &stop{at: step, err: err}
	case err != nil:
		return nil, err
	case result.Verdict == search.Incomplete:
		return nil, errors.Join(ctx.Err(), context.Canceled)
	case result.Verdict == search.Violated && result.Property != "" && current >= 0:
		*probes[current].stop = &stop{at: step, property: strings.TrimPrefix(result.Property, whenDuePrefix)}
	case result.Verdict != search.OK:
		return nil, fmt.Errorf("TLC reports %s, which is not about any step; a trace's PROPERTY must be an action property", result.Verdict)
	default:
		return nil, recordRefusals(probes)
	}
	return slices.Delete(probes, current, current+1), nil
}

// recordRefusals handles a TLC run that reported no violation. That is not enough to accept a
// trace: unless TLC said that it took the last step, the first step not taken counts as refused.
func recordRefusals(probes []*probe) error {
	for _, p := range probes {
		switch {
		case p.taken < 0:
			return p.errorInHeader(errNoInitialState)
		case p.taken < p.length:
			*p.stop = &stop{at: p.taken + 1}
		}
	}
	return nil
}
