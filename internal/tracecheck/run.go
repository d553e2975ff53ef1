package tracecheck

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/internal/model"
	"github.com/tidemark-project/tidemark/internal/tla/value"
	"github.com/tidemark-project/tidemark/internal/tracecheck/convert"
)

// run is the files of one cluster, with headers that agree.
type run struct {
	files    []trace.File
	spec     *spec
	off      []string
	logged   map[string]int // from a variable's name to its index
	periodic []string
	ranks    *ranks
	events   int
	shards   []*shard
}

// shard holds one shard's steps, as a list for each file.
type shard struct {
	name  string
	steps [][]*trace.Step
}

func (r *run) errorAt(file, line int, err error) error {
	return &trace.Error{File: r.files[file].Name, Line: line, Err: err}
}

func (r *run) errorInHeader(err error) error { return r.errorAt(0, r.files[0].Segments[0].Line, err) }

func (c *Checker) openRun(files []trace.File, off []string) (_ *run, err error) {
	if len(files) == 0 {
		return nil, errors.New("there is no trace to check")
	}
	r := &run{files: files, off: off, logged: map[string]int{}}
	for i, file := range files {
		if len(file.Segments) == 0 {
			return nil, r.errorAt(i, 1, errors.New("the trace is empty"))
		}
	}
	header := files[0].Segments[0].Header
	if r.spec, err = c.spec(header.Spec); err != nil {
		return nil, r.errorInHeader(err)
	}
	if off == nil {
		r.off = header.Off
	}
	if err := r.readHeaders(header, off != nil); err != nil {
		return nil, err
	}
	r.splitShards()
	r.ranks = rank(files)
	recovery, err := r.consultSpec()
	if err != nil {
		return nil, err
	}
	for i := range files {
		if err := r.requireClosed(i, recovery); err != nil {
			return nil, err
		}
	}
	if r.events == 0 {
		return nil, r.errorInHeader(errors.New("the trace is empty: it has no steps"))
	}
	return r, nil
}

func (r *run) readHeaders(first trace.Header, offReplaced bool) error {
	for _, name := range first.Logged {
		variables := r.spec.model.Variables
		if r.logged[name] = slices.Index(variables, name); r.logged[name] < 0 {
			return r.errorInHeader(fmt.Errorf("%s has no variable %q to log; it has %v", first.Spec, name, variables))
		}
	}
	delete(r.logged, netVariable) // it follows from send and recv
	same := func(a, b []string) bool { return value.Equal(model.GuardSet(a), model.GuardSet(b)) }
	for i, file := range r.files {
		for _, segment := range file.Segments {
			h := segment.Header
			if h.Spec != first.Spec || !same(h.Logged, first.Logged) || !offReplaced && !same(h.Off, first.Off) {
				return r.errorAt(i, segment.Line, fmt.Errorf(`"spec", "off" and "logged" must be as in the first header of %s`, r.files[0].Name))
			}
		}
	}
	return nil
}

func (r *run) splitShards() {
	byName := map[string]*shard{}
	for i, file := range r.files {
		for _, segment := range file.Segments {
			r.events += len(segment.Steps)
			for j := range segment.Steps {
				step := &segment.Steps[j]
				s := byName[step.Shard]
				if s == nil {
					s = &shard{name: step.Shard, steps: make([][]*trace.Step, len(r.files))}
					byName[s.name], r.shards = s, append(r.shards, s)
				}
				s.steps[i] = append(s.steps[i], step)
			}
		}
	}
}

// constants merges those of all headers. Sets are united, because a node may
// know only some of the replicas. Any other value must be the same everywhere.
func (r *run) constants(number convert.Tagged) (map[string]value.Value, error) {
	constants := map[string]value.Value{}
	converter := convert.New(number)
	for i, file := range r.files {
		for _, segment := range file.Segments {
			for _, c := range segment.Header.Constants {
				v, known := converter.Value(c.Value), constants[c.Name]
				switch {
				case converter.Err() != nil:
					return nil, r.errorAt(i, segment.Line, converter.Err())
				case c.Name == model.OffConstant:
					return nil, r.errorAt(i, segment.Line, errors.New(`guards belong under "off", not among the constants`))
				case known.Kind() == value.KindSet && v.Kind() == value.KindSet:
					v = value.Union(known, v)
				case !known.IsZero() && !value.Equal(known, v):
					return nil, r.errorAt(i, segment.Line, fmt.Errorf("%s is %s here, and %s in an earlier header", c.Name, v.Brief(), known.Brief()))
				}
				constants[c.Name] = v
			}
		}
	}
	if len(r.off) > 0 || slices.Contains(r.spec.model.Constants, model.OffConstant) {
		constants[model.OffConstant] = model.GuardSet(r.off)
	}
	return constants, nil
}

// consultSpec checks the constants and properties, and reads the trace module's lists of names.
func (r *run) consultSpec() (recovery []string, err error) {
	constants, err := r.constants(r.ranks.dense)
	if err != nil {
		return nil, err
	}
	if err := model.RequireGuards(r.spec.model, constants, model.GuardSet(r.off)); err != nil {
		return nil, r.errorInHeader(err)
	}
	machine, err := r.spec.model.NewMachine(constants)
	if err != nil {
		return nil, r.errorInHeader(err)
	}
	// Only the steps are checked, so such a property would pass unexamined.
	if liveness, _, err := machine.Liveness(); err != nil {
		return nil, err
	} else if len(liveness) > 0 {
		return nil, fmt.Errorf("%s: no finite trace can settle the PROPERTY %s; list only []P and [][A]_vars", r.spec.model.Config.File, liveness[0].Name)
	}
	if r.periodic, err = r.spec.names(machine, periodicInvariants, r.spec.invariantNames()); err != nil {
		return nil, err
	}
	return r.spec.names(machine, recoveryActions, r.spec.actionNames)
}

// requireClosed lets a segment go without a closing line only if the process
// came back and recovered. Otherwise a trace could pass by being cut short.
func (r *run) requireClosed(file int, recovery []string) error {
	type replica struct{ node, shard string }
	var (
		crashed  = map[replica]bool{} // for each one seen: it has yet to recover
		unclosed int                  // the last line of a segment that no step has followed
	)
	segments := r.files[file].Segments
	for _, segment := range segments {
		last := segment.Line
		for i := range segment.Steps {
			step := &segment.Steps[i]
			who := replica{step.Node, step.Shard}
			if crashed[who] && recovery != nil && !slices.Contains(recovery, step.Action) {
				return r.errorAt(file, step.Line, fmt.Errorf("an earlier segment is unclosed, so this step must be one of %v, not %s", recovery, step.Action))
			}
			crashed[who], unclosed, last = false, 0, step.Line
		}
		if !segment.Closed {
			unclosed = last
			for who := range crashed {
				crashed[who] = true
			}
		}
	}
	if unclosed > 0 || !segments[len(segments)-1].Closed {
		return r.errorAt(file, unclosed, errors.New(`the trace is unclosed: neither {"end":true} nor a recovery follows this line`))
	}
	return nil
}
