// Package syntax parses TLA+ modules, TLC configuration files and the values
// that TLC prints.
package syntax

import (
	"fmt"

	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Pos is a place in a file. Lines and columns count from 1.
type Pos struct {
	File      string
	Line, Col int
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Col)
}

// Name is an identifier with its position.
type Name struct {
	Text string
	Pos  Pos
}

// Module is a parsed module, without its proofs.
type Module struct {
	Name    Name
	Extends []Name
	Decls   []*Decl
}

// DeclKind tells the declarations apart.
type DeclKind uint8

// The kinds of declaration.
const (
	Operator  DeclKind = iota // Name(Params) == Body
	Function                  // Name[x \in S] == e, where Body is [x \in S |-> e]
	Instance                  // Name(Params) == INSTANCE Module WITH With; Name may be absent
	Parameter                 // CONSTANT Name(Params)
	Variable                  // VARIABLE Name
	Recursive                 // RECURSIVE Name(Params)
	Assume                    // ASSUME Body
	Theorem                   // THEOREM Body, or AXIOM Body, which are never evaluated
)

// Decl is a declaration or definition, in a module or a LET.
type Decl struct {
	Kind   DeclKind
	Name   Name
	Local  bool
	Params []Param
	Body   *Expr
	Module Name
	With   []Field
}

// Param is a formal parameter; one with an Arity takes an operator.
type Param struct {
	Name  Name
	Arity int
}

// Field is a named expression: a record's field or a substitution.
type Field struct {
	Name Name
	Expr *Expr
}

// Bound is x \in Set, or <<x, y>> \in Set. Set is nil if it is unbounded.
type Bound struct {
	Names []Name
	Tuple bool
	Set   *Expr
}

// Update is one clause of an EXCEPT.
type Update struct {
	Path []*Expr
	To   *Expr
}

// Kind tells expressions apart.
type Kind uint8

// The kinds of expression. Below, a, b and c stand for Args.
const (
	Literal     Kind = iota // Value
	Apply                   // Via!Name(Args); also infix, prefix and postfix operators, and @
	And                     // a /\ b /\ ...
	Or                      // a \/ b \/ ...
	If                      // IF a THEN b ELSE c
	Case                    // CASE a -> b [] ...; an odd last argument is OTHER
	Let                     // LET Decls IN a
	Lambda                  // LAMBDA Decls[0].Params : Decls[0].Body
	Forall                  // \A Bounds : a
	Exists                  // \E Bounds : a
	Choose                  // CHOOSE Bounds : a
	SetOf                   // {a, b, ...}
	Filter                  // {Bounds : a}
	Map                     // {a : Bounds}
	Product                 // a \X b \X ...
	Tuple                   // <<a, b, ...>>
	Func                    // [Bounds |-> a]
	FuncSet                 // [a -> b]
	Record                  // [Fields]
	RecordSet               // [Fields], with colons
	Index                   // a[b], or a.name
	Except                  // [a EXCEPT Updates]
	Square                  // [a]_b
	Angle                   // <<a>>_b
	Weak                    // WF_b(a)
	Strong                  // SF_b(a)
	Unsupported             // valid TLA+ that has no evaluator; Name says what
)

// Expr is an expression. Its Kind says which fields are used.
type Expr struct {
	Kind    Kind
	Pos     Pos
	Text    string // as written
	Value   value.Value
	Name    string
	Via     []*Expr // the instances in I!J(x)!Name
	Args    []*Expr
	Bounds  []Bound
	Fields  []Field
	Updates []Update
	Decls   []*Decl

	Parts    []int // the positions in Name!2!1, which names a part of the definition
	Bulleted bool  // an And or Or is a list, and not infix
}

// Is reports whether e applies the unqualified operator of this name.
func (e *Expr) Is(name string) bool {
	return e.Kind == Apply && e.Name == name && e.Via == nil && e.Parts == nil
}
