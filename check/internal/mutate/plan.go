// Package mutate finds out which mutants of a specification its models notice.
//
// A specification takes part through a folder "mutation" with three files: the
// [Plan], the [Reasons] why survivors do no harm, and the [Hints] from the last
// run. Every budget counts steps or states, so a result does not depend on the machine.
package mutate

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/tidemark-project/tidemark/check/internal/mutant"
)

const (
	planFile    = "plan.json"
	reasonsFile = "survivors.txt"
	hintsFile   = "kills.tsv"
)

// Plan says how to mutate one specification, and which models judge the mutants.
type Plan struct {
	mutant.Rules `json:",inline"`

	// Ignored are the properties that only compare a model with the specification's
	// text. They would notice any difference, harmful or not, and so are not checked.
	Ignored []string `json:"ignored"`
	// Types are the type invariants. To violate one counts as [Malformed].
	Types []string `json:"types"`
	// Reach are the invariants that only say that a model gets as far as it should.
	// To violate one counts as [Unreached].
	Reach []string `json:"reach"`

	// Steps is how far a model is walked with each seed.
	Steps int64 `json:"steps"`
	// Every mutant has to survive the Usual budget. One with no reason has to survive the Thorough one too.
	Usual    Budget `json:"usual"`
	Thorough Budget `json:"thorough"`
}

// Budget is the trials that a mutant has to survive.
type Budget struct {
	Walks    []string `json:"walks"`    // the models to walk at random; the first also checks reach
	Seeds    uint64   `json:"seeds"`    // the walks take the seeds from 1 to this
	Searches []string `json:"searches"` // the models to search exhaustively
}

// Folders lists the folders "mutation" at the top of specs, and one level below.
func Folders(specs fs.FS) (folders []string, err error) {
	patterns := []string{path.Join("mutation", planFile), path.Join("*", "mutation", planFile)}
	for _, pattern := range patterns {
		files, err := fs.Glob(specs, pattern)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			folders = append(folders, path.Dir(file))
		}
	}
	if folders == nil {
		return nil, fmt.Errorf("the specifications have no %s or %s", patterns[0], patterns[1])
	}
	return folders, nil
}

func readPlan(specs fs.FS, file string) (*Plan, error) {
	text, err := readText(specs, file)
	if err != nil {
		return nil, err
	}
	plan := &Plan{}
	err = json.Unmarshal([]byte(text), plan, json.RejectUnknownMembers(true))
	if err == nil {
		err = plan.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return plan, nil
}

// maxSeeds keeps a slip of the finger from filling the memory with samples.
const maxSeeds = 1000

func (p *Plan) validate() error {
	for _, budget := range []Budget{p.Usual, p.Thorough} {
		switch {
		case budget.Seeds > maxSeeds:
			return fmt.Errorf(`"seeds" must not be more than %d`, maxSeeds)
		case len(budget.Walks) > 0 && (p.Steps < 1 || budget.Seeds < 1):
			return errors.New(`"walks" need positive "seeds" and "steps"`)
		}
	}
	switch {
	case p.Module == "":
		return errors.New(`"module" is required`)
	case len(p.Usual.trials()) == 0:
		return errors.New(`"usual" needs a model in "walks" or "searches"`)
	}
	return nil
}

// trials lists the budget's trials. Every model gets its first walks before any gets more.
func (b Budget) trials() (trials []Trial) {
	for seed := range b.Seeds {
		for _, name := range b.Walks {
			trials = append(trials, Trial{name, seed + 1})
		}
	}
	for _, name := range b.Searches {
		trials = append(trials, Trial{Model: name})
	}
	return trials
}

// trials lists those of both budgets, some perhaps twice.
func (p *Plan) trials() []Trial { return slices.Concat(p.Usual.trials(), p.Thorough.trials()) }

// readText reads a file that an editor may have given a byte order mark or CRLF.
func readText(specs fs.FS, file string) (string, error) {
	text, err := fs.ReadFile(specs, file)
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	return string(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))), err
}

// readOptional is readText for a file that counts as empty if it is absent.
func readOptional(specs fs.FS, file string) (string, error) {
	text, err := readText(specs, file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return text, err
}
