package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/model"
	"github.com/tidemark-project/tidemark/check/internal/search"
)

// optionsFor adds what a model's entry asks for to what the flags do.
func (c *modelCheck) optionsFor(m subject) model.Options {
	options := c.options
	options.Sometimes = slices.Concat(options.Sometimes, m.Sometimes)
	if c.simulate {
		options.Walks = new(c.walksFor(m))
	}
	return options
}

func (c *modelCheck) walksFor(m subject) search.Walks {
	walks := c.walks
	walks.Depth = cmp.Or(walks.Depth, m.Depth)
	if walks.Count == 0 && walks.Steps == 0 {
		walks.Steps = m.Steps
	}
	return walks.WithDefaults()
}

// excuseUnreached turns a miss of the entry's Sometimes into a warning, unless the
// run was the one that the entry describes, or a longer one.
func (c *modelCheck) excuseUnreached(m subject, r *model.Result) {
	askedFor := func(name string) bool { return slices.Contains(c.options.Sometimes, name) }
	if r.Verdict != search.Unreached || slices.ContainsFunc(r.Unreached, askedFor) {
		return
	}
	ownDepth := c.walks.Depth == 0 || c.walks.Depth == cmp.Or(m.Depth, search.DefaultDepth)
	ownLength := (c.walks.Count == 0 && c.walks.Steps == 0) || r.Generated >= m.Steps
	if m.Judge != nil && (!r.Sampled || (m.Steps > 0 && ownDepth && ownLength)) {
		return
	}
	r.Warnings = append(r.Warnings, "this run differs from the manifest's, and never reached "+strings.Join(r.Unreached, ", "))
	r.Verdict, r.Property, r.Unreached = search.OK, "", nil
}
