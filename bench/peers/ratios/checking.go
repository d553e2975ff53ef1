package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/convergence/sim"
	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/internal/testcluster"
	"github.com/tidemark-project/tidemark/tla"
)

const (
	// minTLCTime keeps the JVM's start and warm-up from deciding the ratio.
	minTLCTime = 30 * time.Second
	workers    = "2"
)

// defaultModels go from smaller to larger, so that a fast machine can move on to one that takes minTLCTime.
const defaultModels = "synchro-large-restart,watermark-door"

// jarVariable must be set, so that a measurement never downloads TLC.
const jarVariable = "TLA2TOOLS_JAR"

func requireTLC() error {
	if os.Getenv(jarVariable) == "" {
		return fmt.Errorf("%s does not name TLC's jar", jarVariable)
	}
	if _, err := os.Stat(os.Getenv(jarVariable)); err != nil {
		return err
	}
	_, err := exec.LookPath("java")
	return err
}

type search struct {
	Verdict  string
	Distinct int
	elapsed  time.Duration
	peak     uint64 // resident bytes of the largest process
}

func runSearch(binary, arguments string, engine check.Engine) (found search, err error) {
	cmd := exec.Command(binary, append([]string{"check", "--json", "--workers", workers, "--engine", string(engine)}, strings.Fields(arguments)...)...)
	start := time.Now()
	text, err := output(cmd)
	if err != nil {
		return found, err
	}
	found.elapsed, found.peak = time.Since(start), uint64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		found.peak <<= 10
	}
	return found, json.Unmarshal([]byte(text), &found)
}

func measureChecker(s *settings) ([]row, error) {
	if err := requireTLC(); err != nil {
		return nil, err
	}
	binary, err := testcluster.Build(ctx, s.dir)
	if err != nil {
		return nil, err
	}
	for name := range strings.SplitSeq(s.models, ",") {
		ours, err := runSearch(binary, name, check.Embedded)
		if err != nil {
			return nil, err
		}
		peer, err := runSearch(binary, name, check.TLC)
		switch {
		case err != nil:
			return nil, err
		case ours.Verdict != "ok" || peer.Verdict != "ok" || ours.Distinct != peer.Distinct:
			return nil, fmt.Errorf("both must explore all of %s; ours: %s after %d states, TLC: %s after %d",
				name, ours.Verdict, ours.Distinct, peer.Verdict, peer.Distinct)
		case peer.elapsed >= minTLCTime:
			return checkerRows(name, ours, peer), nil
		}
		fmt.Fprintf(os.Stderr, "%s took TLC only %s, and us %s: ", name, duration(peer.elapsed.Seconds()), duration(ours.elapsed.Seconds()))
	}
	return nil, fmt.Errorf("none of the -models takes TLC %s", minTLCTime)
}

func checkerRows(name string, ours, peer search) []row {
	return []row{
		row{
			work: fmt.Sprintf("Checking `%s`, %s states, %s workers", name, count(ours.Distinct), workers),
			ours: duration(ours.elapsed.Seconds()), peer: "TLC " + duration(peer.elapsed.Seconds()), ratio: float64(peer.elapsed) / float64(ours.elapsed),
		}.atLeast(3),
		row{
			work: "Its peak memory",
			ours: humanize.IBytes(ours.peak), peer: "TLC " + humanize.IBytes(peer.peak), ratio: float64(peer.peak) / float64(ours.peak),
		}.atLeast(1),
	}
}

// simulate runs seeds from 0 upwards, and returns the traces whose header keep accepts, until they
// hold at least want steps.
func simulate(want int, keep func(trace.Header) bool) (runs [][]trace.File, events float64, err error) {
	for seed := uint64(0); events < float64(want); seed++ {
		result, err := sim.Run(sim.FromSeed(seed))
		if err != nil {
			return nil, 0, err
		}
		if segment := result.Trace.Segments[0]; keep(segment.Header) {
			runs, events = append(runs, []trace.File{result.Trace}), events+float64(len(segment.Steps))
		}
	}
	return runs, events, nil
}

var checker = check.NewTraceChecker(tla.Files)

func accept(options check.TraceOptions, runs ...[]trace.File) error {
	_, err := checker.CheckAll(ctx, options, runs)
	return err
}

// onOneCore times work with GOMAXPROCS at 1, so that the garbage collector shares its core.
func (s *settings) onOneCore(work func() error) side {
	return func() (seconds float64, err error) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		seconds = s.time(func() { err = work() })
		return seconds, err
	}
}

func measureTraces(s *settings) ([]row, error) {
	runs, events, err := simulate(40_000, func(trace.Header) bool { return true })
	if err != nil {
		return nil, err
	}
	texts := make([]bytes.Buffer, len(runs))
	for i, run := range runs {
		mustSucceed(trace.Write(&texts[i], run[0]))
	}
	seconds, err := s.medians(s.onOneCore(func() (err error) {
		for i := range texts {
			err = errors.Join(err, accept(check.TraceOptions{}, []trace.File{must(trace.Read("run", bytes.NewReader(texts[i].Bytes())))}))
		}
		return err
	}))
	if err != nil {
		return nil, err
	}
	const target = 20_000
	rate := events / seconds[0]
	return []row{{
		work: "Reading and checking traces, events on one core", ours: perSecond(rate), target: perSecond(target), verdict: metIf(rate >= target),
	}}, nil
}

// measureTracesOnTLC times the check of traces on TLC, from its first step to its last. The traces
// all have the same constants, so that TLC starts only once.
func measureTracesOnTLC(s *settings) ([]row, error) {
	if err := requireTLC(); err != nil {
		return nil, err
	}
	var first *trace.Header
	runs, events, err := simulate(10_000, func(h trace.Header) bool {
		if first == nil {
			first = &h
		}
		return reflect.DeepEqual(h, *first)
	})
	if err != nil {
		return nil, err
	}
	ours, err := s.medians(s.onOneCore(func() error { return accept(check.TraceOptions{}, runs...) }))
	if err != nil {
		return nil, err
	}
	var begin, end time.Time
	err = accept(check.TraceOptions{Engine: check.TLC, Progress: func(int) {
		end = time.Now()
		if begin.IsZero() {
			begin = end
		}
	}}, runs...)
	if err != nil {
		return nil, err
	}
	peer := end.Sub(begin).Seconds()
	return []row{row{
		work: "Checking parsed traces, events on one core",
		ours: perSecond(events / ours[0]), peer: "TLC " + perSecond(events/peer), ratio: peer / ours[0],
	}.atLeast(10)}, nil
}

var executions = regexp.MustCompile(`([\d.]+) executions/cpu-s\s+([\d.]+) steps/op`)

func measureFuzzing(s *settings) ([]row, error) {
	text, err := testcluster.Go(ctx, "test", "./fuzz", "-run=^$", "-bench=^BenchmarkCluster$/^short$", "-cpu=1", "-benchtime="+s.span.String())
	if err != nil {
		return nil, err
	}
	found := executions.FindStringSubmatch(text)
	if found == nil {
		return nil, fmt.Errorf("BenchmarkCluster gave no rate: %s", tail(text))
	}
	const target = 100
	rate, steps := must(strconv.ParseFloat(found[1], 64)), must(strconv.ParseFloat(found[2], 64))
	return []row{{
		work: fmt.Sprintf("Cluster fuzzing, checked runs of %.0f steps, by CPU time", steps),
		ours: perSecond(rate), target: perSecond(target), verdict: metIf(rate >= target),
	}}, nil
}
