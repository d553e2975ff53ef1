// Diffcost measures the cost of an MST diff, a page pull and a frontier-guided
// pull. docs/benchmarks.md gives the method.
//
// It is a module of its own, so that users of Tidemark do not download the plotting library.
package main

import (
	"os"

	"github.com/tidemark-project/tidemark/bench/internal/study"
)

func main() { os.Exit(study.Main(study.Methods(), drawFigures, os.Args[1:], os.Stdout, os.Stderr)) }
