package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/linearizability"
)

func init() { registerUnder("history", historyCheckCommand) }

func historyCheckCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Check a history of replicated sets, maps, registers and counters",
		Long: `Check reads one JSON object per line, such as

  {"op":"add","replica":"a","key":"k","elements":["x"],"call":1,"return":4}
  {"op":"read","replica":"b","key":"k","elements":[],"call":2,"return":3}
  {"op":"read","replica":"a","key":"k","elements":["x"],"call":5,"return":6,"final":true}
  {"op":"read","replica":"b","key":"k","elements":["x"],"call":7,"return":8,"final":true}

and asks porcupine whether some delivery of the writes explains every read. If the
history also says when each replica applied each write, it may be far longer. A
fault is drawn as an HTML page. docs/histories.md has the format.`,
		Args: cobra.ExactArgs(1),
	}
	picture := cmd.Flags().StringP("output", "o", "", "draw a fault in `FILE` (default: a new temporary file)")
	timeout := cmd.Flags().Duration("timeout", time.Minute, "give up after this long; 0 never does")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *timeout < 0 {
			return errors.New("--timeout must not be negative")
		}
		ctx, cancel := cli.WithTimeout(cmd.Context(), *timeout)
		defer cancel()
		return a.checkHistory(ctx, args[0], *picture)
	}
	return cmd
}

type historyReport struct {
	linearizability.Report
	Picture string  `json:"picture,omitempty"`
	Seconds float64 `json:"seconds"`
}

func (a *app) checkHistory(ctx context.Context, path, picture string) (err error) {
	started := time.Now()
	history, err := readHistory(path, picture)
	if err != nil {
		return err
	}
	var report historyReport
	report.Report, err = linearizability.Check(ctx, history)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	report.Seconds = cli.Seconds(time.Since(started))
	a.Printf("%s: %s operations on %d replicas, %s overlapping (checks: %s)\n",
		report.Verdict, cli.Count(report.Operations), report.Replicas, cli.Count(report.Overlapping), strings.Join(report.Checks, ", "))
	for _, fault := range report.Faults {
		a.Printf("%s\n", fault)
	}
	switch report.Verdict {
	case linearizability.Violated:
		report.Picture, err = drawFault(ctx, report.Faults[0], picture)
		if err == nil {
			a.Printf("picture: %s\n", report.Picture)
		}
		err = errors.Join(cli.ErrFault, err)
	case linearizability.Incomplete:
		err = fmt.Errorf("%w: the search ran out of time or memory", cli.ErrIncomplete)
	case linearizability.OK:
		if report.Overlapping == 0 {
			a.Printf("No calls overlapped at a replica, so this says nothing of races within one.\n")
		}
	}
	return errors.Join(err, a.Emit(report))
}

func readHistory(path, picture string) (linearizability.History, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	if input, err := file.Stat(); err != nil {
		return nil, err
	} else if output, err := os.Stat(picture); err == nil && os.SameFile(input, output) {
		return nil, errors.New("--output would overwrite the history")
	}
	history, err := linearizability.Parse(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return history, nil
}

func drawFault(ctx context.Context, fault *linearizability.Fault, path string) (string, error) {
	if path == "" {
		file, err := os.CreateTemp("", "tidemark-history-*.html")
		if err == nil {
			path = file.Name()
			err = file.Close()
		}
		if err != nil {
			return "", err
		}
	}
	if err := fault.Draw(ctx, path); err != nil {
		return "", err
	}
	return path, nil
}
