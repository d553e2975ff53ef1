package guards

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"testing/fstest"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/internal/matrix"
)

// Harm is a kind of fault that a client or an operator would see.
type Harm string

// The harms. None means that no check found one, within its bounds.
const (
	LostWrite        Harm = "lost write"
	WrongRead        Harm = "wrong read"
	NoConvergence    Harm = "no convergence"
	NeedlessSnapshot Harm = "needless snapshot"
	None             Harm = "none"
)

// Harms lists the harms, the worst first.
func Harms() []Harm { return []Harm{LostWrite, WrongRead, NoConvergence, NeedlessSnapshot, None} }

func (h Harm) worseThan(other Harm) bool {
	return slices.Index(Harms(), h) < slices.Index(Harms(), other)
}

// ReadHarms returns the harm of each guard in a text that quotes the output of "tidemark guards".
func ReadHarms(text string) map[string]Harm {
	harms := map[string]Harm{}
	for _, row := range regexp.MustCompile(`(?m)^([a-z-]+)  +(\w+(?: \w+)?)  `).FindAllStringSubmatch(text, -1) {
		if slices.Contains(Harms(), Harm(row[2])) {
			harms[row[1]] = Harm(row[2])
		}
	}
	return harms
}

// probe is a property whose violation is a harm. None of them names a mechanism, so no
// guard can be shown necessary by a property that only restates it.
type probe struct {
	harm     Harm
	property string
	// specification, if set, is the SPECIFICATION that a model must have for the property to make sense.
	specification string
	liveness      bool
	// relative marks a property that sound models may violate too. It shows a harm only in one that does
	// not. Every model checks the other properties itself while all guards are on.
	relative bool
}

var probes = []probe{
	{harm: LostWrite, property: "NoLostWrite"},
	{harm: WrongRead, property: "NoWrongRead"},
	{harm: NoConvergence, property: "EventuallyConverged", specification: "FairSpec", liveness: true},
	{harm: NoConvergence, property: "ConvergesInTime", specification: "CalmSpec"},
	{harm: NeedlessSnapshot, property: "HealthyNeedsNoSnapshot"},
	{harm: NeedlessSnapshot, property: "NoSnapshot", specification: "MCSpec", relative: true},
}

// Evidence is the run that shows a guard's harm.
type Evidence struct {
	Model    string `json:"model"`
	Property string `json:"property"`
	Steps    int    `json:"steps"`
	Symptom  string `json:"symptom"` // the harm, as the Go replicas show it
}

// measureHarm searches the guard's own model for the worst harm, and any other model of the
// manifest that has just this guard off.
func (c *counterexample) measureHarm(ctx context.Context, row *Row) error {
	quick, err := catalogue.Entries(c.runner.Specs, catalogue.Quick)
	if err != nil {
		return err
	}
	alone := []string{row.Guard}
	for _, entry := range quick {
		if entry.Name == row.Model || (entry.OfConvergence() && slices.Equal(entry.Off, alone)) {
			entry.Off = alone
			if err := c.raiseHarm(ctx, row, entry); err != nil {
				return err
			}
		}
	}
	return nil
}

// raiseHarm looks in one model for a worse harm than the row has, and reproduces it on the Go replicas.
func (m *Matrix) raiseHarm(ctx context.Context, row *Row, entry *catalogue.Entry) error {
	harm, found, err := m.worstHarm(ctx, entry, row.Harm, check.Options{Workers: 1})
	if err != nil || harm == None {
		return err
	}
	harmful, err := m.newCounterexample(entry, found)
	if err != nil {
		return err
	}
	// A loop that the code can repeat for ever is a harm, even if a kinder schedule would leave it.
	harmful.roundsAfter = 0
	var replayed Row
	if err := harmful.reproduce(ctx, &replayed); err != nil {
		return err
	}
	row.Harm, row.Evidence = harm, &Evidence{entry.Name, found.Failure.Property, found.Length(), replayed.Symptom}
	row.Problems = append(row.Problems, replayed.Problems...)
	return nil
}

// walkedModels have no schedule. Between them they have every fault, many snapshots, a healthy cluster
// and a calm after the faults.
var walkedModels = []string{"free-pair", "free-three", "free-snapshots", "free-healthy", "free-calm-pair"}

// challengeHarm looks, by random walks, for a worse harm than the guard's own small model can show.
func (c *counterexample) challengeHarm(ctx context.Context, row *Row) error {
	if c.WalkSteps == 0 {
		return nil
	}
	for _, name := range walkedModels {
		entry, err := catalogue.ReadEntry(c.runner.Specs, name)
		if err != nil {
			return err
		}
		entry.Off = []string{row.Guard}
		harm, found, err := c.worstHarm(ctx, entry, row.Harm, check.Options{Workers: 1, Seed: 1, Depth: entry.Depth, Steps: c.WalkSteps})
		if err != nil {
			return err
		}
		if harm != None {
			row.problem("its model understates the harm: a walk of %s violates %s in %d steps", name, found.Failure.Property, found.Length())
			row.Harm, row.Evidence = harm, &Evidence{Model: name, Property: found.Failure.Property, Steps: found.Length()}
		}
	}
	return nil
}

// worstHarm checks a model against the probes of every harm that is worse than floor, and returns None
// if all hold. A check stops at its first violation, so it is repeated for the harms that are worse still.
func (m *Matrix) worstHarm(ctx context.Context, entry *catalogue.Entry, floor Harm, opts check.Options) (Harm, *matrix.Search, error) {
	_, configFile := entry.Files(m.runner.Specs)
	config, err := fs.ReadFile(m.runner.Specs, configFile)
	if err != nil {
		return None, nil, err
	}
	run := func(open []probe, off []string) (*matrix.Search, error) {
		changed := *entry
		changed.Off = off
		model, err := changed.Load(overlay{under: m.runner.Specs, over: fstest.MapFS{configFile: {Data: probing(config, open)}}})
		if err != nil {
			return nil, err
		}
		result, err := model.Run(ctx, opts)
		return &matrix.Search{Model: model.Model, Result: result}, err
	}
	open := slices.DeleteFunc(slices.Clone(probes), func(p probe) bool { return !p.harm.worseThan(floor) || !p.fits(config) })
	worst, evidence := None, (*matrix.Search)(nil)
	for len(open) > 0 {
		found, err := run(open, entry.Off)
		if err != nil || found.Failure == nil {
			return worst, evidence, err
		}
		i := slices.IndexFunc(open, func(p probe) bool { return p.property == found.Failure.Property })
		if i < 0 {
			return None, nil, fmt.Errorf("%s: %s", entry.Name, found.Failure.Summary())
		}
		violated := open[i]
		if violated.relative {
			control, err := run([]probe{violated}, nil)
			if err != nil {
				return None, nil, err
			}
			if control.Failure != nil {
				open = slices.Delete(open, i, i+1)
				continue
			}
		}
		worst, evidence = violated.harm, found
		open = slices.DeleteFunc(open, func(p probe) bool { return !p.harm.worseThan(worst) })
	}
	return worst, evidence, nil
}

func (p probe) fits(config []byte) bool {
	return p.specification == "" || regexp.MustCompile(`(?m)^SPECIFICATION\s+`+p.specification+`\b`).Match(config)
}

// checkedSection matches a list of invariants or properties in one of our configurations, where a
// section's further lines are indented.
var checkedSection = regexp.MustCompile(`(?m)^(INVARIANTS?|PROPERTY|PROPERTIES)\b.*(\n[ \t].*)*`)

// probing returns a configuration that checks these probes and nothing else.
func probing(config []byte, open []probe) []byte {
	config = checkedSection.ReplaceAll(config, nil)
	for _, p := range open {
		kind := "INVARIANT"
		if p.liveness {
			kind = "PROPERTY"
		}
		config = fmt.Appendf(config, "\n%s %s\n", kind, p.property)
	}
	return config
}
