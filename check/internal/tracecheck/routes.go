package tracecheck

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/tlc"
)

// routeWriter writes eval's routes (the ways from Next down to an action) in TLA+, from the
// specification's own text. TLC can then evaluate Next without enumerating the values that a
// step's arguments already give. Each definition that a route enters gets a copy that keeps only
// the route's disjunct. The copy goes beside the original, where every name means the same, even
// in a module that is instantiated. A step's arguments pass through the copies as tr_args, a
// function whose domain is the positions that are given.
type routeWriter struct {
	literals  *literals
	copies    map[*syntax.Decl][]string // to go before each definition, in order
	decls     []*syntax.Decl            // the keys of copies, in order
	overrides []syntax.Constant
	count     int
	err       error
}

// quote puts source text back in its column, which bulleted lists need.
func quote(e *syntax.Expr) string { return "(" + inColumn(e.Text, e.Pos) + ")" }

func inColumn(text string, pos syntax.Pos) string {
	if !strings.Contains(text, "\n") {
		return text
	}
	return "\n" + strings.Repeat(" ", max(0, pos.Col-1)) + text + "\n"
}

// join writes several routes as one formula.
func (w *routeWriter) join(routes []eval.Route, operator string) string {
	formulas := make([]string, len(routes))
	for i := range routes {
		formulas[i] = "(" + w.route(&routes[i]) + ")"
	}
	return strings.Join(formulas, " "+operator+" ")
}

func (w *routeWriter) route(route *eval.Route) string {
	formula := w.end(route)
	for i, hop := range slices.Backward(route.Hops) {
		switch e := hop.Expr; e.Kind {
		case syntax.And:
			parts := quoteAll(e.Args)
			parts[hop.Part] = "(" + formula + ")"
			formula = strings.Join(parts, ` /\ `)
		case syntax.If, syntax.Case:
			formula = onlyArm(e, hop.Part, formula)
		case syntax.Exists:
			for j, bound := range slices.Backward(e.Bounds) {
				var binding eval.Binding
				if hop.Bindings != nil {
					binding = hop.Bindings[j]
				}
				formula = w.exists(bound, binding, formula)
			}
		case syntax.Let:
			formula = w.let(e, formula)
		default:
			formula = w.call(hop, route.Hops[:i], formula)
		}
	}
	return formula
}

func quoteAll(es []*syntax.Expr) []string {
	parts := make([]string, len(es))
	for i, e := range es {
		parts[i] = quote(e)
	}
	return parts
}

// end writes the call of the action, constrained to the arguments that the step gives.
func (w *routeWriter) end(route *eval.Route) string {
	if route.Decl == nil {
		return quote(route.End)
	}
	before := []string{fmt.Sprintf(`(\A tr_i \in DOMAIN tr_args : tr_i \in %s)`, positions(route.Decl))}
	var after []string
	for i, arg := range route.End.Args {
		if route.Decl.Params[i].Arity > 0 || setOfArgument(*route, i) != nil {
			continue // nothing to compare: a trace cannot give an operator, and a bound variable already has the given value
		}
		matches := fmt.Sprintf(`(IF %d \in DOMAIN tr_args THEN tr_args[%[1]d] = %s ELSE TRUE)`, i+1, quote(arg))
		if route.Primed[i] {
			after = append(after, matches)
		} else {
			before = append(before, matches)
		}
	}
	return strings.Join(slices.Concat(before, []string{quote(route.End)}, after), ` /\ `)
}

// positions writes the set of the positions of an action's parameters that take a value.
func positions(action *syntax.Decl) string {
	var numbers []string
	for i, param := range action.Params {
		if param.Arity == 0 {
			numbers = append(numbers, fmt.Sprint(i+1))
		}
	}
	return "{" + strings.Join(numbers, ", ") + "}"
}

func onlyArm(e *syntax.Expr, arm int, formula string) string {
	var arms []string
	for i := 0; i < len(e.Args); i += 2 {
		condition, result := "OTHER", i
		if i+1 < len(e.Args) {
			condition, result = quote(e.Args[i]), i+1
		}
		if result == arm {
			arms = append(arms, condition+" -> ("+formula+")")
		} else {
			arms = append(arms, condition+" -> FALSE")
		}
	}
	return "CASE " + strings.Join(arms, " [] ")
}

func (w *routeWriter) exists(bound syntax.Bound, binding eval.Binding, body string) string {
	names := eval.BoundNames(bound)
	switch {
	case binding.Unused:
		return body
	case binding.Places == nil && bound.Set == nil:
		return fmt.Sprintf(`\E %s : %s`, names, body)
	case binding.Places == nil:
		return fmt.Sprintf(`\E %s \in %s : %s`, names, quote(bound.Set), body)
	}
	var conditions, parts []string
	for _, place := range binding.Places {
		part := fmt.Sprintf("tr_args[%d]", place.Arg+1)
		for _, key := range place.Keys {
			part += "[" + w.literals.format(key) + "]"
		}
		conditions = append(conditions, fmt.Sprintf(`%d \in DOMAIN tr_args`, place.Arg+1))
		parts = append(parts, part)
	}
	given := parts[0]
	if bound.Tuple {
		given = tuple(parts)
	}
	if bound.Set == nil {
		return fmt.Sprintf(`\E %s \in {%s} : %s`, names, given, body)
	}
	return fmt.Sprintf(`\E %s \in (IF %s THEN (IF %s \in %s THEN {%[3]s} ELSE {}) ELSE %[4]s) : %s`,
		names, strings.Join(conditions, ` /\ `), given, quote(bound.Set), body)
}

// let keeps a LET's definitions, and adds the copies of those that the route enters.
func (w *routeWriter) let(e *syntax.Expr, body string) string {
	head := strings.TrimRight(e.Text[:strings.LastIndex(e.Text, e.Args[0].Text)], "( \t\r\n")
	text := inColumn(head+"\n", e.Pos)
	for _, decl := range e.Decls {
		for _, definition := range w.copies[decl] {
			text += "LET " + definition + " IN "
		}
		delete(w.copies, decl)
	}
	return text + "(" + body + ")"
}

// call defines a copy, with the given body, of the definition that a hop enters, and calls it.
func (w *routeWriter) call(hop eval.Hop, outer []eval.Hop, body string) string {
	e := hop.Expr
	if hop.Decl == nil {
		w.err = fmt.Errorf("%s: TLC cannot check a trace through %s, which is passed as a parameter; use the embedded checker", e.Pos, e.Name)
		return "FALSE"
	}
	inLet := slices.ContainsFunc(outer, func(h eval.Hop) bool { return slices.Contains(h.Expr.Decls, hop.Decl) })
	stepArgs := []string{"tr_args"}
	if inLet { // tr_args is in scope there, and TLA+ forbids declaring it again
		stepArgs = nil
	}
	name := w.define(hop.Decl, stepArgs, hop.Decl.Params, body)
	if caller := callerOf(outer); hop.Overridden && caller != nil {
		// The caller's module may not see the replacement, so the copy is put in by an override too.
		stub := w.define(caller, stepArgs, hop.Decl.Params, `CHOOSE tr_x \in {} : TRUE`)
		w.overrides = append(w.overrides, syntax.Constant{Name: syntax.Name{Text: stub}, Override: syntax.Name{Text: name}})
		name = stub
	}
	prefix := ""
	for _, via := range e.Via {
		prefix += application(via.Name, arguments(via.Args)) + "!"
	}
	return prefix + application(name, slices.Concat(stepArgs, arguments(e.Args)))
}

// callerOf returns the innermost definition that the hops enter, other than one in a LET.
func callerOf(hops []eval.Hop) (caller *syntax.Decl) {
	var local []*syntax.Decl
	for _, hop := range hops {
		local = append(local, hop.Expr.Decls...)
		if hop.Decl != nil && !slices.Contains(local, hop.Decl) {
			caller = hop.Decl
		}
	}
	return caller
}

// arguments returns the arguments' texts without parentheses, which TLA+ forbids around an operator
// that is passed as an argument.
func arguments(args []*syntax.Expr) []string {
	parts := make([]string, len(args))
	for i, arg := range args {
		parts[i] = inColumn(arg.Text, arg.Pos)
	}
	return parts
}

func application(name string, args []string) string {
	if len(args) == 0 {
		return name
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

func (w *routeWriter) define(before *syntax.Decl, stepArgs []string, params []syntax.Param, body string) (name string) {
	w.count++
	name = fmt.Sprint("tr_Route", w.count)
	formals := slices.Clone(stepArgs)
	for _, param := range params {
		formals = append(formals, application(param.Name.Text, slices.Repeat([]string{"_"}, param.Arity)))
	}
	if !slices.Contains(w.decls, before) {
		w.decls = append(w.decls, before)
	}
	w.copies[before] = append(w.copies[before], application(name, formals)+" == "+body)
	return name
}

// insertCopies returns the modules with the copies in them.
func (w *routeWriter) insertCopies(modules []tlc.Source) []tlc.Source {
	modules = slices.Clone(modules)
	// From the last line up, so that the positions still to be used stay true.
	slices.SortStableFunc(w.decls, func(a, b *syntax.Decl) int { return b.Name.Pos.Line - a.Name.Pos.Line })
	for _, decl := range w.decls {
		pos := decl.Name.Pos
		i := slices.IndexFunc(modules, func(m tlc.Source) bool { return m.Path == pos.File })
		if i < 0 || w.copies[decl] == nil { // SANY will name what is missing; a LET has taken its own
			continue
		}
		lines := strings.SplitAfter(modules[i].Text, "\n")
		line := lines[pos.Line-1]
		head := strings.TrimSuffix(strings.TrimRight(line[:offsetOfColumn(line, pos.Col)], " \t"), "LOCAL")
		lines[pos.Line-1] = head + "\n" + strings.Join(w.copies[decl], "\n") + "\n" + blanked(head) + line[len(head):]
		modules[i].Text = strings.Join(lines, "")
	}
	return modules
}

// offsetOfColumn counts columns as the parser does, with tab stops of 8.
func offsetOfColumn(line string, column int) int {
	at := 1
	for offset, r := range line {
		if at >= column {
			return offset
		}
		if r == '\t' {
			at += 7 - (at-1)%8
		}
		at++
	}
	return len(line)
}

// blanked returns white space as wide as text.
func blanked(text string) string {
	var blank strings.Builder
	for piece := range strings.SplitAfterSeq(text, "\t") {
		before, tab := strings.CutSuffix(piece, "\t")
		blank.WriteString(strings.Repeat(" ", utf8.RuneCountInString(before)))
		if tab {
			blank.WriteByte('\t')
		}
	}
	return blank.String()
}

// partialFunctions overrides each definition of the form
// UNION {[d -> R] : d \in SUBSET Nat} with an equal set whose members TLC can
// recognise. As written, TLC would enumerate the subsets of Nat.
func (w *routeWriter) partialFunctions(compiled *eval.Model) {
	var found []*syntax.Decl
	for _, module := range compiled.Modules() {
		for _, decl := range module.Decls {
			if decl.Kind == syntax.Operator && len(decl.Params) == 0 && isPartialFunctions(decl.Body) && compiled.HasDefinition(decl.Name.Text) {
				found = append(found, decl)
			}
		}
	}
	slices.SortFunc(found, func(a, b *syntax.Decl) int { return strings.Compare(a.Name.Text, b.Name.Text) })
	for _, decl := range found {
		image := decl.Body.Args[0]
		equal := w.literals.define(fmt.Sprintf(`{tr_f \in Any : DOMAIN tr_f \in %s /\ \A %s \in {DOMAIN tr_f} : tr_f \in %s}`,
			quote(image.Bounds[0].Set), image.Bounds[0].Names[0].Text, quote(image.Args[0])))
		w.overrides = append(w.overrides, syntax.Constant{Name: decl.Name, Override: syntax.Name{Text: equal}})
	}
}

func isPartialFunctions(e *syntax.Expr) bool {
	if !e.Is("UNION") || e.Args[0].Kind != syntax.Map || len(e.Args[0].Bounds) != 1 {
		return false
	}
	functions, bound := e.Args[0].Args[0], e.Args[0].Bounds[0]
	if functions.Kind != syntax.FuncSet || !functions.Args[0].Is(bound.Names[0].Text) || !bound.Set.Is("SUBSET") {
		return false
	}
	return slices.ContainsFunc([]string{"Nat", "Int", "STRING"}, bound.Set.Args[0].Is)
}
