// Ratios measures Tidemark beside its peers, in one run, and prints the table of
// docs/benchmarks.md. It exits with 1 if a target is missed, 2 on bad usage, and
// otherwise 3 if a row could not be measured.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"time"
)

// A group is rows that are measured together.
type group struct {
	name string
	// work and target describe the group if it cannot be measured.
	work, target string
	measure      func(*settings) ([]row, error)
}

// groups run in this order. The model checkers come first, while this process is still small: a
// child process's peak memory includes its parent's at the time of the fork.
var groups = []group{
	{"checker", "Model checking", "3x TLC, in no more memory", measureChecker},
	{"walks", "Random walks", "30,000 steps/s, and 10x TLC", measureWalks},
	{"traces", "Trace checking", "20,000 events/s", measureTraces},
	{"traces-tlc", "Trace checking, beside TLC", "10x TLC", measureTracesOnTLC},
	{"fuzz", "Cluster fuzzing", "100 runs/s", measureFuzzing},
	{"diff", "Diff", "2x Dolt", measureDiffs},
	{"insert", "Build and insert", "2x Dolt and Bluesky", measureInserts},
	{"catch-up", "Catching up", "1 round trip", measureCatchUp},
	{"durable", "Durable writes", "0.7x the disk, and 2x bbolt", measureDurable},
	{"memory", "Writes in memory", "200,000/s", measureMemory},
	{"cluster", "Three nodes", "2x etcd", measureCluster},
	{"visibility", "Visibility on a peer", "99% within 20 ms", measureVisibility},
}

type settings struct {
	n, rounds int
	span      time.Duration
	models    string
	dir       string // scratch
	cpu       bool
	profile   string
}

// minEntries is the smallest tree in which one origin has enough operations for the largest diff measured.
const minEntries = 50_000

func main() {
	var s settings
	chosen, err := s.parse()
	if err == nil && s.profile != "" {
		err = startProfile(s.profile)
	}
	if err == nil {
		s.dir, err = os.MkdirTemp(s.dir, "tidemark-ratios-")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "ratios:", err)
		os.Exit(2)
	}
	code := s.printTable(os.Stdout, chosen)
	pprof.StopCPUProfile()
	_ = os.RemoveAll(s.dir) // only scratch would be left
	os.Exit(code)
}

func startProfile(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return pprof.StartCPUProfile(file)
}

func (s *settings) parse() (chosen []group, err error) {
	var all []string
	for _, g := range groups {
		all = append(all, g.name)
	}
	rows := flag.String("rows", strings.Join(all, ","), "the `groups` of rows to measure")
	flag.IntVar(&s.n, "n", 1_000_000, "entries in a tree")
	flag.IntVar(&s.rounds, "rounds", 3, "take the median of this many rounds, in which the sides take turns")
	flag.DurationVar(&s.span, "time", 3*time.Second, "how long one round of writes lasts")
	flag.StringVar(&s.models, "models", defaultModels, "check the first of these `models` that takes TLC 30 s; each may have flags for tidemark check")
	flag.StringVar(&s.dir, "dir", "", "write to the disk under this `directory` (default the temporary one)")
	flag.BoolVar(&s.cpu, "cpu", false, "on a busy machine: time trees, our trace checks and writes in memory by CPU time")
	flag.StringVar(&s.profile, "profile", "", "write a CPU profile of this process to `file`")
	flag.Parse()

	wanted := strings.Split(*rows, ",")
	for _, name := range wanted {
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("-rows: there is no %q among %s", name, strings.Join(all, ","))
		}
	}
	switch {
	case flag.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q", flag.Arg(0))
	case s.n < minEntries || s.n > 20_000_000:
		return nil, fmt.Errorf("-n must be from %d to 20000000", minEntries)
	case s.rounds < 1 || s.span <= 0:
		return nil, errors.New("-rounds and -time must be positive")
	}
	return slices.DeleteFunc(slices.Clone(groups), func(g group) bool { return !slices.Contains(wanted, g.name) }), nil
}

// printTable measures the groups, and only then prints the table, so that progress on stderr does
// not break it up.
func (s *settings) printTable(out io.Writer, chosen []group) (exitCode int) {
	var all []row
	for _, g := range chosen {
		start := time.Now()
		fmt.Fprintf(os.Stderr, "%s: ", g.name)
		rows, err := g.measure(s)
		if err != nil {
			rows = append(rows, row{work: g.work, ours: err.Error(), target: g.target, verdict: notMeasured})
			fmt.Fprintf(os.Stderr, "%s: %v: ", notMeasured, err)
		}
		all = append(all, rows...)
		debug.FreeOSMemory()
		fmt.Fprintln(os.Stderr, time.Since(start).Round(time.Second))
	}
	verdicts := map[verdict]int{}
	fmt.Fprintln(out, "| Work | Tidemark | Peer | Ratio | Target | Met |\n|---|---|---|---|---|---|")
	for _, r := range all {
		fmt.Fprintln(out, r)
		verdicts[r.verdict]++
	}
	fmt.Fprintf(out, "\nTargets: %d met, %d missed, %d not measured. %s, %s/%s, %d cores. Flags: %s.\n",
		verdicts[met], verdicts[missed], verdicts[notMeasured], runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), flagsGiven())
	switch {
	case verdicts[missed] > 0:
		return 1
	case verdicts[notMeasured] > 0:
		return 3
	}
	return 0
}

func flagsGiven() string {
	if len(os.Args) == 1 {
		return "none"
	}
	return "`" + strings.Join(os.Args[1:], " ") + "`"
}
