package testcluster_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/tidemark-project/tidemark/impl/client"
	"github.com/tidemark-project/tidemark/impl/server/api"
	"github.com/tidemark-project/tidemark/internal/testcluster"
)

// All writers share these sets and one counter, so that their writes conflict.
const (
	setKeys    = 24
	counterKey = "total"
)

// fate is what a writer has been told about an element. No element is added twice.
type fate struct {
	key                string
	addedAt, removedAt string // the node that acknowledged it
	removing           bool   // a remove was sent, which may have taken effect
}

// writer writes at random, and remembers which outcomes that allows.
type writer struct {
	name     string
	random   *rand.Rand
	elements map[string]*fate

	counted, inDoubt int64 // increments
	version, stored  int   // of its register: the last sent, and the last acknowledged
	acknowledged     int
	faults           []error
}

func newWriter(seed uint64, index int) *writer {
	return &writer{name: fmt.Sprint("w", index), random: rand.New(rand.NewPCG(seed, uint64(index))), elements: map[string]*fate{}}
}

// write makes one attempt at a node, which may be killed at any moment.
func (w *writer) write(node string, p *testcluster.Node) {
	var err error
	switch key := strconv.Itoa(w.random.IntN(setKeys)); w.random.IntN(8) {
	case 0:
		err = p.Increment(p.Life, testcluster.Counters, counterKey, 1)
		if err == nil {
			w.counted++
		} else {
			w.inDoubt++
		}
	case 1:
		w.version++
		err = p.Put(p.Life, testcluster.Registers, w.name, []byte(strconv.Itoa(w.version)))
		if err == nil {
			w.stored = w.version
		}
	case 2, 3, 4:
		err = w.replace(node, p, key, false)
	default:
		err = w.replace(node, p, key, true)
	}
	if err == nil {
		w.acknowledged++
	} else if !errors.Is(err, client.ErrUnreachable) && p.Life.Err() == nil {
		w.faults = append(w.faults, err)
	}
}

// replace adds a new element, and may remove one of its own that the node has
// just shown. Both requests go to one process, so the remove observes the add.
func (w *writer) replace(node string, p *testcluster.Node, key string, remove bool) error {
	element := fmt.Sprintf("%s-%d", w.name, len(w.elements))
	edit := api.Edit{Add: []string{element}}
	if remove {
		set, err := p.Set(p.Life, testcluster.Sets, key)
		if err != nil {
			return err
		}
		own := slices.DeleteFunc(set.Elements, func(e string) bool { return w.elements[e] == nil })
		for _, e := range own {
			if w.elements[e].removedAt == node {
				w.faults = append(w.faults, fmt.Errorf("%s revived %s, which it had removed", node, e))
			}
		}
		w.random.Shuffle(len(own), func(i, j int) { own[i], own[j] = own[j], own[i] })
		edit.Remove = own[:min(len(own), w.random.IntN(3))]
	}
	w.elements[element] = &fate{key: key}
	for _, e := range edit.Remove {
		w.elements[e].removing = true
	}
	if err := p.Edit(p.Life, testcluster.Sets, key, edit); err != nil {
		return err
	}
	w.elements[element].addedAt = node
	for _, e := range edit.Remove {
		w.elements[e].removedAt = node
	}
	return nil
}

// values is all that one node reads.
type values struct {
	Elements  map[string]string // the key of each
	Registers map[string][]string
	Counter   int64
}

func readAll(ctx context.Context, p *testcluster.Node, writers []*writer) (values, error) {
	v := values{Elements: map[string]string{}, Registers: map[string][]string{}}
	for i := range setKeys {
		set, err := p.Set(ctx, testcluster.Sets, strconv.Itoa(i))
		if err != nil {
			return v, err
		}
		for _, element := range set.Elements {
			v.Elements[element] = strconv.Itoa(i)
		}
	}
	for _, w := range writers {
		register, err := p.Register(ctx, testcluster.Registers, w.name)
		if errors.Is(err, client.ErrUnreachable) {
			return v, err
		}
		v.Registers[w.name] = register.Siblings
	}
	counter, err := p.Counter(ctx, testcluster.Counters, counterKey)
	v.Counter = counter.Value
	return v, err
}

// audit lists what is wrong with the values of a cluster at rest.
func audit(v values, writers []*writer) (faults []error) {
	var least, most int64
	written := 0
	for _, w := range writers {
		faults, least, most = append(faults, w.faults...), least+w.counted, most+w.counted+w.inDoubt
		for element, f := range w.elements {
			switch present := v.Elements[element] == f.key; {
			case !present && f.addedAt != "" && !f.removing:
				faults = append(faults, fmt.Errorf("lost %s, which %s acknowledged", element, f.addedAt))
			case present && f.removedAt != "":
				faults = append(faults, fmt.Errorf("revived %s, which %s removed", element, f.removedAt))
			case present:
				written++
			}
		}
		if w.stored > 0 && !slices.ContainsFunc(v.Registers[w.name], func(value string) bool {
			version, err := strconv.Atoi(value)
			return err == nil && version >= w.stored
		}) {
			faults = append(faults, fmt.Errorf("lost version %d of register %s, which has %v", w.stored, w.name, v.Registers[w.name]))
		}
	}
	if written < len(v.Elements) {
		faults = append(faults, fmt.Errorf("%d elements should not be there", len(v.Elements)-written))
	}
	if v.Counter < least || v.Counter > most {
		faults = append(faults, fmt.Errorf("the counter is %d, not from %d to %d", v.Counter, least, most))
	}
	return faults
}
