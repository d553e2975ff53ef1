package eval

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/internal/tla/syntax"
)

// source is a parsed module.
type source struct {
	*syntax.Module
	open    bool // it is being loaded, so to meet it again is a cycle
	checked bool
}

// assembly is a module and those it extends, under one meaning of their
// constants and variables.
type assembly struct {
	modules   map[string]*scope
	parameter func(*syntax.Decl) *symbol
	assume    func(*syntax.Decl, env)
	variables int       // of an instance
	outer     *assembly // that holds the INSTANCE
}

func (a *assembly) within(other *assembly) bool {
	return a != nil && (a == other || a.outer.within(other))
}

func (c *compiler) parse(file string, src []byte) *source {
	m, err := syntax.ParseModule(file, src)
	if err != nil {
		panic(err)
	}
	if want := strings.TrimSuffix(path.Base(file), ".tla"); m.Name.Text != want {
		syntax.Fail(m.Name.Pos, "the module %s must be in a file named %[1]s.tla", m.Name.Text)
	}
	c.sources[m.Name.Text] = &source{Module: m}
	return c.sources[m.Name.Text]
}

func (c *compiler) read(name syntax.Name) *source {
	if s := c.sources[name.Text]; s != nil {
		return s
	}
	file := path.Join(c.dir, name.Text+".tla")
	if name.Text == "Bags" {
		return c.parse(file, bagsModule)
	}
	src, err := fs.ReadFile(c.fsys, file)
	switch {
	case err == nil:
	case slices.Contains(unsupportedModules, name.Text):
		syntax.Refuse(name.Pos, "the module "+name.Text)
	case errors.Is(err, fs.ErrNotExist) && name.Text == "TLAPS":
		return c.parse(file, []byte(tlapsModule))
	case errors.Is(err, fs.ErrNotExist):
		syntax.Fail(name.Pos, "there is no module %s: %s does not exist", name.Text, file)
	default:
		syntax.Fail(name.Pos, "%v", err)
	}
	c.model.Files = append(c.model.Files, file)
	return c.parse(file, src)
}

func (c *compiler) loadRoot(file string, src []byte) {
	m := c.model
	m.Files = []string{file}
	c.root.scope = c.assemble(c.parse(file, src).Name, &assembly{
		modules: map[string]*scope{},
		assume:  func(d *syntax.Decl, en env) { c.assumed = append(c.assumed, placed{d.Body, en}) },
		parameter: func(d *syntax.Decl) *symbol {
			s := &symbol{kind: constantSymbol, pos: d.Name.Pos, params: d.Params, decl: d}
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
	if s := c.standardModule(name.Text); s != nil {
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
		en.scope.include(c.assemble(extended, a), extended.Pos, func(n named) (named, bool) { return n, !n.local })
	}
	c.declareAll(src.Decls, en, a, !src.checked)
	c.markOverrides(en.scope, name.Text)
	src.checked, a.modules[name.Text] = true, en.scope
	return en.scope
}

// include adds the names of another module that pass the filter.
func (s *scope) include(other *scope, pos syntax.Pos, filter func(named) (named, bool)) {
	for _, name := range slices.Sorted(maps.Keys(other.names)) {
		n, ok := filter(other.names[name])
		old, clash := s.names[name]
		switch {
		case !ok:
		case !clash:
			s.names[name] = n
		case old.symbol == n.symbol || old.decl != nil && old.decl == n.decl:
			old.local = old.local && n.local
			s.names[name] = old
		default:
			syntax.Fail(pos, "this brings in a second %s; the first is at %s", name, old.pos)
		}
	}
}

// let returns the surroundings of a LET's body.
func (c *compiler) let(e *syntax.Expr, en env, check bool) env {
	en.scope = en.scope.child()
	c.declareAll(e.Decls, en, nil, check)
	return en
}

// declareAll adds declarations to en's scope, checking their names if asked.
func (c *compiler) declareAll(decls []*syntax.Decl, en env, a *assembly, check bool) {
	for _, d := range decls {
		c.spend(d.Name.Pos)
		if check {
			c.checkDecl(d, en)
		}
		c.declare(d, en, a)
	}
	for _, d := range decls {
		if d.Kind == syntax.Recursive && en.scope.lookup(d.Name.Text).body == nil {
			syntax.Fail(d.Name.Pos, "%s is declared RECURSIVE and never defined", d.Name.Text)
		}
	}
}

func (c *compiler) declare(d *syntax.Decl, en env, a *assembly) {
	n := named{symbol: &symbol{pos: d.Name.Pos, params: d.Params, decl: d, body: d.Body, env: en}, local: d.Local}
	switch d.Kind {
	case syntax.Assume:
		a.assume(d, en)
		return
	case syntax.Parameter, syntax.Variable:
		n.symbol, n.parameter = a.parameter(d), true
	case syntax.Recursive:
		n.recursive = true
	case syntax.Instance:
		n.kind = instanceSymbol
		inner := c.instantiate(n.symbol, placeholders(d.Params)) // reports faults now, used or not
		if d.Name.Text == "" {
			en.scope.include(inner, d.Module.Pos, func(n named) (named, bool) {
				return named{symbol: n.symbol, local: d.Local}, !n.local && !n.parameter
			})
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

// instantiate returns the names of an instance.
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
		if p.Kind != syntax.Variable {
			return actual
		}
		a.variables++
		return &symbol{pos: p.Name.Pos, body: e, env: en, of: a, index: a.variables - 1}
	}
	inner := c.assemble(d.Module, a)
	for _, f := range unused {
		syntax.Fail(f.Name.Pos, "module %s has no constant or variable %s left to replace", d.Module.Text, f.Name.Text)
	}
	if len(args) == 0 {
		s.instance = inner
	}
	return inner
}
