// Command emitter is a small implementation of part of Convergence,
// written as an outsider would write one: it imports nothing of Tidemark's. It
// plays one story and prints its trace, for "tidemark trace check".
//
// replica.go is the implementation, and trace.go is all that it takes to have it
// checked. docs/traces.md gives the format.
package main

import (
	"flag"
	"io"
	"log"
	"os"
)

func main() {
	removeWins := flag.Bool("remove-wins", false, "have a bug: a remove also undoes the adds that it never saw")
	flag.Parse()
	if err := play(os.Stdout, *removeWins); err != nil {
		log.Fatal(err)
	}
}

// play has b remove an element while a adds it again.
func play(out io.Writer, removeWins bool) error {
	t := newTracer(out, "a", "b")
	a := &replica{name: "a", id: 1, removeWins: removeWins, trace: t}
	b := &replica{name: "b", id: 2, removeWins: removeWins, trace: t}
	a.start(b)
	b.start(a)

	b.receive(a.add("ada"))
	removal, again, other := b.remove("ada"), a.add("ada"), a.add("grace")
	a.receive(removal)
	b.receive(other) // it arrives before the write that it depends on, and is held
	b.receive(again)
	b.contains("ada")
	return t.close()
}
