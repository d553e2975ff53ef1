package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/internal/model"
	"github.com/tidemark-project/tidemark/internal/tla/search"
	"github.com/tidemark-project/tidemark/internal/tlc"
)

func init() { register(checkCommand) }

type modelCheck struct {
	*app
	options      model.Options
	tier         catalogue.Tier
	config       string
	library      []string
	constants    []string
	off          []string
	timeout      time.Duration
	list, record bool
	simulate     bool
	walks        search.Walks
	serve        string
	minWorkers   int
	itf          string
}

func checkCommand(a *app) *cobra.Command {
	c := &modelCheck{app: a}
	cmd := &cobra.Command{
		Use:   "check [MODEL... | FILE.tla]",
		Short: "Model-check the specifications, or your own",
		Long: `Check explores every state of a model, within its bounds. With --simulate it
takes random walks instead, which sample a model of any size.

With no argument it checks a whole tier. The manifest says what each named model
should find, and expects some to fail. Your own file, or a model that --const,
--off or --config has changed, must violate nothing.`,
		Example: `  tidemark check --list
  tidemark check overtaken-add --off hold
  tidemark check crashes --const MaxWrites=3 --timeout 10m
  tidemark check Queue.tla --config Small.cfg --engine tlc
  tidemark check Queue.tla --simulate --walks 5000 --coverage`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	engineFlag(cmd, &c.options.Engine)
	flags.Var(oneOf(&c.tier, catalogue.Quick, catalogue.Full, catalogue.Free), "tier",
		"the models to check when none is named (default quick, or free with --simulate)")
	flags.IntVar(&c.options.Workers, "workers", 0, "search on `N` cores (default all)")
	flags.StringVar(&c.config, "config", "", "use the configuration in `FILE.cfg`")
	flags.StringArrayVar(&c.library, "library", nil, "also look for modules in `DIR`")
	flags.StringArrayVar(&c.constants, "const", nil, "change a bound: `NAME=VALUE`, with the value in TLA+")
	flags.StringSliceVar(&c.off, "off", nil, "switch off a `GUARD`")
	flags.DurationVar(&c.timeout, "timeout", 0, "give up on a model after this long, such as 90s")
	flags.BoolVar(&c.list, "list", false, "list the models")
	flags.BoolVar(&c.record, "record", false, "run TLC and write its result to the manifest")
	flags.BoolVar(&c.simulate, "simulate", false, "take random walks, in place of a search")
	flags.Uint64Var(&c.walks.Seed, "seed", 1, "the seed `N` of the walks")
	flags.IntVar(&c.walks.Count, "walks", search.DefaultWalks, "take `N` walks")
	flags.IntVar(&c.walks.Depth, "depth", search.DefaultDepth, "end a walk after `N` steps")
	flags.BoolVar(&c.options.Coverage, "coverage", false, "show how often each action fired, and which never did")
	flags.StringVar(&c.itf, "itf", "", "write the counterexample to `FILE`, in the Informal Trace Format")
	flags.StringVar(&c.serve, "serve", "", "with --engine tlc, leave the search to workers that join at `HOST:PORT`")
	flags.IntVar(&c.minWorkers, "min-workers", 1, "with --serve, start once `N` workers have joined")
	for _, other := range []string{"config", "const", "off", "list", "simulate"} {
		cmd.MarkFlagsMutuallyExclusive("record", other)
	}
	for _, other := range []string{"simulate", "coverage"} {
		cmd.MarkFlagsMutuallyExclusive("serve", other)
	}
	return cmd
}

const maxWorkers = 1024

func requireWorkers(workers int) error {
	if workers < 0 || workers > maxWorkers {
		return fmt.Errorf("--workers must be from 1 to %d", maxWorkers)
	}
	return nil
}

// readFlags refuses flags that do not fit together, and fills in the options.
func (c *modelCheck) readFlags(cmd *cobra.Command, args []string) error {
	if err := cmp.Or(requireWorkers(c.options.Workers), c.readCatalogueFlags(cmd, args)); err != nil {
		return err
	}
	given := cmd.Flags().Changed
	switch {
	case c.timeout < 0:
		return errors.New("--timeout must not be negative")
	case len(args) != 1 && slices.ContainsFunc([]string{"config", "itf", "serve"}, given):
		return errors.New("--config, --itf and --serve need exactly one model or FILE.tla")
	case !c.simulate && slices.ContainsFunc([]string{"seed", "walks", "depth"}, given):
		return errors.New("--seed, --walks and --depth need --simulate")
	case min(c.walks.Count, c.walks.Depth, c.minWorkers) < 1:
		return errors.New("--walks, --depth and --min-workers must be positive")
	case given("min-workers") && !given("serve"):
		return errors.New("--min-workers needs --serve")
	case given("serve") && c.options.Engine != model.TLC:
		return errors.New("--serve needs --engine tlc")
	}
	if c.simulate {
		c.options.Walks = &c.walks
	}
	if given("serve") {
		address, err := tlc.ResolveAddress(c.serve)
		if err != nil {
			return fmt.Errorf("--serve: %w", err)
		}
		c.options.Server = &tlc.Server{Address: address, MinWorkers: c.minWorkers, Log: c.logEvent}
	}
	return nil
}

func (c *modelCheck) run(cmd *cobra.Command, args []string) error {
	if err := c.readFlags(cmd, args); err != nil {
		return err
	}
	models, err := c.open(args)
	if err != nil {
		return err
	}
	if c.list {
		return c.listModels(models)
	}
	var failed, incomplete int
	for _, m := range models {
		switch err := c.check(cmd.Context(), m, len(args) > 0); {
		case errors.Is(err, errFault):
			failed++
		case errors.Is(err, errIncomplete):
			incomplete++
		case err != nil:
			return err
		}
		if cmd.Context().Err() != nil {
			return verdictOf(failed, 1)
		}
	}
	if len(models) > 1 {
		c.printf("%d models: %d held, %d failed, %d incomplete\n", len(models), len(models)-failed-incomplete, failed, incomplete)
	}
	return verdictOf(failed, incomplete)
}

// verdictOf lets a fault that was found outrank a search that was cut short.
func verdictOf(failed, incomplete int) error {
	switch {
	case failed > 0:
		return errFault
	case incomplete > 0:
		return errIncomplete
	}
	return nil
}

func (c *modelCheck) open(args []string) (models []subject, err error) {
	changes := model.Changes{Constants: map[string]string{}, Off: c.off}
	for _, setting := range c.constants {
		name, value, ok := strings.Cut(setting, "=")
		if !ok {
			return nil, fmt.Errorf("--const %s: write NAME=VALUE", setting)
		}
		changes.Constants[strings.TrimSpace(name)] = value
	}
	if len(args) == 0 {
		models, err = c.openTier()
		if err != nil {
			return nil, err
		}
	}
	for _, arg := range args {
		m, err := c.openOne(arg)
		if err != nil {
			return nil, err
		}
		models = append(models, m)
	}
	library, err := model.DiskLibrary(c.library)
	if err != nil {
		return nil, err
	}
	for i := range models {
		m := &models[i]
		if err := m.useLibrary(library); err != nil {
			return nil, err
		}
		changed, err := m.With(changes)
		if err != nil {
			return nil, err
		}
		if changed != m.Model {
			*m = subject{Model: changed}
		}
	}
	return models, nil
}

func (c *modelCheck) openOne(arg string) (subject, error) {
	if filepath.Ext(arg) == ".tla" {
		m, err := model.OpenFile(arg, c.config)
		return subject{Model: m}, err
	}
	named, err := c.openNamed(arg)
	if err != nil || c.config == "" {
		return named, err
	}
	m, err := named.WithConfig(c.config)
	return subject{Model: m}, err
}

// check runs and reports one model. An expected counterexample is shown only if the model was named.
func (c *modelCheck) check(ctx context.Context, m subject, named bool) error {
	c.printf("%s\n  source  %s\n  bounds  %s\n", m.Name, c.sourceOf(m.Model), cmp.Or(strings.Join(m.Bounds(), ", "), "none"))
	ctx, cancel := withTimeout(ctx, c.timeout)
	defer cancel()
	result, err := c.runModel(ctx, m.Model, c.options)
	if err != nil {
		return err
	}
	if result.Verdict == search.Incomplete {
		return errors.Join(errIncomplete, c.reportModel(m, result, errIncomplete, false))
	}
	if c.record {
		if err := m.listed.Record(c.specDir, result); err != nil {
			return err
		}
	}
	fault := m.judge(result)
	if err := c.reportModel(m, result, fault, named || fault != nil); err != nil {
		return err
	}
	if err := c.writeITF(m.Model, result); err != nil || fault == nil {
		return err
	}
	return errFault
}

// writeITF leaves the file alone if there is no counterexample.
func (c *modelCheck) writeITF(m *model.Model, result *model.Result) error {
	if c.itf == "" || len(result.Trace) == 0 {
		return nil
	}
	var text bytes.Buffer
	if err := m.WriteITF(&text, result); err != nil {
		return err
	}
	return os.WriteFile(c.itf, text.Bytes(), 0o644)
}
