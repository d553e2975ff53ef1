// Package blame says why a property is false in a state: which values of its
// bound variables break it, and what the two sides of the false formula are.
package blame

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/tlc"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Definition is a property as its module states it.
type Definition struct {
	Place string `json:"place"` // file and line
	Text  string `json:"text"`

	body *syntax.Expr
}

// Fact is the value of an expression in the failing state.
type Fact struct {
	Expression string
	Value      value.Value
}

// Failure is a step after which a property is false.
type Failure struct {
	Modules   []tlc.Source // the root first
	Config    *syntax.Config
	Constants map[string]value.Value // those that Config leaves out
	Variables []string               // the order of From and To
	From, To  eval.State             // From is nil if To is an initial state
}

// Find returns the definition of a property, or nil if it has none of its own.
func Find(modules []tlc.Source, property string) *Definition {
	for _, source := range modules {
		module, err := syntax.ParseModule(source.Path, []byte(source.Text))
		if err != nil {
			continue // TLC reads some modules that this parser does not
		}
		for _, decl := range module.Decls {
			if decl.Kind != syntax.Operator || decl.Name.Text != property {
				continue
			}
			line := decl.Name.Pos.Line
			rest := strings.SplitAfterN(source.Text, "\n", line)[line-1]
			head, _, _ := strings.Cut(rest, "==")
			gap, _, _ := strings.Cut(rest[len(head):], decl.Body.Text)
			return &Definition{fmt.Sprintf("%s:%d", path.Base(source.Path), line), head + gap + decl.Body.Text, decl.Body}
		}
	}
	return nil
}

// Facts follows an invariant, a []P or a [][A]_v down to the formula that is
// false. It returns nothing for a property that holds on this step, and an
// error for one that no single step can decide.
func (d *Definition) Facts(f Failure) ([]Fact, error) {
	formula, isAction := d.body, false
	if formula.Is("[]") {
		formula = formula.Args[0]
	}
	if formula.Kind == syntax.Square {
		formula, isAction = formula.Args[0], true
	}
	p := rewriter{d.Text}
	compiled, err := load(f, p.unless(formula, p.reasons(formula, 0)))
	if err != nil {
		return nil, err
	}
	probe, err := compiled.Operator(probeName)
	if err != nil {
		return nil, err
	}
	machine, err := compiled.NewMachine(f.Constants)
	if err != nil {
		return nil, err
	}
	from, to := f.reorder(f.From, compiled), f.reorder(f.To, compiled)
	if !isAction {
		from, to = to, nil
	}
	reasons, err := machine.EvalStep(probe, from, to)
	if err != nil || reasons.Len() == 0 {
		return nil, err
	}
	var facts []Fact
	for list := reasons.Sorted()[0]; list.Len() > 0; list = list.Elems()[2] {
		text := list.Elems()[0].Text()
		if !slices.ContainsFunc(facts, func(known Fact) bool { return known.Expression == text }) {
			facts = append(facts, Fact{text, list.Elems()[1]})
		}
	}
	return facts, nil
}

const probeName = "TidemarkBlame"

// load compiles a module that extends the root by one definition.
func load(f Failure, definition string) (*eval.Model, error) {
	files := fstest.MapFS{}
	for _, source := range f.Modules {
		files[path.Base(source.Path)] = &fstest.MapFile{Data: []byte(source.Text)}
	}
	root := strings.TrimSuffix(path.Base(f.Modules[0].Path), ".tla")
	files[probeName+".tla"] = &fstest.MapFile{
		Data: fmt.Appendf(nil, "---- MODULE %s ----\nEXTENDS %s\n%[1]s == %[3]s\n====\n", probeName, root, definition),
	}
	return eval.Load(files, probeName+".tla", f.Config)
}

func (f Failure) reorder(state eval.State, compiled *eval.Model) eval.State {
	ordered := make(eval.State, len(compiled.Variables))
	for i, v := range state {
		if at := slices.Index(compiled.Variables, f.Variables[i]); at >= 0 {
			ordered[at] = v
		}
	}
	return ordered
}
