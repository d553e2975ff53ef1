package viewer

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/internal/tracecheck"
)

// maxEvents keeps a page within what a browser will lay out.
const maxEvents = 200_000

// FromTrace checks the files of one run, and marks the first fault if there is one.
func FromTrace(ctx context.Context, checker *tracecheck.Checker, files ...trace.File) (*Run, error) {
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
	result, err := checker.Check(ctx, tracecheck.Options{}, files...)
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
		spell := newSpeller(t.Events, t.Untag)
		shard := build(t.Shard, t.Events, states, spell)
		if run.Shards = append(run.Shards, shard); fault != nil && (fault.Action == "" || fault.Shard == t.Shard) {
			shard.fail(explainFault(ctx, t, fault, spell))
			run.Verdict, fault = shard.Failure.Headline, nil
		}
	}
	slices.SortFunc(run.Shards, func(a, b *Shard) int { return naturalOrder(a.Name, b.Name) })
	return run, ctx.Err()
}

func explainFault(ctx context.Context, t *tracecheck.Timeline, fault *tracecheck.Fault, spell *speller) *Failure {
	step := 1 + slices.IndexFunc(t.Events, func(e tracecheck.Event) bool { return e.File == fault.File && e.Line == fault.Line })
	if fault.Property != "" {
		definition, facts := t.Blame(ctx, step, fault.Property)
		return violation(step, fault.Property, definition, facts, spell)
	}
	failure := &Failure{Step: step, Headline: "The specification refuses " + fault.Action, Reason: spell.rename(fault.Reason)}
	for _, d := range fault.Differences {
		path := spell.rename(d.Path)
		failure.Facts = append(failure.Facts, Fact{path + " expected", spell.rename(d.Expected)}, Fact{path + " logged", spell.rename(d.Logged)})
	}
	return failure
}
