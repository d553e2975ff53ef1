package prove

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

// Job is the proofs of one module, or a control: one of its lemmas, with a guard off.
type Job struct {
	Module, Folder string
	// Modules has that module, and then all that it extends or instantiates, but for TLAPS's library.
	Modules []Module
	// Trusted lists what TLAPS would accept in them unchecked. Such a job is not run.
	Trusted []string

	Off   string       // the guard of a control
	Lemma syntax.Claim // and its lemma
}

// Name is the module's, or without-GUARD for a control.
func (j *Job) Name() string {
	if j.Off != "" {
		return "without-" + j.Off
	}
	return j.Module
}

// Hash identifies the job's inputs. It ignores comments and blank lines.
func (j *Job) Hash() string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q", j.Off, j.Lemma.Name)
	for _, m := range j.Modules {
		fmt.Fprintf(sum, " %q", m.Code())
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}

// cost ranks jobs by how long they take: each obligation carries all that is in scope.
func (j *Job) cost() (cost int) {
	for _, m := range j.Modules {
		cost += len(m.Text)
	}
	return cost * len(j.Modules[0].Text)
}

// lemmaAt returns the name of the module's theorem that spans a line, or "".
func (j *Job) lemmaAt(line int) string {
	for _, theorem := range j.Modules[0].Theorems {
		if theorem.Pos.Line <= line && line <= theorem.LastLine {
			return theorem.Name
		}
	}
	return ""
}

var guardName = regexp.MustCompile(`^[\w-]+$`)

func (c control) job(jobs []*Job) (*Job, error) {
	if !guardName.MatchString(c.Guard) {
		return nil, fmt.Errorf("%q is not the name of a guard", c.Guard)
	}
	if slices.ContainsFunc(jobs, func(j *Job) bool { return j.Off == c.Guard }) {
		return nil, fmt.Errorf("the guard %s has two controls", c.Guard)
	}
	for _, whole := range jobs {
		for _, theorem := range whole.Modules[0].Theorems {
			if whole.Module == c.Module && theorem.Name == c.Lemma && hypothesis(c.Guard).MatchString(theorem.Statement) {
				job := *whole
				job.Off, job.Lemma = c.Guard, theorem
				return &job, nil
			}
		}
	}
	return nil, fmt.Errorf("no module %s has a lemma %s that assumes On(%q)", c.Module, c.Lemma, c.Guard)
}

func hypothesis(guard string) *regexp.Regexp {
	return regexp.MustCompile(`((?:\bASSUME|,)\s*)(On\("` + guard + `"\))`)
}

// files returns the text of each module by file name. If a guard is given,
// every theorem that assumes it on assumes it off instead. No line moves.
func (j *Job) files(off string) map[string]string {
	files := map[string]string{}
	for _, m := range j.Modules {
		text := m.Text
		if off != "" {
			on := hypothesis(off)
			for _, t := range slices.Backward(m.Theorems) {
				text = text[:t.Offset] + on.ReplaceAllString(t.Statement, "$1~$2") + text[t.Offset+len(t.Statement):]
			}
		}
		files[m.Source.Name()+".tla"] = text
	}
	return files
}
