package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/fuzz/internal/gotest"
)

// kind is one way of checking. Its probes are tried in order until one fails.
type kind struct {
	name   string
	probes []*probe
}

// probe is one run of the probe command, of some tests or of a fuzz target. Its budget is an amount
// of work, not of time, so that a busy machine catches as many faults as an idle one.
type probe struct {
	pkg        string
	args       []string
	target     string
	executions int // of the target

	binary gotest.Binary
	links  []string // the module's packages in the binary
}

const probeCommand = "fuzz/faults/probe"

func kinds(ctx context.Context, m gotest.Module) ([]kind, error) {
	properties, err := propertyProbes(ctx, m)
	target := func(name string, executions int) *probe {
		return &probe{pkg: "fuzz", target: name, executions: executions}
	}
	command := func(name string) kind { return kind{name, []*probe{{pkg: probeCommand, args: []string{name}}}} }
	return []kind{
		command("traces"), command("replay"), command("porcupine"),
		{"fuzzing", []*probe{
			target("FuzzFrontier", 100), target("FuzzMessage", 5000), target("FuzzCells", 50), target("FuzzTree", 50),
			target("FuzzRecovery", 50), target("FuzzCluster", 100),
		}},
		{"properties", properties},
	}, err
}

// propertyProbes finds the tests under impl/ that use rapid.
func propertyProbes(ctx context.Context, m gotest.Module) (probes []*probe, err error) {
	tests, err := m.Functions(ctx, "Test", "rapid.Check(")
	names := map[string][]string{}
	for _, test := range tests {
		if strings.HasPrefix(test.Package, "impl/") {
			names[test.Package] = append(names[test.Package], test.Name)
		}
	}
	for _, pkg := range slices.Sorted(maps.Keys(names)) {
		probes = append(probes, propertyProbe(pkg, names[pkg]...))
	}
	return probes, err
}

func propertyProbe(pkg string, tests ...string) *probe {
	return &probe{pkg: pkg, args: []string{
		"-test.run=^(" + strings.Join(tests, "|") + ")$", "-test.failfast", "-rapid.shrinktime=0s", "-rapid.nofailfile",
	}}
}

// build compiles the probe's package, unless an earlier probe has.
func (p *probe) build(ctx context.Context, m gotest.Module, overlay, scratch string, earlier []*probe) error {
	if i := slices.IndexFunc(earlier, func(other *probe) bool { return other.pkg == p.pkg }); i >= 0 {
		p.binary, p.links = earlier[i].binary, earlier[i].links
		return nil
	}
	linked, err := m.Go(ctx, "list", "-test", "-deps", "./"+p.pkg)
	if err != nil {
		return err
	}
	p.links = strings.Fields(strings.ReplaceAll(string(linked), m.Path+"/", ""))
	switch {
	case p.pkg == probeCommand:
		p.binary = gotest.Binary{Path: filepath.Join(scratch, "probe"), Dir: m.Dir}
		_, err = m.Go(ctx, "build", overlay, "-o", p.binary.Path, "./"+p.pkg)
	case p.target != "":
		p.binary, err = m.BuildTests(ctx, p.pkg, scratch, overlay, gotest.Instrument)
	default:
		p.binary, err = m.BuildTests(ctx, p.pkg, scratch, overlay)
	}
	return err
}

type verdict int

const (
	missed    verdict = iota
	caught            // a check failed
	crashed           // the code panicked, which any test of it would show
	undecided         // the check hung, or could not be made
)

// outcome is what one kind of check made of one fault.
type outcome struct {
	verdict verdict
	by      string        // the test that failed
	cpu     time.Duration // the CPU time of the probe that gave this outcome
	output  string
}

var (
	failedTest = regexp.MustCompile(`--- FAIL: (\w+)`)
	panicked   = regexp.MustCompile(`(?m)(^|\.go:\d+: )(panic: |fatal error: |\[rapid\] panic after)`)
)

// try runs the check with a fault, or with none if f is the zero fault.
func (k kind) try(ctx context.Context, f fault, timeout time.Duration) (o outcome, err error) {
	for _, p := range k.probes {
		if f.name == "" || slices.Contains(p.links, f.pkg()) {
			o, err = p.try(ctx, f, timeout)
			if err != nil || o.verdict != missed {
				return o, err
			}
		}
	}
	return outcome{}, nil
}

func (p *probe) try(ctx context.Context, f fault, timeout time.Duration) (outcome, error) {
	scratch, err := os.MkdirTemp("", "tidemark-fault-")
	if err != nil {
		return outcome{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	binary := p.binary
	binary.Env = []string{faultVariable + "=" + f.name, "TMPDIR=" + scratch}
	var result gotest.Fuzzed
	if p.target != "" {
		binary.Dir = scratch // where there is no corpus, and a finding may be written
		result, err = binary.Fuzz(limited, gotest.Session{Target: p.target, Executions: p.executions, Workers: 1, Corpus: scratch})
	} else {
		result.Result, err = binary.Run(limited, nil, p.args...)
		result.Failed = result.ExitCode != 0
	}
	o := outcome{cpu: result.CPU, output: result.Output}
	if match := failedTest.FindStringSubmatch(result.Output); match != nil {
		o.by = match[1]
	}
	switch {
	case err != nil || ctx.Err() != nil:
		return o, cmp.Or(ctx.Err(), err)
	case strings.Contains(result.Output, "testing: warning: no "):
		return o, fmt.Errorf("nothing in %s matches %s", p.pkg, cmp.Or(p.target, strings.Join(p.args, " ")))
	case limited.Err() != nil || result.LostWorker():
		o.verdict = undecided
	case result.Failed && panicked.MatchString(result.Output):
		o.verdict = crashed
	case result.Failed && result.ExitCode == 1:
		o.verdict = caught
	case result.Failed:
		o.verdict = undecided
	}
	return o, nil
}
