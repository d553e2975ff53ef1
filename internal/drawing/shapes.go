package drawing

import "github.com/tidemark-project/tidemark/check"

// A refused trace may hold a value of any shape anywhere, so the notation tests
// each shape before it relies on it.

func present(v check.Value) bool { return v.Kind() != check.KindNone }

func isInt(v check.Value) bool { return v.Kind() == check.KindInt }

func isFunction(v check.Value) bool {
	kind := v.Kind()
	return kind == check.KindSequence || kind == check.KindRecord || kind == check.KindFunction
}

func isPair(v check.Value) bool {
	return v.Len() == 2 && isInt(v.Get(1)) && isInt(v.Get(2))
}

func hasDot(v check.Value) bool { return isInt(v.Get("origin")) && isInt(v.Get("seq")) }

func isOperation(v check.Value) bool { return hasDot(v) && isInt(v.Get("hlc")) }

func isEntry(v check.Value) bool { return hasDot(v) && present(v.Get("element")) }

func pair(first, second check.Value) check.Value { return check.ValueOf([]check.Value{first, second}) }

func dotOf(v check.Value) check.Value { return pair(v.Get("origin"), v.Get("seq")) }
