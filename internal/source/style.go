package source

import (
	"go/ast"
	"go/token"
)

// StyleFindings lists two things that a reader easily misses: a statement in the header
// of an if or a switch that is not a declaration, and && inside || without brackets.
func (t *Tree) StyleFindings() (findings []string) {
	checkHeader := func(statement ast.Stmt) {
		assignment, isAssignment := statement.(*ast.AssignStmt)
		declares := isAssignment && assignment.Tok == token.DEFINE
		if statement != nil && !declares {
			findings = append(findings, t.finding(statement, "put this statement on a line of its own"))
		}
	}
	checkOperandOfOr := func(operand ast.Expr) {
		if binary, ok := operand.(*ast.BinaryExpr); ok && binary.Op == token.LAND {
			findings = append(findings, t.finding(operand, "bracket && inside ||"))
		}
	}
	for _, name := range t.paths {
		for node := range ast.Preorder(t.files[name]) {
			switch node := node.(type) {
			case *ast.IfStmt:
				checkHeader(node.Init)
			case *ast.SwitchStmt:
				checkHeader(node.Init)
			case *ast.TypeSwitchStmt:
				checkHeader(node.Init)
			case *ast.BinaryExpr:
				if node.Op == token.LOR {
					checkOperandOfOr(node.X)
					checkOperandOfOr(node.Y)
				}
			}
		}
	}
	return findings
}
