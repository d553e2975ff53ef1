package study

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/bench/internal/workload"
)

const csvName = "diffcost.csv"

// fault is an error that the study found, as opposed to one in how it was called.
type fault struct{ error }

// Draw writes the figures of some results into a directory.
type Draw func(results []Result, dir string) error

type command struct {
	draw               Draw
	sweep              Sweep
	shapes             []string
	out, redraw, check string
}

// Main runs the study's command line over methods and returns the exit code.
func Main(methods []Method, draw Draw, args []string, stdout, stderr io.Writer) int {
	c := command{draw: draw}
	root := &cobra.Command{
		Use:   "diffcost",
		Short: "Measure what it costs to find and fetch d missing operations of n",
		Long: "Measure what it costs to find and fetch d missing operations of n.\n\n" +
			"Prints benchstat's format, and writes " + csvName + " and SVG figures. Combinations\n" +
			"in which d does not fit in n are left out.",
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE:          func(*cobra.Command, []string) error { return c.run(methods, stdout, stderr) },
	}
	flags := root.Flags()
	flags.IntSliceVar(&c.sweep.Ns, "n", []int{1e3, 1e4, 1e5, 1e6, 1e7}, "operations at the source")
	flags.IntSliceVar(&c.sweep.Ds, "d", []int{1, 10, 100, 1e3, 1e4, 1e5}, "operations missing")
	flags.IntSliceVar(&c.sweep.Fanouts, "fanout", []int{4, 8, 16, 32, 64}, "fan-outs of the tree")
	flags.StringSliceVar(&c.shapes, "shape", []string{"tail", "origin", "scatter"}, "which operations are missing")
	flags.DurationVar(&c.sweep.MinTime, "time", 20*time.Millisecond, "how much CPU time to repeat each measurement for")
	flags.StringVar(&c.out, "out", filepath.Join("bin", "diffcost"), "`directory` for the CSV and the figures")
	flags.StringVar(&c.redraw, "redraw", "", "measure nothing and draw the figures of this `CSV`")
	flags.StringVar(&c.check, "check", "", "fail unless pages, bytes and round trips equal those in this `CSV`")
	root.MarkFlagsMutuallyExclusive("redraw", "check")
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.Execute()
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, "diffcost:", err)
	if errors.As(err, new(fault)) {
		return 1
	}
	return 2
}

func (c *command) run(methods []Method, stdout, stderr io.Writer) error {
	for _, name := range c.shapes {
		shape, err := workload.ParseShape(name)
		if err != nil {
			return err
		}
		c.sweep.Shapes = append(c.sweep.Shapes, shape)
	}
	if err := c.sweep.Validate(); err != nil {
		return err
	}
	// At most one of the two is set. Read it first: the sweep may replace it.
	var earlier []Result
	if path := c.redraw + c.check; path != "" {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		earlier, err = parseCSV(string(text))
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if err := os.MkdirAll(c.out, 0o755); err != nil {
		return err
	}
	if c.redraw != "" {
		return c.drawFigures(earlier)
	}

	results, err := c.measure(methods, stdout)
	if err != nil {
		return err
	}
	if err := c.drawFigures(results); err != nil {
		return err
	}
	fmt.Fprintf(stderr, "wrote %d results and their figures to %s\n", len(results), c.out)
	if c.check == "" {
		return nil
	}
	compared, differences := compareCounts(results, earlier)
	switch {
	case compared == 0:
		return fmt.Errorf("%s has none of the measured cases", c.check)
	case len(differences) > 0:
		return fault{fmt.Errorf("counts differ from %s:\n%s", c.check, strings.Join(differences, "\n"))}
	}
	fmt.Fprintf(stderr, "the %d that %s also has have the same counts\n", compared, c.check)
	return nil
}

func (c *command) drawFigures(results []Result) error {
	if len(results) == 0 {
		return errors.New("there is no result to draw")
	}
	return c.draw(results, c.out)
}

// measure runs the sweep. It writes each row as it comes, so that an interrupted sweep can still be plotted.
func (c *command) measure(methods []Method, stdout io.Writer) (results []Result, err error) {
	file, err := os.Create(filepath.Join(c.out, csvName))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	out := csv.NewWriter(file)
	if err := out.Write(header); err != nil {
		return nil, err
	}
	fmt.Fprintf(stdout, "goos: %s\ngoarch: %s\n", runtime.GOOS, runtime.GOARCH)
	err = c.sweep.Run(methods, func(r Result) error {
		results = append(results, r)
		fmt.Fprintln(stdout, r.benchmarkLine())
		return out.WriteAll([][]string{r.row()})
	})
	return results, err
}
