package tlc

import (
	"context"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/tidemark-project/tidemark/check/internal/search"
)

// Job is one run of TLC.
type Job struct {
	Modules  []Source // the root first
	Config   Source
	Workers  int                // 0 means one per core, or one for Walks
	Coverage bool               // count the steps of each action
	Progress func(search.Stats) // optional
	Printed  func(line string)  // optional: what the specification prints before any fault

	// At most one of these replaces the search on this machine.
	Walks  *search.Walks // simulate; TLC does not hand over its walks, so Each is not called
	Server *Server       // leave the search to workers

	// StopAtFault ends the run at the first violation or error, without the
	// counterexample. That of a long trace is costly to print.
	StopAtFault bool
	// StopAfterInit ends the run once the assumptions and the initial states are checked.
	StopAfterInit bool
}

// Result is what TLC found. It does not name a violated liveness property, nor
// the arguments of actions.
type Result struct {
	search.Result
	Variables []string // the order of values in the counterexample's states
	Version   string
	Liveness  bool // the model has a liveness property
}

const configName = "model.cfg"

// Run checks a model. If ctx ends before TLC has found anything, the verdict is
// Incomplete. What TLC refuses or cannot evaluate is an *Error.
func (t *Tool) Run(ctx context.Context, job Job) (*Result, error) {
	if job.Walks != nil {
		job = job.printingSteps()
	}
	files := map[string]string{configName: job.Config.Text}
	for _, module := range job.Modules {
		files[path.Base(module.Path)] = module.Text
	}
	args := []string{"tlc2.TLC"}
	if job.Server != nil {
		args = job.Server.command(files)
	}
	args = slices.Concat(args, job.options(), []string{"-tool", "-checkpoint", "0", "-config", configName, job.Modules[0].Name()})

	out := &output{job: job, started: time.Now()}
	if job.Server != nil {
		out.log = job.Server.Log
	}
	end, err := t.runJava(ctx, files, args, out)
	if err != nil {
		return nil, err
	}
	out.result.Elapsed = time.Since(out.started)
	return out.conclude(end)
}

func (job Job) options() (options []string) {
	if job.Server != nil {
		return nil
	}
	if job.Coverage {
		options = append(options, "-coverage", "1") // every minute, and at the end
	}
	switch {
	case job.Walks != nil:
		return append(options, job.simulationOptions()...)
	case job.Workers > 0:
		return append(options, "-workers", strconv.Itoa(job.Workers))
	}
	return append(options, "-workers", "auto")
}

// Extended returns the job with more definitions at the end of its root module,
// and more text at the end of its configuration. No line of either moves.
func (job Job) Extended(definitions, config string) Job {
	job.Modules = slices.Clone(job.Modules)
	root := &job.Modules[0]
	end := root.end()
	root.Text = root.Text[:end] + "\n" + definitions + "\n" + root.Text[end:]
	job.Config.Text += "\n" + config + "\n"
	return job
}
