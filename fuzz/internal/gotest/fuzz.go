package gotest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Instrument is the build flag that lets a test binary fuzz by coverage.
const Instrument = "-fuzz=."

// Session is one stretch of fuzzing.
type Session struct {
	Target     string
	Time       time.Duration
	Executions int // if positive, the limit instead of Time
	// Minimize is how many executions may go into shortening an input. The engine's
	// default, a minute, leaves no time to fuzz, and a time limit kills the worker.
	Minimize int
	Workers  int
	Corpus   string // the directory of the package's generated corpus
	Progress func(executions int)
}

// Fuzzed is what a session showed.
type Fuzzed struct {
	Result
	Executions int
	Failed     bool
	// Input names the failing input among the target's subtests, if it is known.
	// IsNew says that the session has just written it to testdata.
	Input string
	IsNew bool
	Crash string // the crash output of workers that crashed; see BuildFuzzer

	slowWorker bool
}

var (
	executionsLine = regexp.MustCompile(`execs: (\d+)`)
	newInputLine   = regexp.MustCompile(`Failing input written to \S*/(\w+)`)
	seedLine       = regexp.MustCompile(`failure while testing seed corpus entry: \w+/(\S+)`)
	workerLost     = regexp.MustCompile(`fuzzing process hung or terminated|communicating with fuzzing process`)
	// The engine sometimes reports its own time limit as a failure.
	onlyTimeIsUp = regexp.MustCompile(`--- FAIL: \w+ \S+\s+context deadline exceeded\s+FAIL`)
)

// Fuzz fuzzes one target until the time is up, an input fails or ctx ends.
func (b Binary) Fuzz(ctx context.Context, s Session) (f Fuzzed, err error) {
	statistics := func(line string) bool {
		if match := executionsLine.FindStringSubmatch(line); match != nil {
			f.Executions, _ = strconv.Atoi(match[1])
			if s.Progress != nil {
				s.Progress(f.Executions)
			}
		}
		return strings.HasPrefix(line, "fuzz: ")
	}
	limit, minimize := s.Time.String(), "0s"
	if s.Executions > 0 {
		limit = fmt.Sprint(s.Executions, "x")
	}
	if s.Minimize > 0 {
		minimize = fmt.Sprint(s.Minimize, "x")
	}
	crashes, err := os.MkdirTemp("", "tidemark-crashes-")
	if err != nil {
		return f, err
	}
	defer func() { _ = os.RemoveAll(crashes) }()
	b.Env = append(slices.Clip(b.Env), crashVariable+"="+crashes)
	f.Result, err = b.Run(ctx, statistics, "-test.run=^$", "-test.fuzz=^"+s.Target+"$", "-test.fuzzcachedir="+s.Corpus,
		"-test.fuzztime="+limit, "-test.fuzzminimizetime="+minimize, fmt.Sprint("-test.parallel=", s.Workers))
	if match := newInputLine.FindStringSubmatch(f.Output); match != nil {
		f.Input, f.IsNew = match[1], true
	} else if match := seedLine.FindStringSubmatch(f.Output); match != nil {
		f.Input = match[1]
	}
	f.Failed = f.Input != "" || (f.ExitCode != 0 && ctx.Err() == nil && !onlyTimeIsUp.MatchString(f.Output))
	err = errors.Join(err, f.readCrashes(crashes))
	// The engine overlooks a worker that crashes just as the session ends.
	f.Failed = f.Failed || (f.Crash != "" && ctx.Err() == nil)
	return f, err
}
