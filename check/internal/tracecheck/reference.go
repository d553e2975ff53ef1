package tracecheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

// Reference returns, as Markdown, what the author of a trace must know of a
// specification: its constants, variables, actions and records, with the comments
// that the modules give them.
func (c *Checker) Reference(name string) (string, error) {
	s, err := c.spec(name)
	if err != nil {
		return "", err
	}
	r := &reference{spec: s, lines: map[string][]string{}}
	parsed := s.model.Modules()
	stepping := s.steppingModules(parsed)
	for _, source := range slices.Backward(s.modules) { // what is extended comes first
		if module := parsed[source.Name()]; stepping[module] {
			r.lines[module.Name.Pos.File] = strings.Split(strings.ReplaceAll(source.Text, "\r\n", "\n"), "\n")
			r.decls = append(r.decls, module.Decls...)
		}
	}
	r.section("Constants and variables", r.declarations())
	actions, sets := r.actions()
	r.section("Actions, and the sets that Next takes their arguments from", actions)
	named := r.definitionsIn(sets)
	r.section("Those sets", r.definitions(named))
	r.section("Other records, and where they are built", r.records(named))
	return strings.TrimSpace(r.text.String()) + "\n", nil
}

// steppingModules returns the root, the modules that define actions, and all that these extend.
// That leaves out a module that only a property instantiates, which no trace can name.
func (s *spec) steppingModules(parsed map[string]*syntax.Module) map[*syntax.Module]bool {
	found := map[*syntax.Module]bool{}
	var add func(*syntax.Module)
	add = func(module *syntax.Module) {
		if module != nil && !found[module] {
			found[module] = true
			for _, name := range module.Extends {
				add(parsed[name.Text])
			}
		}
	}
	add(parsed[s.modules[0].Name()])
	for _, action := range s.relation.Actions {
		for _, module := range parsed {
			if slices.Contains(module.Decls, s.relation.Routes(action)[0].Decl) {
				add(module)
			}
		}
	}
	return found
}

type reference struct {
	*spec
	lines map[string][]string // by file
	decls []*syntax.Decl
	text  strings.Builder
}

func (r *reference) section(title string, entries []string) {
	if len(entries) > 0 {
		fmt.Fprintf(&r.text, "### %s\n\n```tla\n%s\n```\n\n", title, strings.TrimSpace(strings.Join(entries, "\n")))
	}
}

func (r *reference) declarations() (entries []string) {
	for _, kind := range []syntax.DeclKind{syntax.Parameter, syntax.Variable} {
		keyword, known := "VARIABLE", r.model.Variables
		if kind == syntax.Parameter {
			keyword, known = "CONSTANT", r.model.Constants
		}
		for _, decl := range r.decls {
			if decl.Kind != kind || !slices.Contains(known, decl.Name.Text) {
				continue
			}
			entry := keyword + " " + decl.Name.Text
			if _, comment, found := strings.Cut(r.lines[decl.Name.Pos.File][decl.Name.Pos.Line-1], `\*`); found {
				entry = fmt.Sprintf(`%-20s \*%s`, entry, comment)
			}
			entries = append(entries, entry)
		}
	}
	return entries
}

// actions has an entry for each way in which Next calls an action. It also returns the arguments' sets.
func (r *reference) actions() (entries []string, sets []*syntax.Expr) {
	for _, name := range sorted(r.relation.Actions) {
		routes := r.relation.Routes(name)
		entry := r.commentAbove(routes[0].Decl)
		for _, route := range routes {
			var params []string
			for i, arg := range route.End.Args {
				param := route.Decl.Params[i].Name.Text
				if set := setOfArgument(route, i); set != nil {
					set = eval.AsPassed(set, route.Hops)
					params, sets = append(params, param+` \in `+oneLine(set.Text)), append(sets, set)
				} else {
					params = append(params, param+" = "+oneLine(arg.Text))
				}
			}
			entry += application(name, params) + "\n"
		}
		entries = append(entries, entry)
	}
	return entries, sets
}

// setOfArgument returns the set that an argument ranges over, if the argument is a bound variable,
// or else nil.
func setOfArgument(route eval.Route, arg int) *syntax.Expr {
	for _, hop := range route.Hops {
		for i, binding := range hop.Bindings {
			if binding.IsArgument(arg) {
				return hop.Expr.Bounds[i].Set
			}
		}
	}
	return nil
}

// commentAbove returns the comment that ends on the line before a definition, as \* lines.
func (r *reference) commentAbove(decl *syntax.Decl) (comment string) {
	if decl == nil || r.lines[decl.Name.Pos.File] == nil {
		return ""
	}
	for _, line := range slices.Backward(r.lines[decl.Name.Pos.File][:decl.Name.Pos.Line-1]) {
		line = strings.TrimSpace(line)
		text, isComment := strings.CutPrefix(line, `\*`)
		if strings.HasPrefix(line, "(*") && strings.HasSuffix(line, "*)") {
			text, isComment = strings.Trim(line[1:len(line)-1], "*"), true
		}
		if !isComment {
			break
		}
		if text := strings.TrimSpace(text); text != "" {
			comment = `\* ` + text + "\n" + comment
		}
	}
	return comment
}

// definitionsIn returns the definitions without parameters that the expressions name, directly or not.
func (r *reference) definitionsIn(expressions []*syntax.Expr) map[*syntax.Decl]bool {
	named := map[*syntax.Decl]bool{}
	var visit func(*syntax.Expr)
	visit = func(e *syntax.Expr) {
		for _, decl := range r.decls {
			if decl.Kind == syntax.Operator && len(decl.Params) == 0 && e.Is(decl.Name.Text) && !named[decl] {
				named[decl] = true
				inspect(decl.Body, visit)
			}
		}
	}
	for _, e := range expressions {
		inspect(e, visit)
	}
	return named
}

func (r *reference) definitions(named map[*syntax.Decl]bool) (entries []string) {
	for _, decl := range r.decls {
		if named[decl] {
			entries = append(entries, r.commentAbove(decl)+decl.Name.Text+" == "+r.source(decl.Body)+"\n")
		}
	}
	return entries
}

// records shows each record that a definition spells out, unless it lies inside one already shown.
func (r *reference) records(shown map[*syntax.Decl]bool) (entries []string) {
	for _, decl := range r.decls {
		var texts []string
		entry := `\* In ` + decl.Name.Text + "\n"
		inspect(decl.Body, func(e *syntax.Expr) {
			inShown := slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, e.Text) })
			if len(e.Fields) > 0 && !inShown {
				texts, entry = append(texts, e.Text), entry+r.source(e)+"\n"
			}
		})
		if texts != nil && !shown[decl] {
			entries = append(entries, entry)
		}
	}
	return entries
}

// source returns an expression's text, evenly indented, with any comment that ends its last line.
func (r *reference) source(e *syntax.Expr) string {
	lines := strings.Split(e.Text, "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	_, rest, _ := strings.Cut(r.lines[e.Pos.File][e.Pos.Line+len(lines)-2], lines[len(lines)-1])
	if !strings.HasPrefix(strings.TrimSpace(rest), `\*`) {
		rest = ""
	}
	return strings.Join(lines, "\n    ") + rest
}
