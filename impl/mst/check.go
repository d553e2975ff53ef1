package mst

import (
	"bytes"
	"errors"
	"fmt"
)

// A slot is what a subtree's ancestors require of it: a range of keys, and a highest
// level.
type slot struct {
	after, before []byte // exclusive bounds on its keys; nil is none
	maxLevel      int
}

var rootSlot = slot{maxLevel: MaxLevel}

// child returns the slot of child i of the node in s.
func (s slot) child(n *node, i int) slot {
	if i > 0 {
		s.after = n.key(i - 1)
	}
	if i < n.len() {
		s.before = n.key(i)
	}
	s.maxLevel = n.level - 1
	return s
}

// validate checks that n is a valid node for this slot.
func (s slot) validate(n *node, opts Options) error {
	switch {
	case n.len() == 0:
		return errors.New("it has no entry")
	case n.level > s.maxLevel:
		return fmt.Errorf("its level %d is not below its parent's", n.level)
	case s.after != nil && bytes.Compare(n.key(0), s.after) <= 0,
		s.before != nil && bytes.Compare(n.key(n.len()-1), s.before) >= 0:
		return errors.New("its keys are outside the range that its parent gives it")
	}
	return n.checkKeys(opts)
}

// Check reads the whole tree and verifies its hashes, counts, key order and
// levels, which together make it the only tree with its content. It also
// verifies that the store has every page that the tree takes to be stored.
func (t *Tree) Check() error {
	t.Root()
	return t.check(&t.root, rootSlot)
}

func (t *Tree) check(r *ref, at slot) error {
	if r.empty() {
		return nil
	}
	n, err := r.peek(t.pages)
	if err != nil {
		return err
	}
	if r.node != nil && r.state == stored {
		if _, err := r.read(t.pages); err != nil {
			return err
		}
	}
	if err := errors.Join(at.validate(n, t.opts), r.checkCount(n), t.checkCache(r)); err != nil {
		return &CorruptPageError{r.hash, err}
	}
	for i := range n.children {
		if err := t.check(&n.children[i], at.child(n, i)); err != nil {
			return err
		}
	}
	return nil
}

// checkCache checks what r remembers about its node in memory.
func (t *Tree) checkCache(r *ref) error {
	if r.node == nil {
		return nil
	}
	t.scratch = r.node.appendPage(t.scratch[:0])
	if HashOf(t.scratch) != r.hash {
		return errors.New("its node in memory has another hash")
	}
	for i := range r.node.children {
		if r.node.children[i].state > r.state {
			return fmt.Errorf("child %d was left out of a flush", i)
		}
	}
	return nil
}
