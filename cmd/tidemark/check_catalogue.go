package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/internal/catalogue"
)

// manifest gives "tidemark check" the models of the manifests in tla/. It is a cli.Catalogue.
type manifest struct {
	*app
	tier         catalogue.Tier
	list, record bool
}

func (c *manifest) AddFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(cli.OneOf(&c.tier, catalogue.Quick, catalogue.Full, catalogue.Free), "tier",
		"the models to check when none is named (default quick, or free with --simulate)")
	flags.BoolVar(&c.list, "list", false, "list the models")
	flags.BoolVar(&c.record, "record", false, "run TLC and write its result to the manifest")
	for _, other := range []string{"config", "const", "off", "list", "simulate", "sometimes"} {
		cmd.MarkFlagsMutuallyExclusive("record", other)
	}
}

func (c *manifest) Select(cmd *cobra.Command, args []string) ([]string, error) {
	if err := c.readFlags(cmd, args); err != nil {
		return nil, err
	}
	names := args
	if len(args) == 0 {
		entries, err := catalogue.Entries(c.Specs(), c.tier)
		if err != nil {
			return nil, err
		}
		if len(entries) == 0 {
			return nil, fmt.Errorf("the %s tier has no models", c.tier)
		}
		for _, entry := range entries {
			names = append(names, entry.Name)
		}
	}
	if !c.list {
		return names, nil
	}
	if slices.ContainsFunc([]string{"config", "const", "off"}, cmd.Flags().Changed) || slices.ContainsFunc(args, isModuleFile) {
		return nil, errors.New("--list takes only unchanged models of the manifest")
	}
	return nil, c.listModels(names)
}

func isModuleFile(arg string) bool { return filepath.Ext(arg) == ".tla" }

func (c *manifest) Entry(name string) (cli.Entry, error) {
	m, err := catalogue.Load(c.Specs(), name) // its errors name the manifest's file
	if err != nil {
		return cli.Entry{}, err
	}
	module, config := m.Files(c.Specs())
	options := m.Options(0)
	return cli.Entry{
		Module: module, Config: config, Library: m.Folders(), Constants: m.Constants, Off: m.Off,
		Sometimes: options.Sometimes, Depth: options.Depth, Steps: options.Steps,
		Judge: func(found cli.Finding) (cli.Judgement, error) { return c.judge(m.Entry, found) },
	}, nil
}

// judge compares a result with the manifest. With --record, it first writes the result there.
func (c *manifest) judge(entry *catalogue.Entry, found cli.Finding) (cli.Judgement, error) {
	outcome := catalogue.Outcome{Verdict: catalogue.Verdict(found.Verdict), Property: found.Property}
	result := catalogue.Result{Outcome: outcome, States: found.States, Sampled: found.Sampled, Inputs: found.Hash}
	if c.record && found.Verdict != "incomplete" {
		if !found.Conclusive {
			return cli.Judgement{}, errors.New("only a finished run of TLC can be recorded")
		}
		if err := entry.WriteRecord(c.SpecDir, result, found.TLCVersion); err != nil {
			return cli.Judgement{}, err
		}
	}
	freshness := entry.Freshness(found.Hash)
	judgement := cli.Judgement{Fault: entry.Judge(result), Record: string(freshness)}
	switch {
	case found.Sampled && outcome.Verdict == catalogue.OK:
	case found.Sampled:
		judgement.Remark = ", as expected"
	case freshness == catalogue.Fresh:
		judgement.Remark = ", as expected and as TLC recorded"
	default:
		judgement.Remark = fmt.Sprintf(", as expected; TLC's record is %s", freshness)
	}
	return judgement, nil
}

// readFlags picks the tier, and prepares for --record.
func (c *manifest) readFlags(cmd *cobra.Command, args []string) error {
	simulate, err := cmd.Flags().GetBool("simulate")
	// Smaller constants may make a free model fit for a search.
	resized := cmd.Flags().Changed("const") || cmd.Flags().Changed("config")
	searched := slices.DeleteFunc(slices.Clone(args), func(name string) bool { return !resized && c.isFree(name) })
	walked := c.tier == catalogue.Free || len(searched) < len(args)
	switch {
	case err != nil:
		return err
	case len(args) > 0 && c.tier != "":
		return errors.New("give either models or --tier")
	case walked && c.record:
		return errors.New("--record needs a whole search, and the models of the free tier are too large for one")
	case walked && len(searched) > 0 && !simulate && !c.list:
		return errors.New("the models of the free tier can only be walked, so check them apart from the others, or give --simulate")
	case walked:
		return cmd.Flags().Set("simulate", "true")
	case len(args) > 0 || c.tier != "" || c.list:
	case simulate:
		c.tier = catalogue.Free
	default:
		c.tier = catalogue.Quick
	}
	if c.record {
		return c.prepareRecord(cmd, args)
	}
	return nil
}

// isFree reports whether name is a model of the free tier. One that cannot be loaded is reported later.
func (c *manifest) isFree(name string) bool {
	m, err := catalogue.Load(c.Specs(), name)
	return err == nil && m.Tier == catalogue.Free
}

// prepareRecord switches to the manifest on disk, since the built-in copy may be older.
func (c *manifest) prepareRecord(cmd *cobra.Command, args []string) error {
	if engine := cmd.Flag("engine"); engine.Changed && engine.Value.String() != string(check.TLC) {
		return errors.New("--record stores only what TLC finds; leave out --engine")
	}
	for _, arg := range args {
		if isModuleFile(arg) {
			return fmt.Errorf("--record takes models of the manifest, and %s is a file", arg)
		}
	}
	c.SpecDir = cmp.Or(c.SpecDir, "tla")
	if _, err := catalogue.Names(c.Specs()); err != nil {
		return fmt.Errorf("--record needs the root of a checkout, or --spec DIR: %w", err)
	}
	return cmd.Flags().Set("engine", string(check.TLC))
}

// modelListing is the --json form of an entry in the catalogue.
type modelListing struct {
	Model    string              `json:"model"`
	Module   string              `json:"module"`
	Tier     catalogue.Tier      `json:"tier"`
	Summary  string              `json:"summary"`
	Expect   catalogue.Outcome   `json:"expect"`
	Bounds   []string            `json:"bounds"`
	Record   catalogue.Freshness `json:"record"`
	Distinct int64               `json:"distinct,omitempty"`
}

func (a *app) listModels(names []string) error {
	rows := [][]string{{"MODEL", "TIER", "EXPECTED", "TLC RECORD", "SUMMARY"}}
	for _, name := range names {
		m, err := catalogue.Load(a.Specs(), name)
		if err != nil {
			return err
		}
		e := m.Entry
		listing := modelListing{
			Model: m.Name, Module: e.Module, Tier: e.Tier, Summary: e.Summary,
			Expect: e.Expect, Bounds: m.Bounds(), Record: e.Freshness(m.Hash()),
		}
		record := string(listing.Record)
		switch {
		case listing.Record != catalogue.Fresh:
		case e.Record.Outcome() != e.Expect:
			record = "DIFFERS: " + e.Record.Outcome().String()
		case e.Record.Verdict == catalogue.OK:
			listing.Distinct, record = e.Record.Distinct, cli.Count(e.Record.Distinct)+" states"
		default:
			record = string(e.Record.Verdict)
		}
		rows = append(rows, []string{m.Name, string(e.Tier), e.Expect.String(), record, e.Summary})
		if err := a.Emit(listing); err != nil {
			return err
		}
	}
	a.Table(rows)
	return nil
}
