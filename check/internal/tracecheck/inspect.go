package tracecheck

import (
	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// stringsIn returns the strings and field names that a model's modules spell out.
func stringsIn(compiled *eval.Model) map[string]bool {
	found := map[string]bool{}
	eachExpr(compiled, func(e *syntax.Expr) {
		if e.Kind == syntax.Literal && e.Value.Kind() == value.KindString {
			found[e.Value.Text()] = true
		}
		for _, field := range e.Fields {
			found[field.Name.Text] = true
		}
	})
	return found
}

// eachExpr visits every expression of a model's modules, in no set order.
func eachExpr(compiled *eval.Model, visit func(*syntax.Expr)) {
	for _, module := range compiled.Modules() {
		inspectDecls(module.Decls, visit)
	}
}

func inspectDecls(decls []*syntax.Decl, visit func(*syntax.Expr)) {
	for _, decl := range decls {
		inspect(decl.Body, visit)
		for _, substitution := range decl.With {
			inspect(substitution.Expr, visit)
		}
	}
}

// inspect visits e, which may be nil, and then the expressions inside it.
func inspect(e *syntax.Expr, visit func(*syntax.Expr)) {
	if e == nil {
		return
	}
	visit(e)
	inspectDecls(e.Decls, visit)
	for _, bound := range e.Bounds {
		inspect(bound.Set, visit)
	}
	for _, arg := range e.Args {
		inspect(arg, visit)
	}
	for _, field := range e.Fields {
		inspect(field.Expr, visit)
	}
	for _, update := range e.Updates {
		for _, key := range update.Path {
			inspect(key, visit)
		}
		inspect(update.To, visit)
	}
}
