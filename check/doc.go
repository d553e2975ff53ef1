// Package check runs TLA+ inside a Go test, with no JVM.
//
// [Load] reads a module and its TLC configuration. With the [Model], a test can
//
//   - check the specification itself, in every state or by random walks: [Model.Check];
//   - check each step of a program against it: [Model.Monitor];
//   - drive a program through the model's transitions: [Model.Drive].
//
// Each of them reports a fault as a [*Failure], which holds the failing run and
// can draw it as a page. A nil error always means that the check was made and
// passed.
//
// Programs in other processes or languages write their steps to files, in the
// format of package trace, and a [TraceChecker] checks those.
//
// [ReadProofs] tells a test whether the recorded runs of TLAPS are about the modules as they are now.
package check
