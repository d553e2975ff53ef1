package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/check/trace"
	"github.com/tidemark-project/tidemark/check/view"
)

type traceView struct {
	*App
	output, shard   string
	mermaid         bool
	library, silent []string
}

func (a *App) traceViewCommand() *cobra.Command {
	v := &traceView{App: a}
	cmd := &cobra.Command{
		Use:   "view FILE... -o FILE.html",
		Short: "Draw a trace or a counterexample",
		Long: `View writes one HTML page that steps through a run, with the failing step
explained. It takes the traces of one run, or what "check MODEL --json" prints.
The exit status is 0 once the run is drawn, whether or not it has a fault.`,
		Example: `  tidemark trace view a.ndjson b.ndjson -o run.html
  tidemark check without-hold --json > hold.json
  tidemark trace view hold.json -o hold.html
  tidemark trace view hold.json --mermaid`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error { return v.run(cmd.Context(), paths) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&v.output, "output", "o", "", "write to `FILE`: a Mermaid diagram if it ends in .mmd, or else a page")
	flags.BoolVar(&v.mermaid, "mermaid", false, "write a Mermaid sequence diagram, to standard output unless -o is given")
	flags.StringVar(&v.shard, "shard", "", "draw only the shard with this `NAME`")
	flags.StringArrayVar(&v.library, "library", nil, "also look for modules in `DIR`")
	flags.StringSliceVar(&v.silent, "silent", nil, "let this `ACTION` happen without a line")
	return cmd
}

// viewReport is the --json form of a drawing.
type viewReport struct {
	Output  string `json:"output,omitempty"`
	Mermaid string `json:"mermaid,omitempty"`
	Verdict string `json:"verdict"`
}

func (v *traceView) run(ctx context.Context, paths []string) error {
	if err := v.checkOutput(paths); err != nil {
		return err
	}
	run, err := v.read(ctx, paths)
	if err == nil && v.shard != "" {
		run, err = run.Only(v.shard)
	}
	if err != nil {
		return err
	}
	drawn, err := v.draw(run)
	if err != nil {
		return err
	}
	if v.output == "" {
		v.Printf("%s", drawn)
		return v.Emit(viewReport{Mermaid: string(drawn), Verdict: run.Verdict()})
	}
	// Only its owner may read the drawing, since it holds users' data, as the trace does.
	if err := os.WriteFile(v.output, drawn, 0o600); err != nil {
		return err
	}
	v.Printf("wrote %s: %s\n", v.output, run.Verdict())
	return v.Emit(viewReport{Output: v.output, Verdict: run.Verdict()})
}

func (v *traceView) checkOutput(inputs []string) error {
	if v.output == "" && !v.mermaid {
		return errors.New("give -o FILE.html, or --mermaid")
	}
	output, _ := os.Stat(v.output)
	for _, path := range inputs {
		if input, err := os.Stat(path); err == nil && os.SameFile(input, output) {
			return fmt.Errorf("-o would overwrite the input %s", path)
		}
	}
	return nil
}

func (v *traceView) draw(run *view.Drawing) ([]byte, error) {
	if v.mermaid || filepath.Ext(v.output) == ".mmd" {
		text, err := run.Mermaid()
		return []byte(text), err
	}
	var page bytes.Buffer
	err := run.WriteHTML(&page)
	return page.Bytes(), err
}

func (v *traceView) read(ctx context.Context, paths []string) (*view.Drawing, error) {
	if filepath.Ext(paths[0]) == ".tla" {
		return nil, fmt.Errorf(`%s is a specification, not a run; give what "check --json" prints for it`, paths[0])
	}
	// The first file says what is to be drawn. It is opened once, since it may be a pipe.
	first, err := os.Open(paths[0])
	if err != nil {
		return nil, err
	}
	defer func() { _ = first.Close() }()
	start, err := io.ReadAll(io.LimitReader(first, trace.MaxLineBytes))
	if err != nil {
		return nil, err
	}
	report, more := modelReportIn(start)
	switch {
	case report == nil:
		files, err := v.readTraces(paths, func(path string) (trace.File, error) {
			if path == paths[0] {
				return trace.Read(path, io.MultiReader(bytes.NewReader(start), first))
			}
			return trace.ReadFile(path)
		})
		if err != nil {
			return nil, err
		}
		checker, err := v.traceChecker(v.library)
		if err != nil {
			return nil, err
		}
		return view.Trace(ctx, (*check.TraceChecker)(checker), check.TraceOptions{Silent: v.silent}, files, v.Protocols...)
	case more || len(paths) > 1:
		return nil, fmt.Errorf("%s: a counterexample is drawn alone, so give the result of one model and no other file", paths[0])
	}
	run, err := view.Saved(report, v.Protocols...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", paths[0], err)
	}
	return run, nil
}

var startsAsReport = regexp.MustCompile(`^\s*\{\s*"model"\s*:`)

// modelReportIn returns nil unless the text starts with a result of check.
// Any other file is read as a trace, whose reader says what is wrong with it.
func modelReportIn(text []byte) (report json.RawMessage, more bool) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	decoder := json.NewDecoder(bytes.NewReader(text))
	var named struct{ Model string }
	if decoder.Decode(&report) != nil || json.Unmarshal(report, &named) != nil || named.Model == "" {
		if startsAsReport.Match(text) {
			return text, false // it is damaged, and the error should not speak of traces
		}
		return nil, false
	}
	return report, decoder.More()
}
