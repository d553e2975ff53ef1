package viewer

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/tracecheck"
	"github.com/tidemark-project/tidemark/check/trace"
)

// maxEvents keeps a page within what a browser will lay out.
const maxEvents = 200_000

// FromTrace checks the files of one run, and marks the first fault if there is
// one. The first of the protocols that fits the run says how to draw it.
func FromTrace(ctx context.Context, checker *tracecheck.Checker, opts tracecheck.Options, files []trace.File, protocols []Protocol) (*Run, error) {
	var names []string
	events := 0
	for _, file := range files {
		names = append(names, filepath.Base(file.Name))
		for _, segment := range file.Segments {
			events += len(segment.Steps)
		}
	}
	if events > maxEvents {
		return nil, fmt.Errorf("the trace has %d events, and at most %d can be drawn", events, maxEvents)
	}
	result, err := checker.Check(ctx, opts, files...)
	if err != nil {
		return nil, err
	}
	timelines, err := checker.Timelines(files...)
	if err != nil {
		return nil, err
	}
	run := &Run{Title: strings.Join(names, ", "), Verdict: "accepted by " + result.Spec, Failed: !result.Accepted(), Off: timelines[0].Off}
	fault := result.Fault()
	for _, t := range timelines {
		states, err := t.States()
		if err != nil {
			return nil, err
		}
		var protocol Protocol
		for initial := range states {
			protocol = protocolOf(protocols, []string{result.Spec}, initial)
			break
		}
		b := build(t.Shard, t.Events, states, protocol, t.Untag)
		run.Shards = append(run.Shards, b.Shard)
		if fault != nil && (fault.Action == "" || fault.Shard == t.Shard) {
			b.fail(b.explainFault(ctx, t, fault))
			run.Verdict, fault = b.Failure.Headline, nil
		}
	}
	slices.SortFunc(run.Shards, func(a, b *Shard) int { return NaturalOrder(a.Name, b.Name) })
	return run, ctx.Err()
}

func (b *builder) explainFault(ctx context.Context, t *tracecheck.Timeline, fault *tracecheck.Fault) *Failure {
	step := 1 + slices.IndexFunc(t.Events, func(e tracecheck.Event) bool { return e.File == fault.File && e.Line == fault.Line })
	if fault.Property != "" {
		definition, facts := t.Blame(ctx, step, fault.Property)
		return b.violation(step, fault.Property, definition, facts)
	}
	differences := make([]Difference, len(fault.Differences))
	for i, d := range fault.Differences {
		differences[i] = Difference(d)
	}
	return b.disagreement(step, "The specification refuses "+fault.Action, fault.Reason, differences)
}
