package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/model"
	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/statediff"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Program is the code under test, as a model drives it. If it is an [io.Closer]
// too, it is closed at the end of its run. A panic in Step or State fails the run.
type Program interface {
	// Step performs the step's action. An error means that the program cannot.
	Step(Step) error
	// State returns the program's values for any of the model's variables, as a
	// struct or a map (see [ValueOf]). Where an action leaves the next state open,
	// they must show which one the program took.
	State() any
}

// Start returns a new program in an initial state of the model. Given the same
// steps, every program that it returns must behave the same.
type Start func(initial Value) (Program, error)

// Drive takes the model's steps on a program, and compares the two states after
// each. It follows every transition at least once, or else random walks if
// opts asks for them. Only walks check the model's own properties too. The
// Result names the constraints, properties and variables that a pass leaves out.
//
// If the program does not follow, the error is a [*Failure] with the shortest
// failing run that Drive could find. If ctx ends first, the error wraps
// [ErrIncomplete].
func (m *Model) Drive(ctx context.Context, start Start, opts Options) (Result, error) {
	if err := opts.validate(); err != nil {
		return Result{}, err
	}
	if opts.Engine == TLC {
		return Result{}, errors.New("only the embedded checker can drive a program")
	}
	if len(opts.Sometimes) > 0 && !opts.Sampled() {
		return Result{}, errors.New("the option Sometimes needs random walks in Drive, so set Walks or Steps too")
	}
	d, err := m.newDriver(ctx, start)
	if err != nil {
		return Result{}, err
	}
	began, budget := time.Now(), shortenBudget
	if opts.Sampled() {
		budget = shortenBudgetAfterWalks
		err = d.followWalks(ctx, opts)
	} else {
		err = d.followEveryTransition(ctx)
		d.result.Narrowed, d.result.Unchecked = d.space.Narrowed(), d.propertyNames()
	}
	if failure, failed := errors.AsType[*Failure](err); failed && failure.Cause == Diverged {
		err = d.shorten(ctx, failure, budget)
	}
	if err == nil && d.result.Transitions == 0 {
		err = errors.New("the program followed no transition, so nothing was checked")
	}
	if hidden := d.neverShown(); len(hidden) > 0 {
		d.result.Warnings = append(d.result.Warnings, "not compared, because the program's State never has them: "+strings.Join(hidden, ", "))
	}
	d.result.Elapsed = time.Since(began)
	return d.result, err
}

// Replay takes the steps of one run on a new program, such as a counterexample
// that the program should reproduce. Unless the program goes through the very
// same states, the error is a [*Failure].
func (m *Model) Replay(run Run, start Start) error {
	compiled, err := m.compile()
	if err != nil {
		return err
	}
	behaviour := []search.Step{{State: stateOf(compiled.Variables, run.Initial)}}
	for _, step := range run.Steps {
		behaviour = append(behaviour, search.Step{Action: step.call(), State: stateOf(compiled.Variables, step.To)})
	}
	for i, step := range behaviour {
		if missing := slices.IndexFunc(step.State, value.Value.IsZero); missing >= 0 {
			return fmt.Errorf("state %d of the run lacks the variable %s", i+1, compiled.Variables[missing])
		}
	}
	_, err = (&driver{model: m, compiled: compiled, start: start, shown: map[string]bool{}}).follow(behaviour)
	return err
}

// driver makes programs follow the behaviours of one model.
type driver struct {
	model    *Model
	compiled *eval.Model
	start    Start
	// space lists the other states that an action allows. If it is nil, the program must reach exactly
	// the behaviour's state.
	space  *search.Space
	shown  map[string]bool // the variables that some program's State has had
	result Result
}

func (m *Model) newDriver(ctx context.Context, start Start) (*driver, error) {
	compiled, err := m.compile()
	if err != nil {
		return nil, err
	}
	space, err := search.NewSpace(ctx, compiled)
	if err != nil {
		return nil, publicError(err)
	}
	d := &driver{model: m, compiled: compiled, start: start, space: space, shown: map[string]bool{}, result: Result{Actions: Coverage{}}}
	for _, action := range space.Actions() {
		d.result.Actions[action] = 0
	}
	return d, nil
}

func (d *driver) followWalks(ctx context.Context, opts Options) error {
	walks := opts.walks()
	var stopped error
	walks.Each = func(walk []search.Step) error {
		var reached int
		reached, stopped = d.follow(walk)
		d.count(walk, 1, reached, stopped)
		return stopped
	}
	found, err := search.Simulate(ctx, d.compiled, search.Options{Sometimes: opts.Sometimes}, walks)
	switch {
	case stopped != nil:
		return stopped
	case err != nil:
		return publicError(err)
	}
	d.result.Narrowed, d.result.Unchecked, d.result.Warnings = found.Narrowed, found.Unchecked, found.Warnings
	return d.model.verdict(ctx, &model.Result{Result: *found, Variables: d.compiled.Variables})
}

// propertyNames lists the invariants and properties of the configuration.
func (d *driver) propertyNames() (names []string) {
	for _, name := range slices.Concat(d.compiled.Config.Invariants, d.compiled.Config.Properties) {
		names = append(names, name.Text)
	}
	return names
}

// neverShown lists the variables that have not been compared with a program's.
func (d *driver) neverShown() []string {
	return slices.DeleteFunc(slices.Clone(d.compiled.Variables), func(name string) bool { return d.shown[name] })
}

// count adds a run to the result. Its transitions to behaviour[first:reached] are new.
func (d *driver) count(behaviour []search.Step, first, reached int, err error) {
	d.result.Runs++
	if err == nil && reached < len(behaviour) {
		d.result.Avoided++
	}
	for i := first; i < reached; i++ {
		d.result.Transitions++
		d.result.Actions[behaviour[i].Action.Name]++
	}
}

// follow takes a behaviour on a new program, and returns how many of its states
// the program reached. Fewer than all, with no error, means that the program
// went to another state that the model allows.
func (d *driver) follow(behaviour []search.Step) (reached int, err error) {
	variables := d.compiled.Variables
	from := recordOf(variables, behaviour[0].State)
	program, err := d.start(from)
	if err != nil {
		return 0, fmt.Errorf("starting the program: %w", err)
	}
	if closer, closes := program.(io.Closer); closes {
		defer func() {
			if closeErr := closer.Close(); err == nil && closeErr != nil {
				err = fmt.Errorf("closing the program: %w", closeErr)
			}
		}()
	}
	for i, next := range behaviour {
		var state any
		err := recovering(func() error {
			if i > 0 {
				step := d.model.step(from, variables, next)
				from = step.To
				if err := program.Step(step); err != nil {
					return err
				}
			}
			state = program.State()
			return nil
		})
		if err != nil {
			failure := d.model.disagreement(Diverged, variables, behaviour[:i+1])
			failure.Reason, failure.Err = err.Error(), err
			return i, failure
		}
		seen, err := d.model.observation(variables, state)
		if err != nil {
			return i, err
		}
		for name := range seen {
			d.shown[name] = true
		}
		if !matches(variables, next.State, seen) {
			return i, d.mismatch(behaviour[:i+1], seen)
		}
	}
	return len(behaviour), nil
}

// recovering turns a panic into an error, so that the run that causes it can be shortened and shown.
func recovering(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n\n%s", cause, debug.Stack())
		}
	}()
	return call()
}

func matches(variables []string, state eval.State, seen map[string]value.Value) bool {
	for i, name := range variables {
		if v, given := seen[name]; given && !value.Equal(v, state[i]) {
			return false
		}
	}
	return true
}

// mismatch judges a program that is not in the last state of a behaviour. It
// returns nil if the last action could also have led to where the program is.
func (d *driver) mismatch(behaviour []search.Step, seen map[string]value.Value) error {
	variables, last := d.compiled.Variables, behaviour[len(behaviour)-1]
	if d.space != nil {
		inside, outside, err := d.space.Next(behaviour[:len(behaviour)-1])
		if err != nil {
			return publicError(err)
		}
		for _, other := range slices.Concat(inside, outside) {
			sameCall := other.Action.Name == last.Action.Name && slices.EqualFunc(other.Action.Args, last.Action.Args, value.Equal)
			if sameCall && matches(variables, other.State, seen) {
				return nil
			}
		}
	}
	failure := d.model.disagreement(Diverged, variables, behaviour)
	failure.Reason = "the states differ"
	for i, name := range variables {
		if v, given := seen[name]; given {
			for _, place := range statediff.Places(statediff.Values(name, last.State[i], v)) {
				failure.Differences = append(failure.Differences, Difference{Path: place.Path, Model: place.Old, Program: place.New})
			}
		}
	}
	return failure
}
