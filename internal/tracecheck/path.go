package tracecheck

import (
	"errors"
	"fmt"

	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/internal/tla/value"
	"github.com/tidemark-project/tidemark/internal/tracecheck/convert"
)

// path is one shard's steps in one order, in the checker's values.
type path struct {
	*run
	shard     *shard
	constants map[string]value.Value
	steps     []step
}

type step struct {
	*trace.Step
	file    int
	args    []value.Value // with recv last
	recv    value.Value
	send    []value.Value
	consume bool // no later step receives recv, so it leaves the network
	changes []change
}

type change struct {
	variable int
	convert.Change
}

func (r *run) path(s *shard, number convert.Tagged) (_ *path, err error) {
	p := &path{run: r, shard: s}
	if p.constants, err = r.constants(number); err != nil {
		return nil, err
	}
	converter := convert.New(number)
	for _, steps := range s.steps {
		for _, source := range steps {
			for _, definition := range source.Define {
				converter.Declare(definition)
			}
		}
	}
	queues := make([][]step, len(s.steps))
	for file, steps := range s.steps {
		queues[file] = make([]step, len(steps))
		for i, source := range steps {
			queues[file][i] = step{Step: source, file: file}
			if err := r.convertStep(converter, &queues[file][i]); err != nil {
				return nil, r.errorAt(file, source.Line, err)
			}
		}
	}
	p.steps = merge(queues)
	markConsumers(p.steps)
	return p, nil
}

func (r *run) convertStep(converter *convert.Converter, s *step) (err error) {
	for _, definition := range s.Define {
		converter.CheckDefinition(definition)
	}
	s.args, s.send = converter.Values(s.Args), converter.Values(s.Send)
	if s.Recv.Present() {
		s.recv = converter.Value(s.Recv)
		s.args = append(s.args, s.recv)
	}
	if r.spec.net < 0 && (s.Recv.Present() || len(s.Send) > 0) {
		return fmt.Errorf("%s has no variable %s, so a step cannot send or receive", r.spec.name, netVariable)
	}
	s.changes = make([]change, len(s.Change))
	for i := range s.Change {
		if s.changes[i], err = r.convertChange(converter, &s.Change[i]); err != nil {
			return err
		}
	}
	return converter.Err()
}

func (r *run) convertChange(converter *convert.Converter, source *trace.Change) (change, error) {
	if len(source.At) == 0 || source.At[0].Kind() != trace.KindString {
		return change{}, errors.New(`"at" must start with the name of a variable`)
	}
	variable, logged := r.logged[source.At[0].Text()]
	if !logged {
		return change{}, fmt.Errorf(`a change names %v, which is not a variable that the header lists as "logged"`, source.At[0])
	}
	return change{variable, converter.Change(source)}, nil
}
