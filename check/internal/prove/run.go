package prove

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// DefaultStretch gives Z3 30 seconds for an obligation, and then Zenon 60.
const DefaultStretch = 6

// Options say how to run jobs.
type Options struct {
	Workers int // the cores to use; 0 means all
	Stretch int // multiplies the back ends' timeouts
	// OnProgress is called from several goroutines, as obligations are proved.
	OnProgress func(job *Job, proved, total int)
}

// Verdict says whether every obligation was proved.
type Verdict string

// The verdicts.
const (
	Proved   Verdict = "proved"
	Unproved Verdict = "unproved"
)

// Failure is an obligation that no back end proved.
type Failure struct {
	Lemma string `json:"lemma"`
	Line  int    `json:"line"`
}

// Result is what came of a job.
type Result struct {
	*Job
	Obligations int
	Failures    []Failure
	// Problems say why the run decides nothing, if so.
	Problems []string
	Elapsed  time.Duration
}

// Verdict is Proved only if a whole run left nothing unproved.
func (r Result) Verdict() Verdict {
	if r.Problems == nil && r.Failures == nil {
		return Proved
	}
	return Unproved
}

// AsExpected reports whether a module was proved, or a control's lemma was not.
func (r Result) AsExpected() bool { return r.Problems == nil && r.Verdict() == r.Expected() }

// Expected is the verdict that the job should get.
func (j *Job) Expected() Verdict {
	if j.Off != "" {
		return Unproved
	}
	return Proved
}

// Run does the jobs and reports each as it ends, one at a time. The front end of
// tlapm uses one core, so jobs run side by side, the longest first.
func (t *Tool) Run(ctx context.Context, jobs []*Job, opts Options, report func(Result) error) error {
	workers := cmp.Or(opts.Workers, runtime.GOMAXPROCS(0))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	var reporting sync.Mutex
	for _, job := range slices.SortedStableFunc(slices.Values(jobs), func(a, b *Job) int { return cmp.Compare(b.cost(), a.cost()) }) {
		group.Go(func() error {
			start := time.Now()
			result, err := t.do(ctx, job, max(1, workers/len(jobs)), opts)
			if err != nil {
				return err
			}
			result.Elapsed = time.Since(start)
			reporting.Lock()
			defer reporting.Unlock()
			return report(result)
		})
	}
	return group.Wait()
}

func (t *Tool) do(ctx context.Context, job *Job, threads int, opts Options) (Result, error) {
	if job.Trusted != nil {
		return Result{Job: job, Problems: job.Trusted}, nil
	}
	try := func(off string) (Result, error) {
		out := &output{obligations: map[string]obligation{}, onProgress: func(proved, total int) { opts.OnProgress(job, proved, total) }}
		err := t.run(ctx, attempt{
			module: job.Module, files: job.files(off), from: job.Lemma.Pos.Line, to: job.Lemma.LastLine,
			threads: threads, stretch: opts.Stretch,
		}, out)
		return job.result(out), err
	}
	result, err := try("")
	switch {
	case err != nil || job.Off == "":
		return result, err
	case result.Verdict() != Proved: // then a failure with the guard off would show nothing
		result.Problems = append(result.Problems, job.Lemma.Name+" is not proved even with the guard on")
		return result, nil
	}
	return try(job.Off)
}

func (j *Job) result(out *output) Result {
	result := Result{Job: j, Obligations: len(out.obligations)}
	for _, line := range out.failedLines() {
		result.Failures = append(result.Failures, Failure{j.lemmaAt(line), line})
	}
	if problem := out.problem(); problem != "" {
		result.Problems = []string{problem}
	}
	return result
}
