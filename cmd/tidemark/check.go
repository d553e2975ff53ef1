package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/internal/model"
	"github.com/tidemark-project/tidemark/internal/tla/search"
)

func init() { register(checkCommand) }

type modelCheck struct {
	*app
	options      model.Options
	tier         catalogue.Tier
	config       string
	constants    []string
	off          []string
	timeout      time.Duration
	list, record bool
}

func checkCommand(a *app) *cobra.Command {
	c := &modelCheck{app: a}
	cmd := &cobra.Command{
		Use:   "check [MODEL... | FILE.tla]",
		Short: "Model-check the specifications, or your own",
		Long: `Check explores every state of a model, within its bounds.

With no argument it checks a whole tier. The manifest says what each named model
should find, and expects some to fail. Your own file, or a model that --const,
--off or --config has changed, must violate nothing.`,
		Example: `  tidemark check --list
  tidemark check overtaken-add --off hold
  tidemark check crashes --const MaxWrites=3 --timeout 10m
  tidemark check Queue.tla --config Small.cfg --engine tlc`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	engineFlag(cmd, &c.options.Engine)
	flags.Var(oneOf(&c.tier, catalogue.Quick, catalogue.Full), "tier", "the models to check when none is named (default quick)")
	flags.IntVar(&c.options.Workers, "workers", 0, "search on `N` cores (default all)")
	flags.StringVar(&c.config, "config", "", "use the configuration in `FILE.cfg`")
	flags.StringArrayVar(&c.constants, "const", nil, "change a bound: `NAME=VALUE`, with the value in TLA+")
	flags.StringSliceVar(&c.off, "off", nil, "switch off a `GUARD`")
	flags.DurationVar(&c.timeout, "timeout", 0, "give up on a model after this long, such as 90s")
	flags.BoolVar(&c.list, "list", false, "list the models")
	flags.BoolVar(&c.record, "record", false, "run TLC and write its result to the manifest")
	for _, change := range []string{"config", "const", "off", "list"} {
		cmd.MarkFlagsMutuallyExclusive("record", change)
	}
	return cmd
}

func (c *modelCheck) run(cmd *cobra.Command, args []string) error {
	switch {
	case c.options.Workers < 0 || c.options.Workers > 1024 || c.timeout < 0:
		return errors.New("--workers must be from 1 to 1024, and --timeout must not be negative")
	case len(args) > 0 && c.tier != "":
		return errors.New("give either models or --tier")
	case len(args) != 1 && c.config != "":
		return errors.New("--config needs exactly one model or FILE.tla")
	case c.record:
		if err := c.prepareRecord(cmd, args); err != nil {
			return err
		}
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
		if models, err = c.openTier(); err != nil {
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
	for i, m := range models {
		changed, err := m.With(changes)
		if err != nil {
			return nil, err
		}
		if changed != m.Model {
			models[i] = subject{Model: changed}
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
	if err := c.reportModel(m, result, fault, named || fault != nil); err != nil || fault == nil {
		return err
	}
	return errFault
}
