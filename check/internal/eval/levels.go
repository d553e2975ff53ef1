package eval

import (
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

// This is the level check of TLA+ (Specifying Systems, section 17.2). Like SANY,
// it rejects a module for a meaningless formula such as x'' even in a definition
// that the model never uses.

// temporalLevel is the level of a formula about whole behaviours. No code has it.
const temporalLevel = stepLevel + 1

// levelChecker works out levels, by following each call with the levels of its arguments.
type levelChecker struct {
	*compiler
	// inCall is set inside a called definition. The rules on mixing actions with
	// temporal formulas hold for a definition as written, not for each call of it.
	inCall bool
	// recursive is set while testing that this definition primes no parameter.
	recursive *syntax.Decl
}

// checkLevels checks a declaration that has just been added to en's scope.
func (c *compiler) checkLevels(d *syntax.Decl, en env) {
	l, s := levelChecker{compiler: c}, en.scope.names[d.Name.Text].symbol
	switch d.Kind {
	case syntax.Assume, syntax.Theorem:
		l.of(d.Body, en)
	case syntax.Operator, syntax.Function:
		l.ofBody(s, placeholders(d.Params))
		if s.recursive {
			actions := placeholders(d.Params)
			for _, arg := range actions {
				if len(arg.params) == 0 {
					arg.level = stepLevel
				}
			}
			levelChecker{compiler: c, inCall: true, recursive: d}.ofBody(s, actions)
		}
	}
}

// checkSubstitution checks what an INSTANCE of a module with variables puts for one of its parameters.
func (c *compiler) checkSubstitution(parameter *syntax.Decl, actual *symbol, pos syntax.Pos) {
	got := levelChecker{compiler: c}.ofCall(actual, placeholders(actual.params))
	switch {
	case parameter.Kind == syntax.Parameter && got > constantLevel:
		syntax.Fail(pos, "only a constant can stand for the constant %s of a module that has variables", parameter.Name.Text)
	case got > stateLevel:
		syntax.Fail(pos, "an action or a temporal formula cannot stand for the variable %s", parameter.Name.Text)
	}
}

func (l levelChecker) of(e *syntax.Expr, en env) level {
	defer l.enter(e)()
	switch e.Kind {
	case syntax.Apply:
		return l.ofApplication(e, en)
	case syntax.Let:
		return l.of(e.Args[0], l.let(e, en, false))
	case syntax.Square, syntax.Angle, syntax.Weak, syntax.Strong:
		l.requireAction(e.Args[0], en)
		l.requireUnprimed(e.Args[1], en)
		if e.Kind == syntax.Weak || e.Kind == syntax.Strong {
			return temporalLevel
		}
		return stepLevel
	}
	levels, inner := []level{constantLevel}, en
	for _, b := range e.Bounds {
		if b.Set != nil {
			levels = append(levels, l.of(b.Set, en))
		}
		for _, name := range b.Names {
			inner = inner.with(name.Text, &symbol{kind: boundSymbol})
		}
	}
	for _, arg := range e.Args {
		levels = append(levels, l.of(arg, inner))
	}
	for _, f := range e.Fields {
		levels = append(levels, l.of(f.Expr, en))
	}
	for _, u := range e.Updates {
		for _, key := range u.Path {
			levels = append(levels, l.of(key, en))
		}
		levels = append(levels, l.of(u.To, en.with("@", &symbol{kind: boundSymbol})))
	}
	switch e.Kind {
	case syntax.And, syntax.Or, syntax.Forall, syntax.Exists:
		l.forbidMix(e, levels...)
	}
	return slices.Max(levels)
}

func (l levelChecker) ofApplication(e *syntax.Expr, en env) level {
	s := l.lookup(e, en).underlying()
	if s.kind == builtinSymbol {
		if result, ok := l.ofModalOperator(s.builtin.name, e, en); ok {
			return result
		}
	}
	args := make([]*symbol, len(e.Args))
	for i, arg := range e.Args {
		args[i] = l.argument(arg, en)
		if len(args[i].params) == 0 {
			args[i] = &symbol{kind: boundSymbol, level: l.of(arg, en)}
		}
	}
	if e.Is("=>") || e.Is("<=>") {
		l.forbidMix(e, args[0].level, args[1].level)
	}
	return l.ofCall(s, args)
}

// ofModalOperator handles the operators whose level is not just the highest of their arguments'.
func (l levelChecker) ofModalOperator(name string, e *syntax.Expr, en env) (level, bool) {
	if len(e.Args) == 0 {
		return constantLevel, false
	}
	switch name {
	case "'", "UNCHANGED":
		l.requireUnprimed(e.Args[0], en)
		return stepLevel, true
	case "ENABLED":
		l.requireAction(e.Args[0], en)
		return stateLevel, true
	case "[]", "<>":
		arg, form, want := e.Args[0], syntax.Square, "[][A]_v"
		if name == "<>" {
			form, want = syntax.Angle, "<><<A>>_v"
		}
		if l.of(arg, en) == stepLevel && arg.Kind != form && arg.Kind != syntax.Let && !l.inCall {
			syntax.Fail(e.Pos, "%s applies to an action only in the form %s", name, want)
		}
		return temporalLevel, true
	case "~>", "-+->":
		l.forbidMix(e, temporalLevel, l.of(e.Args[0], en), l.of(e.Args[1], en))
		return temporalLevel, true
	}
	return constantLevel, false
}

// ofCall returns the level of s applied to args, each an operator or a placeholder with a level.
func (l levelChecker) ofCall(s *symbol, args []*symbol) level {
	s = s.underlying()
	switch {
	case s.kind == variableSymbol:
		return stateLevel
	case s.kind != definitionSymbol, s.announced(), s.checkingLevels, len(args) != len(s.params):
		highest := s.level
		for _, arg := range args {
			highest = max(highest, l.ofCall(arg, placeholders(arg.params)))
		}
		return highest
	}
	l.inCall = true
	var key []byte
	for _, arg := range args {
		if len(arg.params) > 0 {
			return l.ofBody(s, args)
		}
		key = append(key, byte(arg.level))
	}
	result, known := s.levels[string(key)]
	if !known {
		result = l.ofBody(s, args)
		if s.levels == nil {
			s.levels = map[string]level{}
		}
		s.levels[string(key)] = result
	}
	return result
}

func (l levelChecker) ofBody(s *symbol, args []*symbol) level {
	s.checkingLevels = s.recursive || (s.decl != nil && s.decl.Kind == syntax.Function)
	defer func() { s.checkingLevels = false }()
	return l.of(s.body, s.substitute(args, s.env))
}

func (l levelChecker) requireUnprimed(e *syntax.Expr, en env) {
	switch {
	case l.of(e, en) <= stateLevel:
	case l.recursive != nil:
		syntax.Fail(l.recursive.Name.Pos, "%s is RECURSIVE, so it must not prime its parameters", l.recursive.Name.Text)
	default:
		syntax.Fail(e.Pos, "this is an action or a temporal formula, so it cannot be primed, unchanged or a subscript")
	}
}

func (l levelChecker) requireAction(e *syntax.Expr, en env) {
	if l.of(e, en) == temporalLevel {
		syntax.Fail(e.Pos, "expected an action, but this is a temporal formula")
	}
}

func (l levelChecker) forbidMix(e *syntax.Expr, parts ...level) {
	if !l.inCall && slices.Contains(parts, stepLevel) && slices.Contains(parts, temporalLevel) {
		syntax.Fail(e.Pos, "this mixes an action with a temporal formula: write the action as [][A]_v or <><<A>>_v")
	}
}
