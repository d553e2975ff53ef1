package eval

import (
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

// assembly is a module and those it extends, loaded either as the root or for one
// INSTANCE, which decides what their constants and variables stand for.
type assembly struct {
	modules   map[string]*scope
	parameter func(*syntax.Decl) *symbol
	assume    func(*syntax.Decl, env)
	variables int       // of an instance
	outer     *assembly // that holds the INSTANCE

	substitutions []substitution // of an instance
}

// substitution is what an INSTANCE puts for a constant or variable.
type substitution struct {
	parameter *syntax.Decl
	actual    *symbol
	pos       syntax.Pos
}

func (a *assembly) within(other *assembly) bool {
	return a != nil && (a == other || a.outer.within(other))
}

func (c *compiler) loadRoot(file string, src []byte) {
	m := c.model
	m.root, m.Files, c.rootText = file, []string{file}, src
	c.assembleRoot(c.parseFile(c.dirs[0], file, src).Name)
}

func (c *compiler) assembleRoot(name syntax.Name) {
	m := c.model
	c.root.scope = c.assemble(name, &assembly{
		modules: map[string]*scope{},
		assume: func(d *syntax.Decl, en env) {
			if (levelChecker{compiler: c}).of(d.Body, en) != constantLevel {
				syntax.Fail(d.Body.Pos, "an assumption must be about constants only")
			}
			c.assumed = append(c.assumed, placed{d.Body, en})
		},
		parameter: func(d *syntax.Decl) *symbol {
			s := &symbol{kind: constantSymbol, pos: d.Name.Pos, params: d.Params, decl: d, id: definitionID{decl: d}}
			if d.Kind == syntax.Variable {
				s.kind, s.index = variableSymbol, len(m.Variables)
				m.Variables = append(m.Variables, d.Name.Text)
			} else {
				c.declared = append(c.declared, s)
			}
			return s
		},
	})
}

// assemble returns the names of a module.
func (c *compiler) assemble(name syntax.Name, a *assembly) *scope {
	if s := c.standardModule(name.Text); s != nil && !c.hasOwnCopy(name.Text) {
		return s
	}
	if s := a.modules[name.Text]; s != nil {
		return s
	}
	src := c.read(name)
	if src.open {
		syntax.Fail(name.Pos, "the module %s depends on itself", name.Text)
	}
	src.open = true
	defer func() { src.open = false }()
	en := env{scope: c.core.child()}
	en.scope.assembly = a
	for _, extended := range src.Extends {
		other := c.assemble(extended, a)
		en.scope.include(other, extended.Pos)
		en.scope.hasParameters = en.scope.hasParameters || other.hasParameters
	}
	c.declareAll(src.Decls, en, a, !src.checked)
	if src.library {
		useNativeOperators(en.scope, name.Text)
	}
	c.markOverrides(en.scope, name.Text)
	src.checked, a.modules[name.Text] = true, en.scope
	return en.scope
}

// include adds the names that another module does not keep to itself.
func (s *scope) include(other *scope, pos syntax.Pos) {
	for _, name := range slices.Sorted(maps.Keys(other.names)) {
		if n := other.names[name]; !n.local {
			s.add(name, n, pos)
		}
	}
}

// add accepts a name twice only if both come from the same declaration.
func (s *scope) add(name string, n named, pos syntax.Pos) {
	old, clash := s.names[name]
	switch {
	case !clash:
		s.names[name] = n
	case old.underlying() == n.underlying() || (old.decl != nil && old.decl == n.decl):
		old.local = old.local && n.local
		s.names[name] = old
	default:
		syntax.Fail(pos, "this brings in a second %s; the first is at %s", name, old.pos)
	}
}

// let returns the environment of a LET's body.
func (c *compiler) let(e *syntax.Expr, en env, check bool) env {
	en.scope = en.scope.child()
	c.declareAll(e.Decls, en, nil, check)
	return en
}

// declareAll adds declarations to en's scope, checking their names and levels if asked.
func (c *compiler) declareAll(decls []*syntax.Decl, en env, a *assembly, check bool) {
	for _, d := range decls {
		c.spend(d.Name.Pos)
		if check {
			c.checkDecl(d, en)
		}
		c.declare(d, en, a, check)
		if check {
			c.checkLevels(d, en)
		}
	}
	for _, d := range decls {
		if d.Kind == syntax.Recursive && en.scope.lookup(d.Name.Text).body == nil {
			syntax.Fail(d.Name.Pos, "%s is declared RECURSIVE and never defined", d.Name.Text)
		}
	}
}

func (c *compiler) declare(d *syntax.Decl, en env, a *assembly, check bool) {
	n := named{local: d.Local, symbol: &symbol{
		pos: d.Name.Pos, params: d.Params, decl: d, body: d.Body, env: en, id: definitionID{decl: d}, home: en.scope,
	}}
	switch d.Kind {
	case syntax.Theorem:
		return
	case syntax.Assume:
		a.assume(d, en)
		return
	case syntax.Parameter, syntax.Variable:
		n.symbol, n.parameter = a.parameter(d), true
		en.scope.hasParameters = true
	case syntax.Recursive:
		n.recursive = true
	case syntax.Instance:
		n.kind = instanceSymbol
		inner := c.instantiate(n.symbol, placeholders(d.Params)) // reports faults now, used or not
		if check && inner.assembly.variables > 0 {
			for _, s := range inner.assembly.substitutions {
				c.checkSubstitution(s.parameter, s.actual, s.pos)
			}
		}
		if d.Name.Text == "" {
			for _, name := range slices.Sorted(maps.Keys(inner.names)) {
				en.scope.add(name, named{symbol: inner.names[name].symbol, local: d.Local}, d.Module.Pos)
			}
			return
		}
	default:
		if declared := en.scope.names[d.Name.Text].symbol; declared != nil {
			n.recursive = d.Kind == syntax.Operator
			*declared = *n.symbol
			n.symbol = declared
		}
	}
	en.scope.names[d.Name.Text] = n
}

// instantiate returns the definitions that an instance offers.
func (c *compiler) instantiate(s *symbol, args []*symbol) *scope {
	if s.instance != nil {
		return s.instance
	}
	d, en := s.decl, s.substitute(args, s.env)
	unused := slices.Clone(d.With)
	a := &assembly{modules: map[string]*scope{}, outer: en.scope.assembly}
	a.assume = func(*syntax.Decl, env) {} // TLC too ignores an instance's assumptions
	a.parameter = func(p *syntax.Decl) *symbol {
		e := &syntax.Expr{Kind: syntax.Apply, Pos: d.Module.Pos, Name: p.Name.Text}
		if i := slices.IndexFunc(unused, func(f syntax.Field) bool { return f.Name.Text == p.Name.Text }); i >= 0 {
			e = unused[i].Expr
			unused = slices.Delete(unused, i, i+1)
		} else if en.scope.lookup(e.Name) == nil {
			syntax.Fail(e.Pos, "nothing here stands for %s of module %s", e.Name, d.Module.Text)
		}
		actual := c.argument(e, en)
		checkArity(e.Pos, p.Name.Text, len(p.Params), len(actual.params))
		a.substitutions = append(a.substitutions, substitution{p, actual, e.Pos})
		if p.Kind != syntax.Variable {
			return actual
		}
		a.variables++
		return &symbol{pos: p.Name.Pos, body: e, env: en, of: a, index: a.variables - 1}
	}
	inner := exports(s, c.assemble(d.Module, a))
	inner.assembly = a
	for _, f := range unused {
		syntax.Fail(f.Name.Pos, "module %s has no constant or variable %s left to replace", d.Module.Text, f.Name.Text)
	}
	if len(args) == 0 {
		s.instance = inner
	}
	return inner
}

// exports returns the definitions of a module as an instance offers them. SANY
// makes a new definition of each, which a configuration can replace apart from its
// original, unless a plain INSTANCE takes it from a module with nothing to substitute.
func exports(instance *symbol, module *scope) *scope {
	d, offered := instance.decl, &scope{names: make(map[string]named, len(module.names))}
	for name, n := range module.names {
		if n.local || n.parameter {
			continue
		}
		s := n.symbol
		substitutes := s.home != nil && s.home.hasParameters
		if s.kind != instanceSymbol && (substitutes || d.Local || d.Name.Text != "") {
			made := *s
			made.id, made.original, made.substitutes = definitionID{d, name}, s, substitutes
			if substitutes {
				made.home = instance.home
			}
			s = &made
		}
		offered.names[name] = named{symbol: s}
	}
	return offered
}
