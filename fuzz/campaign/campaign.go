package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/fuzz/internal/gotest"
	"github.com/tidemark-project/tidemark/fuzz/internal/reach"
)

const (
	// clusterShares is how many shares of time a whole-cluster target gets. Others get one.
	clusterShares = 6
	// longestShare limits one turn of a target. A long campaign then goes in rounds, so that every
	// target has had a turn if it is interrupted.
	longestShare = 5 * time.Minute
	// maxFailures is the number of failures after which a target is retired, since they most likely
	// share one cause.
	maxFailures = 3
)

type campaign struct {
	module  gotest.Module
	targets []*target
	time    time.Duration
	workers int
	corpus  string

	stdout, stderr io.Writer
	shownAt        time.Time
}

type target struct {
	gotest.Function
	binary     gotest.Binary
	executions int
	wall, cpu  time.Duration
	failures   int
	findings   []finding // the distinct ones
	stalls     int
	retired    bool // it gets no more time
	reached    reach.Actions
}

func (t *target) isCluster() bool { return strings.Contains(t.Name, "Cluster") }

// minimize returns how many executions may go into shortening a failing input. Whole-cluster targets
// get none: they are slow to run, and their failures shrink better as scripts.
func (t *target) minimize() (executions int) {
	if t.isCluster() {
		return 0
	}
	return 50
}

func (t *target) shares() int {
	switch {
	case t.retired:
		return 0
	case t.isCluster():
		return clusterShares
	}
	return 1
}

func sharesOf(targets []*target) (sum int) {
	for _, t := range targets {
		sum += t.shares()
	}
	return sum
}

func (c *campaign) run(ctx context.Context) (err error) {
	scratch, err := os.MkdirTemp("", "tidemark-fuzz-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.restoreFindings(), os.RemoveAll(scratch)) }()
	if err := c.build(ctx, scratch); err != nil {
		return err
	}
	end := time.Now().Add(c.time)
	for rounds := int((c.time-1)/(longestShare*time.Duration(sharesOf(c.targets)))) + 1; rounds > 0; rounds-- {
		for i, t := range c.targets {
			if t.retired {
				continue
			}
			// Shares come out of the time that is left, so a retired target's time goes to the others.
			ahead := sharesOf(c.targets[i:]) + (rounds-1)*sharesOf(c.targets)
			share := time.Until(end) / time.Duration(ahead) * time.Duration(t.shares())
			if err := c.fuzz(ctx, t, share, end); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *campaign) build(ctx context.Context, scratch string) error {
	built := map[string]gotest.Binary{}
	for _, t := range c.targets {
		if _, done := built[t.Package]; !done {
			fmt.Fprintln(c.stderr, "building", t.Package)
			binary, err := c.module.BuildFuzzer(ctx, t.Package, scratch)
			if err != nil {
				return err
			}
			built[t.Package] = binary
		}
		t.binary = built[t.Package]
		t.binary.Env = []string{reach.Variable + "=" + t.reachFile()}
	}
	return nil
}

func (t *target) reachFile() string { return t.binary.Path + "." + t.Name }

// fuzz runs a target for its share of the time, and starts a new session after each finding.
func (c *campaign) fuzz(ctx context.Context, t *target, share time.Duration, end time.Time) error {
	const shortest = 200 * time.Millisecond // with no time limit the engine would never stop
	for left := max(share, shortest); left >= shortest && !t.retired; {
		c.shownAt = time.Time{}
		session, err := t.binary.Fuzz(ctx, gotest.Session{
			Target: t.Name, Time: left, Minimize: t.minimize(), Workers: c.workers, Corpus: filepath.Join(c.corpus, t.Package),
			Progress: func(executions int) { c.showProgress(t, executions, end) },
		})
		if err != nil {
			return err
		}
		t.executions += session.Executions
		t.wall += session.Wall
		t.cpu += session.CPU
		t.reached, err = reach.Read(t.reachFile())
		if err != nil || !session.Failed {
			return errors.Join(err, ctx.Err())
		}
		if err := c.investigate(ctx, t, session); err != nil {
			return err
		}
		left -= session.Wall
	}
	return ctx.Err()
}
