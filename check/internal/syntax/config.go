package syntax

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Constant is one entry under CONSTANTS: Name = Value, or Name <- Override.
type Constant struct {
	Name     Name // I!Op for a definition of an instance
	Value    value.Value
	Override Name
	Module   string // of Name <- [Module] Override
}

// Config is a TLC configuration file. A Name with no Text is absent.
type Config struct {
	File                                                   string
	Specification, Init, Next, Symmetry, View, Alias       Name
	Constants                                              []Constant
	Invariants, Properties, Constraints, ActionConstraints []Name
	Postconditions                                         []Name
	CheckDeadlock                                          bool // true unless the file says otherwise
}

// section is a keyword that is followed by one name or by many.
type section struct {
	keyword, plural string
	one             *Name
	many            *[]Name
}

func (c *Config) sections() []section {
	return []section{
		{keyword: "SPECIFICATION", one: &c.Specification},
		{keyword: "INIT", one: &c.Init},
		{keyword: "NEXT", one: &c.Next},
		{keyword: "SYMMETRY", one: &c.Symmetry},
		{keyword: "VIEW", one: &c.View},
		{keyword: "ALIAS", one: &c.Alias},
		{keyword: "CONSTRAINT", plural: "CONSTRAINTS", many: &c.Constraints},
		{keyword: "ACTION_CONSTRAINT", plural: "ACTION_CONSTRAINTS", many: &c.ActionConstraints},
		{keyword: "INVARIANT", plural: "INVARIANTS", many: &c.Invariants},
		{keyword: "PROPERTY", plural: "PROPERTIES", many: &c.Properties},
		{keyword: "POSTCONDITION", plural: "POSTCONDITIONS", many: &c.Postconditions},
	}
}

var unsupportedKeywords = wordSet(`TYPE TYPE_CONSTRAINT _PERIODIC _POSSIBLE _RL_REWARD`)

type configParser struct {
	literalParser
	*Config
	byKeyword     map[string]section
	deadlockGiven bool
}

// ParseConfig parses a .cfg file. Errors are of type *Error.
func ParseConfig(file string, src []byte) (_ *Config, err error) {
	defer Catch(&err)
	p := configParser{
		literalParser: literalParser{parser: newParser(file, Text(src), 0)},
		Config:        &Config{File: file, CheckDeadlock: true},
		byKeyword:     map[string]section{},
	}
	for _, s := range p.sections() {
		p.byKeyword[s.keyword] = s
		if s.plural != "" {
			p.byKeyword[s.plural] = s
		}
	}
	for p.peek().start < len(p.src) {
		p.section()
	}
	return p.Config, nil
}

func (p *configParser) seesEntry() bool {
	t := p.peek()
	_, keyword := p.byKeyword[t.text]
	return t.kind == tokName && !keyword && t.text != "CHECK_DEADLOCK" && !unsupportedKeywords[t.text]
}

func (p *configParser) entry() Name {
	if !p.seesEntry() {
		p.expected("the name of a definition")
	}
	return p.name()
}

func (p *configParser) section() {
	if p.accept("CONSTANT") || p.accept("CONSTANTS") {
		for p.seesEntry() {
			p.Constants = append(p.Constants, p.constant())
		}
		return
	}
	if p.peek().kind != tokName || p.seesEntry() {
		p.expected("a keyword such as CONSTANT, SPECIFICATION or INVARIANT")
	}
	keyword := p.name()
	switch s := p.byKeyword[keyword.Text]; {
	case unsupportedKeywords[keyword.Text]:
		Refuse(keyword.Pos, keyword.Text)
	case keyword.Text == "CHECK_DEADLOCK" && p.deadlockGiven:
		Fail(keyword.Pos, "CHECK_DEADLOCK is given twice")
	case keyword.Text == "CHECK_DEADLOCK":
		p.deadlockGiven = true
		v := p.atom()
		if !v.IsBool() {
			Fail(keyword.Pos, "CHECK_DEADLOCK takes TRUE or FALSE")
		}
		p.CheckDeadlock = v.Bool()
	case s.many != nil:
		for p.seesEntry() {
			*s.many = append(*s.many, p.name())
		}
	case s.one.Text != "":
		Fail(keyword.Pos, "%s is given twice", keyword.Text)
	default:
		*s.one = p.entry()
	}
}

func (p *configParser) constant() Constant {
	c := Constant{Name: p.name()}
	if p.accept("!") {
		c.Name.Text += "!" + p.name().Text
	}
	if p.sees("(") || p.sees("!") {
		Refuse(c.Name.Pos, "arguments or nested instances on the left of a constant's entry")
	}
	override := p.accept("<-")
	if !override && !p.accept("=") {
		p.expected("`=` or `<-`")
	}
	if p.sees("[") && p.ahead(2).symbol() == "]" {
		p.next()
		c.Module = p.name().Text
		p.next()
	}
	if override {
		c.Override = p.entry()
	} else {
		c.Value = p.literal()
	}
	return c
}

// Set gives a constant a value, replacing any entry it had. Shallow copies of
// the configuration are not affected.
func (c *Config) Set(name string, v value.Value) {
	c.Constants = slices.DeleteFunc(slices.Clone(c.Constants), func(e Constant) bool { return e.Name.Text == name })
	c.Constants = append(c.Constants, Constant{Name: Name{name, Pos{File: c.File}}, Value: v})
}

// String prints the configuration as TLC reads it. Of the values that can be
// printed, TLC reads natural numbers, strings, Booleans, model values and sets.
func (c *Config) String() string {
	var b strings.Builder
	for _, e := range c.Constants {
		sign, module, right := "=", "", e.Value.String()
		if e.Override.Text != "" {
			sign, right = "<-", e.Override.Text
		}
		if e.Module != "" {
			module = "[" + e.Module + "] "
		}
		fmt.Fprintf(&b, "CONSTANT %s %s %s%s\n", e.Name.Text, sign, module, right)
	}
	for _, s := range c.sections() {
		if s.many != nil {
			for _, name := range *s.many {
				fmt.Fprintln(&b, s.keyword, name.Text)
			}
		} else if s.one.Text != "" {
			fmt.Fprintln(&b, s.keyword, s.one.Text)
		}
	}
	if !c.CheckDeadlock {
		b.WriteString("CHECK_DEADLOCK FALSE\n")
	}
	return b.String()
}
