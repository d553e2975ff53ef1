package mutant

import (
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

// holders guesses which records have which fields, since TLA+ has no types to
// tell. A record goes by the last name in the expression that gives it, so
// node[n].peers[p] and s.peers[q] are both "peers". It has the fields that the
// specification reads or updates under that name.
type holders struct {
	*Rules
	aliases map[string]string // after LET s == node[n], s is "node"
	has     map[heldField]bool
}

type heldField struct{ holder, field string }

func newHolders(o *outline) *holders {
	h := &holders{Rules: o.Rules, aliases: map[string]string{}, has: map[heldField]bool{}}
	everywhere := func(visit func(*syntax.Expr)) {
		for _, module := range o.modules {
			for _, decl := range module.Decls {
				inspect(decl.Body, func(e *syntax.Expr) bool { visit(e); return true })
			}
		}
	}
	everywhere(h.noteAliases)
	everywhere(h.noteFields)
	return h
}

func (h *holders) noteAliases(e *syntax.Expr) {
	for _, decl := range e.Decls {
		isSelection := decl.Body != nil && decl.Body.Kind == syntax.Index
		if isSelection && h.aliases[decl.Name.Text] == "" {
			h.aliases[decl.Name.Text] = h.holder(decl.Body)
		}
	}
}

func (h *holders) noteFields(e *syntax.Expr) {
	if field := fieldOf(e); field != "" {
		h.has[heldField{h.holder(e.Args[0]), field}] = true
	}
	for _, update := range e.Updates {
		selection := e.Args[0]
		for _, key := range update.Path {
			selection = &syntax.Expr{Kind: syntax.Index, Args: []*syntax.Expr{selection, key}}
			h.noteFields(selection)
		}
	}
}

func (h *holders) holder(e *syntax.Expr) string {
	switch {
	case fieldOf(e) != "":
		return fieldOf(e)
	case e.Kind == syntax.Index, e.Kind == syntax.Except:
		return h.holder(e.Args[0])
	case h.aliases[nameOf(e)] != "":
		return h.aliases[nameOf(e)]
	}
	return nameOf(e)
}

// siblings lists the fields that could stand for f if e is x.f.
func (h *holders) siblings(e *syntax.Expr) (fields []string) {
	field := fieldOf(e)
	for _, group := range h.Siblings {
		if !slices.Contains(group, field) {
			continue
		}
		for _, other := range group {
			if other != field && h.has[heldField{h.holder(e.Args[0]), other}] {
				fields = append(fields, other)
			}
		}
	}
	return fields
}
