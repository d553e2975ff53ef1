// Package prove checks TLA+ proofs with TLAPS, and keeps records of the runs.
//
// TLAPS checks the steps that it is given, and says nothing of what a module
// takes on trust. So this package first refuses a module with a gap or an axiom.
package prove

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/tlc"
)

const planFile = "plan.json"

// plan is what a folder's optional plan.json says.
type plan struct {
	// Assumptions has, for a module, the statements of the ASSUMEs that it may contain.
	Assumptions map[string][]string `json:"assumptions"`
	Controls    []control           `json:"controls"`
}

// control names a lemma that must not be provable with a guard off.
type control struct {
	Guard  string `json:"guard"`
	Module string `json:"module"`
	Lemma  string `json:"lemma"`
}

// Module is a module's text and outline.
type Module struct {
	tlc.Source
	*syntax.Outline
}

func (m Module) hasProofs() bool { return len(m.Theorems) > 0 || m.Uses }

// Jobs returns a job for each module with proofs, and one for each control, from the
// folders proofs and */proofs. Their modules may also use those of the folder above.
func Jobs(specs fs.FS) (jobs []*Job, err error) {
	for _, pattern := range []string{"proofs", "*/proofs"} {
		dirs, err := fs.Glob(specs, pattern)
		if err != nil {
			return nil, err
		}
		for _, dir := range dirs {
			more, err := (&folder{specs: specs, dir: dir, outlines: map[string]*syntax.Outline{}}).jobs()
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, more...)
		}
	}
	if jobs == nil {
		return nil, errors.New("the specifications have no theorem in proofs/ or */proofs/")
	}
	return jobs, nil
}

type folder struct {
	specs    fs.FS
	dir      string
	plan     plan
	outlines map[string]*syntax.Outline // by path
}

func (f *folder) jobs() (jobs []*Job, err error) {
	if _, err := readJSON(f.specs, path.Join(f.dir, planFile), &f.plan); err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(f.specs, f.dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if path.Ext(entry.Name()) != ".tla" {
			continue
		}
		job, err := f.job(path.Join(f.dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		if job.Modules[0].hasProofs() {
			jobs = append(jobs, job)
		}
	}
	for _, c := range f.plan.Controls {
		job, err := c.job(jobs)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path.Join(f.dir, planFile), err)
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

func (f *folder) job(file string) (*Job, error) {
	sources, err := tlc.Modules(f.specs, file, eval.Dir{FS: f.specs, Path: path.Dir(f.dir)})
	if err != nil {
		return nil, err
	}
	job := &Job{Module: sources[0].Name(), Folder: f.dir}
	for _, source := range sources {
		if f.outlines[source.Path] == nil {
			f.outlines[source.Path], err = syntax.ParseOutline(source.Path, []byte(source.Text))
			if err != nil {
				return nil, err
			}
		}
		module := Module{source, f.outlines[source.Path]}
		job.Modules = append(job.Modules, module)
		job.Trusted = append(job.Trusted, f.trusted(module)...)
	}
	return job, nil
}

// trusted lists what TLAPS would accept in a module without checking it.
func (f *folder) trusted(m Module) (findings []string) {
	report := func(pos syntax.Pos, what string) { findings = append(findings, pos.String()+": "+what) }
	name := m.Source.Name()
	if m.Outline.Name.Text != name {
		report(m.Outline.Name.Pos, "the module's name is not that of its file")
	}
	for _, gap := range m.Gaps {
		report(gap, "its proof is omitted or missing")
	}
	for _, assumption := range m.Assumptions {
		statement := strings.Join(strings.Fields(assumption.Statement), " ")
		if assumption.Keyword == "AXIOM" || !slices.Contains(f.plan.Assumptions[name], statement) {
			report(assumption.Pos, "this "+assumption.Keyword+" would be taken on trust; make it a hypothesis of the theorems that need it")
		}
	}
	if m.hasProofs() && path.Dir(m.Path) != f.dir {
		report(syntax.Pos{File: m.Path}, "its theorems would be taken on trust; move them to "+f.dir)
	}
	if before, _, found := strings.Cut(m.Text, "(*{"); found {
		line := strings.Count(before, "\n") + 1
		column := len(before) - strings.LastIndex(before, "\n")
		report(syntax.Pos{File: m.Path, Line: line, Col: column}, "TLAPS reads this comment as a pragma, which can suppress obligations")
	}
	return findings
}

// readJSON leaves value alone if there is no such file.
func readJSON[T any](specs fs.FS, file string, value *T) (found bool, err error) {
	text, err := fs.ReadFile(specs, file)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err == nil {
		err = json.Unmarshal([]byte(syntax.Text(text)), value, json.RejectUnknownMembers(true))
	}
	if err != nil {
		return false, fmt.Errorf("%s: %w", file, err)
	}
	return true, nil
}
