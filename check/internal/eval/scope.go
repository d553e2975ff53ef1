package eval

import (
	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

type symbolKind uint8

const (
	definitionSymbol symbolKind = iota // also an argument, a LAMBDA or a substitution
	variableSymbol
	constantSymbol
	boundSymbol
	instanceSymbol
	builtinSymbol
)

// symbol is what a name stands for.
type symbol struct {
	kind   symbolKind
	pos    syntax.Pos
	params []syntax.Param

	index   int      // of a variable or constant
	binder  *binder  // of a bound variable
	builtin *builtin // of a standard operator

	decl      *syntax.Decl // of a definition or instance; nil for an argument
	body      *syntax.Expr
	env       env // in which body is written
	recursive bool
	shared    map[mode]*compiled // body, if it has no parameters
	concrete  bool               // body is known to need no symbolic membership test
	instance  *scope             // of an instance without parameters

	of *assembly // the instance whose index-th variable this replaces

	id          definitionID
	home        *scope  // the module that defines it
	original    *symbol // of a definition that an INSTANCE makes
	substitutes bool    // that INSTANCE replaces constants or variables in it

	level          level            // of a placeholder, in the level check
	levels         map[string]level // of calls, by the levels of their arguments
	checkingLevels bool             // the level check is inside this recursive definition
}

// underlying returns the definition as its own module states it.
func (s *symbol) underlying() *symbol {
	for s.original != nil {
		s = s.original
	}
	return s
}

// scope is the names of one module, LET or binder, inside those of its parent.
type scope struct {
	parent   *scope
	names    map[string]named
	assembly *assembly // that the text belongs to

	// A call or a binder has these in place of names, since the compiler makes very many.
	params []syntax.Param
	args   []*symbol

	hasParameters bool // the module declares or inherits a constant or variable
	ofAction      bool // it is a LET whose body is run as an action
}

type named struct {
	*symbol
	local     bool // hidden from other modules
	parameter bool // a declared constant or variable, which INSTANCE hides
}

func (s *scope) lookup(name string) *symbol {
	for ; s != nil; s = s.parent {
		for i := range s.params {
			if s.params[i].Name.Text == name {
				return s.args[i]
			}
		}
		if n, ok := s.names[name]; ok {
			return n.symbol
		}
	}
	return nil
}

func (s *scope) child() *scope {
	return &scope{parent: s, names: map[string]named{}, assembly: s.assembly}
}

func (s *scope) binding(params []syntax.Param, args []*symbol) *scope {
	return &scope{parent: s, assembly: s.assembly, params: params, args: args}
}

// mode says how to compile the variables in an expression, such as whether they are primed. A called
// definition's body inherits it from the call.
type mode struct {
	primed bool
	// enabling is where the enclosing ENABLED is written. It ranges over that
	// module's own primed variables, whatever an INSTANCE puts in their place.
	enabling *assembly
	// foreign marks text from outside that module, such as an argument. Its variables
	// keep their substitutions.
	foreign bool
	shown   bool // the value is only for a person to read
}

// entering returns the mode in which the body of s is read.
func (how mode) entering(s *symbol) mode {
	switch {
	case how.enabling == nil:
	case s.decl == nil && s.env.enabling == how.enabling:
		how.foreign = s.env.foreign
	default:
		how.foreign = (how.foreign && s.decl != nil) || !s.env.scope.assembly.within(how.enabling)
	}
	return how
}

// env is the environment in which an expression is compiled.
type env struct {
	mode
	scope *scope
	frame *frame  // the innermost recursive call
	loop  *binder // the innermost variable that takes many values
}

func (en env) with(name string, s *symbol) env {
	en.scope = en.scope.binding([]syntax.Param{{Name: syntax.Name{Text: name}}}, []*symbol{s})
	return en
}

// lookup finds what an application names, before any override.
func (c *compiler) lookup(e *syntax.Expr, en env) *symbol {
	find := en.scope.lookup
	for _, via := range e.Via {
		instance := find(via.Name)
		if instance == nil {
			syntax.Fail(via.Pos, "%s is not defined", via.Name)
		}
		if instance.kind != instanceSymbol {
			return unsupportedName(e, en)
		}
		checkArity(via.Pos, via.Name, len(instance.params), len(via.Args))
		find = c.instantiate(instance, c.arguments(via.Args, en)).lookup
	}
	s := find(e.Name)
	if s == nil {
		syntax.Fail(e.Pos, "%s is not defined%s", e.Name, importHint(e.Name))
	}
	if e.Parts != nil {
		return subexpression(s, e, en)
	}
	return s
}

// subexpression returns a definition of the part of s that e names by its positions.
func subexpression(s *symbol, e *syntax.Expr, en env) *symbol {
	if s.kind != definitionSymbol || s.recursive || s.decl == nil {
		return unsupportedName(e, en)
	}
	part := s.body
	for _, position := range e.Parts {
		// The parser flattens a /\ b /\ c, which has two parts in TLA+.
		isJunction := part.Kind == syntax.And || part.Kind == syntax.Or
		switch {
		case isJunction && (part.Bulleted || len(part.Args) == 2):
		case part.Kind == syntax.Apply && part.Via == nil && part.Parts == nil:
		case part.Kind == syntax.If, part.Kind == syntax.Tuple, part.Kind == syntax.SetOf:
		default:
			return unsupportedName(e, en)
		}
		if position < 1 || position > len(part.Args) {
			syntax.Fail(e.Pos, "%s has no part %d", e.Name, position)
		}
		part = part.Args[position-1]
	}
	return &symbol{pos: part.Pos, params: s.params, decl: s.decl, body: part, env: s.env}
}

// unsupportedName stands for a subexpression's name that is refused if it is ever evaluated.
func unsupportedName(e *syntax.Expr, en env) *symbol {
	body := &syntax.Expr{Kind: syntax.Unsupported, Pos: e.Pos, Name: "this way to name a subexpression"}
	return &symbol{pos: e.Pos, params: make([]syntax.Param, len(e.Args)), body: body, env: en}
}

// resolve finds what an application stands for under the configuration.
func (c *compiler) resolve(e *syntax.Expr, en env) *symbol {
	s := c.lookup(e, en)
	if entry := c.overrides.of(s); entry != nil {
		s = c.replacement(s, entry)
	}
	s = s.underlying()
	if en.primed && s.of != nil && s.of == en.enabling && !en.foreign {
		return &symbol{kind: variableSymbol, index: len(c.model.Variables) + s.index}
	}
	return s
}

// argument returns a symbol that stands for e, unevaluated.
func (c *compiler) argument(e *syntax.Expr, en env) *symbol {
	switch {
	case e.Kind == syntax.Lambda:
		return &symbol{pos: e.Pos, params: e.Decls[0].Params, body: e.Decls[0].Body, env: en}
	case e.Kind == syntax.Apply && e.Args == nil:
		if s := c.lookup(e, en); (e.Via == nil && e.Parts == nil) || len(s.params) > 0 {
			return s
		}
	}
	return &symbol{pos: e.Pos, body: e, env: en}
}

func (c *compiler) arguments(args []*syntax.Expr, en env) []*symbol {
	symbols := make([]*symbol, len(args))
	for i, arg := range args {
		symbols[i] = c.argument(arg, en)
	}
	return symbols
}

// substitute returns the environment of s's body in a call from en.
func (s *symbol) substitute(args []*symbol, en env) env {
	en.scope, en.mode = s.env.scope.binding(s.params, args), en.entering(s)
	return en
}

// unfold replaces a LET, or a call of a definition that is not recursive, by its body.
func (c *compiler) unfold(e *syntax.Expr, en env) (*syntax.Expr, env, bool) {
	switch e.Kind {
	case syntax.Let:
		return e.Args[0], c.let(e, en, false), true
	case syntax.Apply:
		if s := c.resolve(e, en); s.kind == definitionSymbol && !s.recursive {
			return s.body, s.substitute(c.arguments(e.Args, en), en), true
		}
	}
	return e, en, false
}

// head unfolds e until its outermost operator is no longer a LET or such a call.
func (c *compiler) head(e *syntax.Expr, en env) (*syntax.Expr, env) {
	for more := true; more; {
		c.spend(e.Pos)
		e, en, more = c.unfold(e, en)
	}
	return e, en
}

// standard returns the name of the standard operator that e applies, or "".
func (c *compiler) standard(e *syntax.Expr, en env) string {
	if e.Kind == syntax.Apply {
		if s := c.resolve(e, en); s.kind == builtinSymbol {
			return s.builtin.name
		}
	}
	return ""
}
