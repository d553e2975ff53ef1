package source

import (
	"fmt"
	"go/ast"
	"path"
	"slices"
	"strings"
)

const module = "github.com/tidemark-project/tidemark/"

// A layer is a set of packages. They may import each other, the layers that it
// stands on, and whatever those may import. A layer can only name earlier ones, so there is no cycle.
type layer struct {
	name     string
	folders  []string // each with its subfolders, unless another layer names one of those
	standsOn []*layer
}

// layers is the architecture, from the bottom up.
func layers() (all []*layer) {
	add := func(name, folders string, standsOn ...*layer) *layer {
		l := &layer{name, strings.Fields(folders), standsOn}
		all = append(all, l)
		return l
	}
	traceFormat := add("the trace format", "check/trace")
	toolkit := add("the toolkit", "check", traceFormat)
	specifications := add("the specifications", "tla")
	tree := add("the Merkle search tree", "impl/mst")
	platform := add("the platform", "impl/platform impl/trace", traceFormat)
	world := add("the simulated world", "impl/platform/world")

	data := add("Convergence's data structures", "impl/convergence/cell impl/convergence/frontier impl/convergence/hlc "+
		"impl/convergence/oplog impl/convergence/wire impl/convergence/internal/guard", platform, tree)
	replica := add("Convergence's replica", "impl/convergence/replica", data)
	scheduler := add("Convergence's scheduler", "impl/convergence/scheduler", replica)
	datadir := add("Convergence's data directory", "impl/convergence/datadir", scheduler)
	demands := add("sessions and their tokens", "impl/consistency")
	host := add("Convergence's host", "impl/db", datadir, demands)
	simulator := add("Convergence's simulator", "impl/convergence/sim", scheduler, world)
	api := add("the HTTP API's types", "impl/server/api", demands)
	server := add("the HTTP server", "impl/server", host, api)
	client := add("the HTTP client", "impl/client", platform, api)

	synchroData := add("Synchro's data structures", "impl/synchro/store impl/synchro/internal/policy", platform)
	synchroReplica := add("Synchro's replica", "impl/synchro/replica impl/synchro/internal/replicatest", synchroData)
	synchroScheduler := add("Synchro's scheduler", "impl/synchro/scheduler", synchroReplica)
	synchroDatadir := add("Synchro's data directory", "impl/synchro/datadir", synchroScheduler)
	synchroHost := add("Synchro's host", "impl/synchro/host", synchroDatadir)
	synchroSimulator := add("Synchro's simulator", "impl/synchro/sim", synchroScheduler, world)

	histories := add("the history checker", "linearizability")
	studies := add("the repository's own studies", "internal",
		toolkit, specifications, histories, server, client, simulator, synchroHost, synchroSimulator)
	add("the command", "cmd", studies)
	add("the benchmarks", "bench", studies)
	add("the fuzzers", "fuzz", studies)
	add("the examples", "examples docs", toolkit, server, client)
	return all
}

// switchesOff names each function that can switch a guard off or choose another
// design, and the only folders that may call it. So a real node runs with every guard on.
var switchesOff = []struct {
	folder, function string
	callers          []string
}{
	{"impl/platform/switches", "Registry", []string{"impl/convergence/internal/guard", "impl/synchro/internal/policy"}},
	{"impl/convergence/internal/guard", "Without", []string{"impl/convergence/sim"}},
	{"impl/synchro/internal/policy", "New", []string{"impl/synchro/sim"}},
}

func (l *layer) mayImport(other *layer) bool {
	return l == other || slices.ContainsFunc(l.standsOn, func(below *layer) bool { return below.mayImport(other) })
}

func layerOf(all []*layer, folder string) *layer {
	for ; folder != "."; folder = path.Dir(folder) {
		for _, l := range all {
			if slices.Contains(l.folders, folder) {
				return l
			}
		}
	}
	return nil
}

// LayerFindings lists the imports that run the wrong way, and the uses of switchesOff
// that are not allowed. Tests may import anything, as they are linked into no program.
func (t *Tree) LayerFindings() (findings []string) {
	all := layers()
	for _, name := range t.paths {
		file, folder := t.files[name], path.Dir(name)
		if strings.HasSuffix(name, "_test.go") || len(file.Decls) == 0 {
			continue
		}
		from := layerOf(all, folder)
		if from == nil {
			findings = append(findings, t.finding(file, folder+" is in no layer"))
			continue
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, "\"`"), module)
			if !ours {
				continue
			}
			if !from.mayImport(layerOf(all, imported)) {
				findings = append(findings, t.finding(spec, fmt.Sprintf("%s may not import %s", from.name, imported)))
			}
			findings = append(findings, t.switchFindings(file, folder, spec, imported)...)
		}
	}
	return findings
}

func (t *Tree) switchFindings(file *ast.File, folder string, spec *ast.ImportSpec, imported string) (findings []string) {
	localName := path.Base(imported)
	if spec.Name != nil {
		localName = spec.Name.Name
	}
	for _, s := range switchesOff {
		if s.folder != imported || slices.Contains(s.callers, folder) {
			continue
		}
		for node := range ast.Preorder(file) {
			use, isSelector := node.(*ast.SelectorExpr)
			if !isSelector || use.Sel.Name != s.function {
				continue
			}
			if owner, ok := use.X.(*ast.Ident); ok && owner.Name == localName {
				findings = append(findings, t.finding(use, folder+" may not switch guards off"))
			}
		}
	}
	return findings
}
