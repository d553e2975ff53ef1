package syntax

import "fmt"

// Error is a fault in a module or configuration, found while parsing,
// compiling or evaluating it.
type Error struct {
	Pos Pos
	Msg string
	// Unsupported means that the text may be right, and the embedded checker cannot evaluate it.
	Unsupported bool
	// Cause is set if the text is not at fault, as when a context has ended.
	Cause error
}

func (e *Error) Error() string { return e.Pos.String() + ": " + e.Msg }

// Unwrap returns the cause, if there is one.
func (e *Error) Unwrap() error { return e.Cause }

// Fail panics with an *Error, which a deferred Catch turns back into a returned error.
func Fail(pos Pos, format string, args ...any) {
	panic(&Error{Pos: pos, Msg: fmt.Sprintf(format, args...)})
}

// Refuse fails on valid TLA+ that lies outside the supported subset.
func Refuse(pos Pos, what string) {
	panic(&Error{Pos: pos, Msg: "the embedded checker does not support " + what + "; use TLC (--engine tlc)", Unsupported: true})
}

// Catch stores the error of a Fail. Other panics go on.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}
