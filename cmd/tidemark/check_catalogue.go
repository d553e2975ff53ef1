package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/internal/model"
	"github.com/tidemark-project/tidemark/internal/tla/eval"
	"github.com/tidemark-project/tidemark/internal/tla/search"
)

// subject is a model to check.
type subject struct {
	*model.Model
	listed *catalogue.Model // nil for a user's file or a changed model
}

func (s *subject) useLibrary(library []eval.Dir) (err error) {
	if library == nil {
		return nil
	}
	s.Model, err = s.WithLibrary(library...)
	if s.listed != nil {
		s.listed.Model = s.Model
	}
	return err
}

// judge returns nil if a result holds, and otherwise says why not. A model of
// the catalogue must match the manifest. Any other must violate nothing.
func (s subject) judge(r *model.Result) error {
	switch {
	case s.listed != nil:
		return s.listed.Judge(r)
	case r.Verdict != search.OK:
		return errors.New(r.Outcome().String())
	}
	return nil
}

// expectation says how a result that holds compares with the manifest.
func (s subject) expectation(r *model.Result) string {
	switch {
	case s.listed == nil, r.Sampled && r.Verdict == search.OK:
		return ""
	case r.Sampled:
		return ", as expected"
	case s.listed.Freshness() == catalogue.Fresh:
		return ", as expected and as TLC recorded"
	}
	return fmt.Sprintf(", as expected; TLC's record is %s", s.listed.Freshness())
}

func (c *modelCheck) openNamed(name string) (subject, error) {
	listed, err := catalogue.Open(c.specs(), name)
	if err != nil {
		return subject{}, err
	}
	return subject{listed.Model, listed}, nil
}

// openTier opens the models to check when none is named.
func (c *modelCheck) openTier() (subjects []subject, err error) {
	models, err := catalogue.Models(c.specs(), c.tier)
	if err != nil {
		return nil, err
	}
	if len(models) == 0 {
		return nil, fmt.Errorf("the %s tier has no models", c.tier)
	}
	for _, listed := range models {
		subjects = append(subjects, subject{listed.Model, listed})
	}
	return subjects, nil
}

// readCatalogueFlags settles the tier, and prepares for --record.
func (c *modelCheck) readCatalogueFlags(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) > 0 && c.tier != "":
		return errors.New("give either models or --tier")
	case c.tier == catalogue.Free && c.record:
		return errors.New("--record needs a whole search, and the models of the free tier are too large for one")
	case c.tier == catalogue.Free:
		c.simulate = true
	case len(args) > 0 || c.tier != "" || c.list:
	case c.simulate:
		c.tier = catalogue.Free
	default:
		c.tier = catalogue.Quick
	}
	if c.record {
		return c.prepareRecord(cmd, args)
	}
	return nil
}

// prepareRecord switches to the manifest on disk, since the built-in copy may be older.
func (c *modelCheck) prepareRecord(cmd *cobra.Command, args []string) error {
	if cmd.Flags().Changed("engine") && c.options.Engine != model.TLC {
		return errors.New("--record stores only what TLC finds; leave out --engine")
	}
	for _, arg := range args {
		if filepath.Ext(arg) == ".tla" {
			return fmt.Errorf("--record takes models of the manifest, and %s is a file", arg)
		}
	}
	c.options.Engine, c.specDir = model.TLC, cmp.Or(c.specDir, "tla")
	if _, err := os.Stat(filepath.Join(c.specDir, "manifest")); err != nil {
		return fmt.Errorf("--record needs the root of a checkout, or --spec DIR: %w", err)
	}
	return nil
}

// modelListing is the --json form of an entry in the catalogue.
type modelListing struct {
	Model    string              `json:"model"`
	Module   string              `json:"module"`
	Tier     catalogue.Tier      `json:"tier"`
	Summary  string              `json:"summary"`
	Expect   model.Outcome       `json:"expect"`
	Bounds   []string            `json:"bounds"`
	Record   catalogue.Freshness `json:"record"`
	Distinct int64               `json:"distinct,omitempty"`
}

func (a *app) listModels(models []subject) error {
	rows := [][]string{{"MODEL", "TIER", "EXPECTED", "TLC RECORD", "SUMMARY"}}
	for _, m := range models {
		if m.listed == nil {
			return errors.New("--list takes only unchanged models of the manifest")
		}
		e := m.listed.Entry
		listing := modelListing{
			Model: m.Name, Module: e.Module, Tier: e.Tier, Summary: e.Summary,
			Expect: e.Expect, Bounds: m.Bounds(), Record: m.listed.Freshness(),
		}
		record := string(listing.Record)
		switch {
		case listing.Record != catalogue.Fresh:
		case e.Record.Outcome() != e.Expect:
			record = "DIFFERS: " + e.Record.Outcome().String()
		case e.Record.Verdict == search.OK:
			listing.Distinct, record = e.Record.Distinct, count(e.Record.Distinct)+" states"
		default:
			record = string(e.Record.Verdict)
		}
		rows = append(rows, []string{m.Name, string(e.Tier), e.Expect.String(), record, e.Summary})
		if err := a.emit(listing); err != nil {
			return err
		}
	}
	a.table(rows)
	return nil
}
