package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/tlc"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// UnnamedProperty stands for a liveness property that TLC found violated, when
// there was no way or no time to find out which.
const UnnamedProperty = "a temporal property"

// runTLC runs TLC, and runs it again where its output leaves a question open, such as which
// temporal property was violated.
func (m *Model) runTLC(ctx context.Context, opts Options) (*Result, error) {
	if err := m.requireTLCValues(); err != nil {
		return nil, err
	}
	tool, err := tlc.Find(ctx)
	if errors.Is(err, context.DeadlineExceeded) && errors.Is(ctx.Err(), context.DeadlineExceeded) { // while downloading
		return &Result{Result: search.Result{Verdict: search.Incomplete}, Engine: TLC}, nil
	}
	if err != nil {
		return nil, err
	}
	r := &tlcRun{Model: m, tool: tool, opts: opts}
	found, err := r.search(ctx)
	if err != nil {
		return nil, err
	}
	if found.Verdict == search.Violated && found.Property == "" {
		found = r.nameLivenessProperty(ctx, found)
	}
	result := &Result{Result: found.Result, Engine: TLC, Variables: found.Variables, Version: found.Version}
	result.Narrowed = m.constraints()
	if opts.Walks != nil && found.Liveness {
		result.Unchecked = m.livenessCandidates(ctx)
	}
	// TLC's verdict stands even where the embedded checker cannot improve on its labels.
	if len(result.Trace) > 0 {
		if compiled, err := m.Compile(); err == nil && result.nameActions(ctx, compiled) {
			result.applyAlias(ctx, compiled)
		}
	}
	return result, nil
}

func (m *Model) requireTLCValues() error {
	if m.config == nil {
		return nil
	}
	for _, c := range m.config.Constants {
		if !c.Value.IsZero() && !fitsConfig(c.Value) {
			return fmt.Errorf("%s: TLC cannot read %s = %s; define the value in the module and write %[2]s <- Definition",
				c.Name.Pos, c.Name.Text, c.Value.Brief())
		}
	}
	return nil
}

func fitsConfig(v value.Value) bool {
	if v.Kind() == value.KindFunc || (v.IsInt() && v.Int() < 0) {
		return false
	}
	return !slices.ContainsFunc(v.Elems(), func(member value.Value) bool { return !fitsConfig(member) })
}

// constraints names every constraint, since TLC does not say which cut anything off.
func (m *Model) constraints() (names []string) {
	if m.config == nil {
		if slices.ContainsFunc([]string{"CONSTRAINT", "CONSTRAINTS", "ACTION_CONSTRAINT", "ACTION_CONSTRAINTS"}, m.source.Mentions) {
			return []string{"in " + m.source.Path}
		}
		return nil
	}
	for _, name := range slices.Concat(m.config.Constraints, m.config.ActionConstraints) {
		names = append(names, name.Text)
	}
	return names
}

// livenessCandidates names the properties that may be about liveness: all of
// them, unless the embedded checker can tell.
func (m *Model) livenessCandidates(ctx context.Context) (names []string) {
	if m.config == nil {
		return []string{UnnamedProperty}
	}
	if compiled, err := m.Compile(); err == nil {
		if names, err := search.LivenessProperties(ctx, compiled); err == nil && names != nil {
			return names
		}
	}
	for _, property := range m.config.Properties {
		names = append(names, property.Text)
	}
	return names
}

type tlcRun struct {
	*Model
	tool *tlc.Tool
	opts Options
}

// job describes a run of the model. If edit is not nil, and the configuration
// could be parsed, the run has an edited copy of it.
func (r *tlcRun) job(edit func(*syntax.Config)) tlc.Job {
	job := tlc.Job{Modules: r.modules, Config: r.source, Workers: r.opts.Workers, Progress: r.opts.Progress}
	if r.config == nil || (edit == nil && r.config.Alias.Text == "") {
		return job
	}
	config := *r.config
	config.Alias = syntax.Name{} // TLC 1.7.4 cannot read it, and we need whole states
	if edit != nil {
		edit(&config)
	}
	job.Config.Text = config.String()
	return job
}

// search makes the run that the options ask for, and refuses a pass that is empty.
func (r *tlcRun) search(ctx context.Context) (*tlc.Result, error) {
	job := r.job(nil)
	if r.opts.Walks != nil {
		// Walks keep no states, so there is nothing to reduce.
		job = r.job(func(config *syntax.Config) { config.Symmetry, config.View = syntax.Name{}, syntax.Name{} })
	}
	if r.opts.Server != nil && r.configErr != nil {
		return nil, r.configErr
	}
	if r.opts.Walks != nil || r.opts.Server != nil {
		// The simulator skips properties of the first state, and the server skips assumptions.
		first := job
		first.StopAfterInit = true
		found, err := r.runNonEmpty(ctx, first)
		if err != nil || found.Verdict != search.OK {
			return found, err
		}
		if r.opts.Server != nil && found.Liveness {
			return nil, fmt.Errorf("%s: TLC's distributed mode cannot check liveness (%s); check that on one machine",
				r.source.Path, strings.Join(r.livenessCandidates(ctx), ", "))
		}
	}
	job.Walks, job.Coverage = r.opts.Walks, r.opts.Coverage
	if r.opts.Server != nil {
		server := *r.opts.Server
		server.AllowDeadlock = !r.config.CheckDeadlock
		job.Server = &server
	}
	if job.Walks != nil {
		return r.tool.Run(ctx, job)
	}
	found, err := r.runNonEmpty(ctx, job)
	if err == nil && found.Verdict == search.OK && found.Liveness {
		err = r.requireFairBehaviour(ctx, found)
	}
	return found, err
}

// runNonEmpty runs a job, and fails if it passed only because the model has no states.
func (r *tlcRun) runNonEmpty(ctx context.Context, job tlc.Job) (*tlc.Result, error) {
	found, err := r.tool.Run(ctx, job)
	wantsStates := slices.ContainsFunc([]string{"SPECIFICATION", "INIT", "INVARIANT", "INVARIANTS", "PROPERTY", "PROPERTIES"}, r.source.Mentions)
	if err == nil && found.Verdict == search.OK && found.Distinct == 0 && wantsStates {
		return nil, search.NoInitialState(r.source.Path)
	}
	return found, err
}

// requireFairBehaviour checks a property that no behaviour satisfies. If TLC
// finds that it holds too, there is no fair behaviour. ENABLED keeps TLC from
// simplifying the property away.
func (r *tlcRun) requireFairBehaviour(ctx context.Context, passed *tlc.Result) error {
	job := r.job(func(config *syntax.Config) {
		config.Invariants, config.Properties, config.Postconditions = nil, nil, nil
	})
	job = job.Extended("TidemarkNever == []<>(ENABLED FALSE)", "PROPERTY TidemarkNever")
	job.StopAtFault = true
	found, err := r.tool.Run(ctx, job)
	switch {
	case err != nil:
		return err
	case found.Verdict == search.OK:
		return search.NoFairBehaviour(r.source.Path)
	case found.Verdict == search.Incomplete:
		passed.Verdict = search.Incomplete
	}
	passed.Elapsed += found.Elapsed
	return nil
}

// nameLivenessProperty checks one property at a time, because TLC says only
// that some temporal property was violated. The violation stands even if none
// of those runs finishes.
func (r *tlcRun) nameLivenessProperty(ctx context.Context, all *tlc.Result) *tlc.Result {
	candidates := r.livenessCandidates(ctx)
	if len(candidates) == 1 {
		all.Property = candidates[0]
		return all
	}
	for _, property := range candidates {
		job := r.job(func(config *syntax.Config) {
			config.Invariants, config.CheckDeadlock, config.Properties = nil, false, []syntax.Name{{Text: property}}
			config.Symmetry, config.View = syntax.Name{}, syntax.Name{}
		})
		job.Walks = r.opts.Walks
		if one, err := r.tool.Run(ctx, job); err == nil && one.Verdict == search.Violated {
			one.Property = cmp.Or(one.Property, property)
			return one
		}
	}
	all.Property = UnnamedProperty
	return all
}

// nameActions gives the steps of TLC's counterexample their arguments, which
// TLC does not print, by finding each among the embedded checker's transitions.
// It reports whether the states are now in that checker's order of variables.
func (r *Result) nameActions(ctx context.Context, compiled *eval.Model) bool {
	machine, err := compiled.NewMachineContext(ctx, nil)
	if err != nil || compiled.Next == nil {
		return false
	}
	states := make([]eval.State, len(r.Trace))
	for _, variable := range compiled.Variables {
		at := slices.Index(r.Variables, variable)
		if at < 0 {
			return false
		}
		for i, step := range r.Trace {
			states[i] = append(states[i], step.State[at])
		}
	}
	name := func(call *eval.Call, level int, to eval.State) {
		machine.SetLevel(level)
		from := states[level-1]
		_ = machine.Transitions(eval.Step{Action: compiled.Next, From: from}, func(next eval.State, chain []eval.Call) bool {
			found := slices.EqualFunc(next, to, value.Equal)
			if found {
				*call = compiled.Label(chain)
			}
			return !found
		})
	}
	r.Variables = compiled.Variables
	for i := range r.Trace {
		r.Trace[i].State = states[i]
		if i > 0 {
			name(&r.Trace[i].Action, i, states[i])
		}
	}
	if last := len(states) - 1; r.Loop != nil && r.Loop.To != last {
		name(&r.Loop.Action, len(states), states[r.Loop.To])
	}
	return true
}
