package check

import (
	"context"
	"io/fs"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/model"
	"github.com/tidemark-project/tidemark/check/internal/tracecheck"
	"github.com/tidemark-project/tidemark/check/internal/viewer"
	"github.com/tidemark-project/tidemark/check/trace"
)

// TraceChecker checks recorded traces against the specifications that their
// headers name. It compiles each once, and is safe for concurrent use.
type TraceChecker tracecheck.Checker

func (c *TraceChecker) internal() *tracecheck.Checker { return (*tracecheck.Checker)(c) }

// NewTraceChecker returns a checker for the modules at the top of specs. The
// library is as in [Config].
func NewTraceChecker(specs fs.FS, library ...fs.FS) *TraceChecker {
	return (*TraceChecker)(tracecheck.New(specs, libraryDirs(library)...))
}

// Reference lists, as Markdown, the actions, arguments and fields that a trace of a specification can use.
func (c *TraceChecker) Reference(spec string) (string, error) {
	text, err := c.internal().Reference(spec)
	return text, publicError(err)
}

// Actions names the actions of a specification's Next, in the order of its text.
func (c *TraceChecker) Actions(spec string) ([]string, error) {
	actions, err := c.internal().Actions(spec)
	return actions, publicError(err)
}

// TraceOptions adjust the check of a trace. The zero value is ready to use.
type TraceOptions struct {
	Engine Engine
	// Off replaces the header's list of guards that are off, unless it is nil.
	Off []string
	// KeepGoing checks that the steps after a violated property are allowed too.
	KeepGoing bool
	// Period is the number of steps between checks of the invariants that the
	// specification lists as costly. With 1, no violation is missed. With 0 it is
	// 100, and grows with the trace.
	Period int
	// Silent is as in [Config].
	Silent []string
	// MaxStates bounds the search for what a trace leaves open. It is 100,000 by default.
	MaxStates int
	// Progress is told of steps as they are taken, from any goroutine.
	Progress func(steps int)
}

func (o TraceOptions) internal() tracecheck.Options {
	return tracecheck.Options{
		Engine: model.Engine(o.Engine), Off: o.Off, KeepGoing: o.KeepGoing, Period: o.Period,
		Silent: o.Silent, MaxStates: o.MaxStates, Progress: o.Progress,
	}
}

// TraceResult is the outcome for the files of one run.
type TraceResult struct {
	Events  int      // the steps in the files
	Actions Coverage // up to any fault that ended the check
	// Unlogged names the variables that the trace gives in part or not at all. The
	// specification computed the rest, and nothing compared it with the program.
	Unlogged []string
	// Unchecked names the liveness properties, which no finite trace can settle.
	Unchecked []string
	// Waived lists the promises that the specification stopped making in this run, as its
	// definition WaivedPromises gives them.
	Waived []string
	// Caveats lists what else the run leaves unchecked, as the specification's definition Caveats gives it.
	Caveats []string

	// The first step that is not allowed, and the first after which a property is
	// false. Only with KeepGoing can both be set.
	Refusal, Violation *Failure
}

// Check checks the files of one run, such as one from each node. If the trace is
// rejected, the error is the [*Failure] that comes first. A malformed trace
// gives a [*trace.Error].
func (c *TraceChecker) Check(ctx context.Context, opts TraceOptions, files ...trace.File) (TraceResult, error) {
	results, err := c.CheckAll(ctx, opts, [][]trace.File{files})
	if len(results) == 0 {
		return TraceResult{}, err
	}
	return results[0], err
}

// CheckAll checks many runs, for which TLC then starts only once. If any is
// rejected, the error is the first one's [*Failure], and the results are complete.
func (c *TraceChecker) CheckAll(ctx context.Context, opts TraceOptions, runs [][]trace.File) ([]TraceResult, error) {
	if err := opts.Engine.validate(); err != nil {
		return nil, err
	}
	checked, err := c.internal().CheckAll(ctx, opts.internal(), runs)
	if err != nil {
		return nil, publicError(err)
	}
	var rejection error
	results := make([]TraceResult, len(runs))
	for i, found := range checked {
		r := TraceResult{Events: found.Events, Actions: Coverage{}, Unchecked: found.Unchecked.Liveness}
		r.Waived, r.Caveats = found.Unchecked.Waived, found.Unchecked.Caveats
		r.Unlogged = slices.Concat(found.Unchecked.Variables, found.Unchecked.Partial)
		r.Refusal, r.Violation = c.failure(found.Refusal, opts, runs[i]), c.failure(found.Violation, opts, runs[i])
		for _, action := range found.Unchecked.Actions {
			r.Actions[action] = 0
		}
		for action, count := range found.Actions {
			r.Actions[action] = count
		}
		switch first := found.Fault(); {
		case first == nil || rejection != nil:
		case first == found.Refusal:
			rejection = r.Refusal
		default:
			rejection = r.Violation
		}
		results[i] = r
	}
	return results, rejection
}

func (c *TraceChecker) failure(fault *tracecheck.Fault, opts TraceOptions, files []trace.File) *Failure {
	if fault == nil {
		return nil
	}
	f := &Failure{Cause: Refused, Property: fault.Property, Action: fault.Action, File: fault.File, Line: fault.Line, text: fault.String()}
	if fault.Property != "" {
		f.Cause = Safety
	}
	f.explain(fault)
	opts.Engine, opts.Progress = Embedded, nil
	f.draw = func() (*viewer.Run, error) {
		// The viewer's page shows the first fault, which the embedded checker finds again.
		return viewer.FromTrace(context.Background(), c.internal(), opts.internal(), files, nil)
	}
	return f
}

// explain copies the trace checker's reasons for refusing a step.
func (f *Failure) explain(fault *tracecheck.Fault) {
	if fault.Property != "" {
		return
	}
	f.Reason = fault.Reason
	for _, d := range fault.Differences {
		f.Differences = append(f.Differences, Difference{Path: d.Path, Model: d.Expected, Program: d.Logged})
	}
}
