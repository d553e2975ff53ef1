package check

import (
	"io/fs"

	"github.com/tidemark-project/tidemark/check/internal/prove"
)

// Proof is a module of TLAPS proofs, or a control, with what "prove --record" stored about it.
type Proof struct {
	Module string
	// Off is the guard of a control, and Lemma what must not be provable without it.
	Off, Lemma string
	Theorems   []Theorem
	// Trusted lists the gaps and axioms in the module and in all that it uses.
	Trusted []string

	Record string // fresh, stale or missing
	// These come from the record if it is fresh, and are zero otherwise.
	AsExpected  bool
	Obligations int
	Versions    map[string]string

	// Established means that fresh records have the module proved, and every module whose theorems it can cite.
	Established bool
}

// Theorem is a theorem or a lemma, as it is written.
type Theorem struct{ Keyword, Name, Statement string }

// ReadProofs returns the proofs in the folders proofs and */proofs. It runs no
// prover, so a test that has only Go can notice a stale proof.
func ReadProofs(specs fs.FS) ([]Proof, error) {
	jobs, err := prove.Jobs(specs)
	if err != nil {
		return nil, err
	}
	proofs, unproved := make([]Proof, len(jobs)), map[string]bool{}
	for i, job := range jobs {
		proofs[i], err = readProof(specs, job)
		if err != nil {
			return nil, err
		}
		if job.Off == "" && !proofs[i].AsExpected {
			unproved[job.Modules[0].Path] = true
		}
	}
	for i, job := range jobs {
		proofs[i].Established = job.Off == ""
		for _, module := range job.Modules {
			proofs[i].Established = proofs[i].Established && !unproved[module.Path]
		}
	}
	return proofs, nil
}

func readProof(specs fs.FS, job *prove.Job) (Proof, error) {
	record, freshness, err := job.ReadRecord(specs)
	proof := Proof{Module: job.Module, Off: job.Off, Lemma: job.Lemma.Name, Trusted: job.Trusted, Record: string(freshness)}
	for _, theorem := range job.Modules[0].Theorems {
		proof.Theorems = append(proof.Theorems, Theorem{theorem.Keyword, theorem.Name, theorem.Statement})
	}
	if freshness == prove.Fresh {
		proof.AsExpected = record.Verdict == job.Expected() && job.Trusted == nil
		proof.Obligations, proof.Versions = record.Obligations, record.Versions
	}
	return proof, err
}
