package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/bench/internal/study"
)

var (
	ctx     = context.Background()
	started = time.Now()
)

// now reads the clock in seconds. It may be the CPU clock, so use it only for work that never blocks.
func (s *settings) now() float64 {
	if !s.cpu {
		return time.Since(started).Seconds()
	}
	return study.CPUTime().Seconds()
}

// time returns the seconds that work takes.
func (s *settings) time(work func()) float64 {
	runtime.GC()
	start := s.now()
	work()
	return s.now() - start
}

// A side measures one contender once.
type side func() (float64, error)

// medians returns each side's median. The sides take turns, so that a change in the machine's
// speed affects all alike.
func (s *settings) medians(sides ...side) ([]float64, error) {
	samples, medians := make([][]float64, len(sides)), make([]float64, len(sides))
	for range s.rounds {
		for i, measure := range sides {
			sample, err := measure()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], sample)
			medians[i] = quantile(samples[i], 0.5)
		}
	}
	return medians, nil
}

func quantile(samples []float64, q float64) float64 {
	slices.Sort(samples)
	return samples[int(q*float64(len(samples)))]
}

func output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, tail(stdout.String()+stderr.String()))
	}
	return stdout.String(), nil
}

func tail(text string) string { return strings.TrimSpace(text[max(len(text)-400, 0):]) }

// must stops the run on an error that can only be a bug.
func must[T any](value T, err error) T {
	mustSucceed(err)
	return value
}

func mustSucceed(err error) {
	if err != nil {
		panic(err)
	}
}
