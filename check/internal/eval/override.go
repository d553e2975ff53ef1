package eval

import (
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// A configuration replaces what TLC would replace:
//
//   - Name <- Other replaces the definition that the root module knows as Name,
//     wherever that very definition is used, even inside an instance.
//   - An INSTANCE usually makes new definitions (see exports). To replace one of
//     them does not touch its original, which the instance goes on using.
//   - Name <- [Module] Other replaces the body, and so every definition made from it.
//
// Name = value follows the same rules.

// definitionID tells definitions apart, however often their module is loaded.
type definitionID struct {
	decl *syntax.Decl // the definition, or the INSTANCE that makes it; nil for a standard operator
	name string
}

// parameter is a constant, with its value in the configuration if it has one.
type parameter struct {
	name  syntax.Name
	value value.Value
}

// overrides is the entries of a configuration, by what they replace.
type overrides struct {
	definitions, bodies map[definitionID]*syntax.Constant

	matched map[*syntax.Constant]bool    // the entries that name something
	values  map[*syntax.Constant]*symbol // the constants that stand for Name = value
}

func newOverrides() overrides {
	return overrides{
		definitions: map[definitionID]*syntax.Constant{}, bodies: map[definitionID]*syntax.Constant{},
		matched: map[*syntax.Constant]bool{}, values: map[*syntax.Constant]*symbol{},
	}
}

// of returns the entry that replaces s, or nil.
func (o *overrides) of(s *symbol) *syntax.Constant {
	entry := o.definitions[s.id]
	for ; entry == nil && s != nil; s = s.original {
		entry = o.bodies[s.id]
	}
	return entry
}

func givesValue(entry *syntax.Constant) bool { return entry.Override.Text == "" }

// markOverrides notes the entries of the configuration that name this module, or that name no module
// if module is "". Of two entries for one name, <- wins over =; otherwise the later one wins.
func (c *compiler) markOverrides(names *scope, module string) {
	for i := range c.model.Config.Constants {
		entry := &c.model.Config.Constants[i]
		found := c.configurable(names, entry.Name.Text)
		if found.symbol == nil || entry.Module != module || (found.parameter && module != "") {
			continue
		}
		s, table := found.symbol, c.overrides.definitions
		if s.kind == variableSymbol || s.kind == instanceSymbol {
			syntax.Fail(entry.Name.Pos, "%s is not a constant or a definition", entry.Name.Text)
		}
		if module != "" {
			table = c.overrides.bodies
			for s.original != nil && !s.substitutes {
				s = s.original
			}
		}
		if earlier := table[s.id]; earlier == nil || givesValue(earlier) || !givesValue(entry) {
			table[s.id] = entry
		}
		c.overrides.matched[entry] = true
	}
}

// configurable finds Name or Instance!Name among a module's names.
func (c *compiler) configurable(names *scope, name string) named {
	instanceName, inner, qualified := strings.Cut(name, "!")
	if !qualified {
		return names.names[name]
	}
	if s := names.names[instanceName].symbol; s != nil && s.kind == instanceSymbol {
		return c.instantiate(s, placeholders(s.params)).names[inner]
	}
	return named{}
}

// replacement returns what the entry puts in the place of s.
func (c *compiler) replacement(s *symbol, entry *syntax.Constant) *symbol {
	other := c.overrides.values[entry]
	if other == nil {
		other = c.definition(entry.Override)
		if next := c.overrides.definitions[other.id]; next != nil {
			if entry.Module == "" && !givesValue(next) {
				syntax.Fail(entry.Override.Pos, "%s is itself replaced, so it cannot replace %s", entry.Override.Text, entry.Name.Text)
			}
			other = c.replacement(other, next)
		}
	}
	if !slices.EqualFunc(s.params, other.params, func(a, b syntax.Param) bool { return a.Arity == b.Arity }) {
		syntax.Fail(entry.Name.Pos, "%s and its replacement take different arguments", entry.Name.Text)
	}
	return other
}

func (c *compiler) addConstant(name syntax.Name, v value.Value) int {
	m := c.model
	m.Constants, m.parameters = append(m.Constants, name.Text), append(m.parameters, parameter{name, v})
	return len(m.parameters) - 1
}

func (c *compiler) configureConstants(cfg *syntax.Config) {
	c.markOverrides(c.root.scope, "")
	for i := range cfg.Constants {
		switch entry := &cfg.Constants[i]; {
		case !c.overrides.matched[entry]:
			c.ignoreEntry(entry)
		case givesValue(entry):
			c.overrides.values[entry] = &symbol{kind: constantSymbol, index: c.addConstant(entry.Name, entry.Value)}
		}
	}
	for _, s := range c.declared {
		switch {
		case c.overrides.of(s) != nil:
		case len(s.params) > 0:
			syntax.Fail(s.pos, "the configuration must replace %s with a definition", s.decl.Name.Text)
		default:
			s.index = c.addConstant(s.decl.Name, value.Value{})
		}
	}
	for i := range cfg.Constants {
		c.checkEntry(&cfg.Constants[i])
	}
}

// ignoreEntry deals with an entry that names nothing. TLC ignores a value, since
// one configuration often serves several modules, and rejects a replacement.
func (c *compiler) ignoreEntry(entry *syntax.Constant) {
	problem := "the module has no constant or definition " + entry.Name.Text
	switch {
	case !givesValue(entry):
		syntax.Fail(entry.Name.Pos, "%s", problem)
	case !value.Equal(entry.Value, value.Model(entry.Name.Text)): // a = a only declares a model value
		c.warn(entry.Name.Pos, problem+", so its value is ignored")
	}
}

// checkEntry reports a replacement that does not fit, whether or not the model uses it.
func (c *compiler) checkEntry(entry *syntax.Constant) {
	if !givesValue(entry) {
		c.definition(entry.Override)
	}
	s := c.configurable(c.root.scope, entry.Name.Text).symbol
	if s == nil || c.overrides.of(s) != entry {
		return
	}
	c.replacement(s, entry)
	if s.kind != constantSymbol || len(s.params) > 0 {
		return
	}
	call, en, _ := c.application(entry.Name)
	if r := c.measure(func() { c.value(call, en) }); r.level != constantLevel || r.effects&needsOneWorker != 0 {
		syntax.Fail(entry.Override.Pos, "%s is not constant, so it cannot replace the constant %s", entry.Override.Text, entry.Name.Text)
	}
}
