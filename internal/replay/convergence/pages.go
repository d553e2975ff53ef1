package convergence

import (
	"errors"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// This file has the actions by which a source offers its tree, and a puller asks for its pages.

func (c *call) answer(from string, m wire.Ask) error {
	guided, err := c.cluster.records(c.args[0])
	if err != nil {
		return err
	}
	delete(c.reported, from)
	if me := c.state.Get("replica", c.name); me.Get("damage").Len() == 0 {
		c.reported[from] = me.Get("tree")
	}
	return c.Answer(from, m, guided, false)
}

func (h *host) leave(member string) error {
	delete(h.reported, member)
	return h.Leave(member)
}

func (c *call) requestPages() error {
	pages, err := c.cluster.pages(c.args[1])
	if err != nil {
		return err
	}
	return c.RequestPages(c.args[0].Text(), pages)
}

func (c *call) missPages(from string, m wire.Request) error {
	return c.MissPages(from, m, vectorOf(c.args[0]))
}

// servePages has the one case in which the code may refuse a step. The specification lets a source
// serve any page that it ever had. The code need keep only those of its tree, and of the tree that it
// last reported to the puller. Others are sent on its behalf, so that the run can go on.
func (c *call) servePages(from string, m wire.Request) error {
	hashes, err := c.cluster.pages(c.args[0])
	if err != nil {
		return err
	}
	refusal := c.ServePages(from, m, hashes)
	if !errors.Is(refusal, machine.ErrNotEnabled) {
		return refusal
	}
	var served wire.Pages
	mustHaveAll := true
	for page := range c.args[0].Members() {
		kept, err := c.mustKeep(page, from)
		if err != nil {
			return err
		}
		_, data, err := c.cluster.page(page)
		if err != nil {
			return err
		}
		served.Pages, mustHaveAll = append(served.Pages, data), mustHaveAll && kept
	}
	if mustHaveAll {
		return refusal
	}
	value := check.ValueOf(map[string]any{"type": "pages", "from": c.name, "to": from, "pages": c.args[0]})
	c.cluster.net = append(c.cluster.net, message{c.name, replica.Envelope{To: from, Message: served}, value})
	c.cluster.spec.standIns++
	return nil
}

func (c *call) mustKeep(page check.Value, puller string) (bool, error) {
	trees := []check.Value{c.state.Get("replica", c.name, "tree")}
	if tree, leased := c.reported[puller]; leased {
		trees = append(trees, tree)
	}
	for _, tree := range trees {
		if within, err := c.cluster.spec.model.Eval("IsSubtree", page, tree); err != nil || within.Bool() {
			return err == nil, err
		}
	}
	return false, nil
}
