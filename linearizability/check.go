package linearizability

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/anishathalye/porcupine"
)

// The checks. A history that records deliveries gets the first two, a black-box history gets the
// third, and both get the last.
const (
	CheckReplicas    = "replicas"
	CheckOrder       = "order"
	CheckCluster     = "cluster"
	CheckConvergence = "convergence"
)

// Verdict is the outcome of all checks on a history.
type Verdict string

// The verdicts. Only OK is a pass.
const (
	OK         Verdict = "ok"
	Violated   Verdict = "violated"
	Incomplete Verdict = "incomplete" // a search ran out of time or memory
)

// Report is what Check found.
type Report struct {
	Verdict    Verdict  `json:"verdict"`
	Checks     []string `json:"checks"`
	Replicas   int      `json:"replicas"`
	Operations int      `json:"operations"` // of clients
	// Overlapping counts the operations that were called during another on the same key and replica,
	// where one of the two is a write. If there are none, porcupine has only one order to try.
	Overlapping int      `json:"overlapping"`
	Faults      []*Fault `json:"faults,omitempty"` // the first of each check
}

// Fault is a line that a check cannot accept.
type Fault struct {
	Check  string `json:"check"`
	Line   int    `json:"line"`
	Detail string `json:"detail"`

	op    *Op
	shard *shard
	drawn search
}

func newFault(check string, op *Op, s *shard, format string, args ...any) *Fault {
	return &Fault{Check: check, Line: op.line, Detail: op.String() + " " + fmt.Sprintf(format, args...), op: op, shard: s}
}

func (f *Fault) String() string { return fmt.Sprintf("line %d: %s: %s", f.Line, f.Check, f.Detail) }

// Draw writes porcupine's interactive HTML page of the operations around the fault.
func (f *Fault) Draw(ctx context.Context, path string) error { return f.drawn.draw(ctx, f, path) }

func (op *Op) cited() string { return fmt.Sprintf("%s (line %d)", op, op.line) }

// Check runs every check that applies. An error means that the history is
// malformed, past a limit, or lacks its final reads. If ctx ends first, the verdict is Incomplete.
func Check(ctx context.Context, h History) (Report, error) {
	x, err := newIndex(h)
	if err != nil {
		return Report{}, err
	}
	report := Report{Verdict: OK, Replicas: len(x.replicas), Operations: len(h) - len(x.events), Overlapping: x.overlaps()}
	var searches []search
	var declarative []*Fault
	if x.observed {
		o := followOrder(x)
		report.Checks = []string{CheckReplicas, CheckOrder, CheckConvergence}
		searches, declarative = o.replicaSearches(), []*Fault{o.fault, cmp.Or(x.disagreement(), o.shortfall())}
	} else {
		report.Checks = []string{CheckCluster, CheckConvergence}
		searches, declarative = x.clusterSearches(), []*Fault{x.disagreement()}
	}
	for _, s := range searches {
		if result := s.run(ctx); result == porcupine.Unknown {
			report.Verdict = Incomplete
		} else if result == porcupine.Illegal {
			report.Faults = append(report.Faults, s.explain())
			break
		}
	}
	for _, fault := range declarative {
		if fault != nil {
			fault.drawn = nearest(searches, fault)
			report.Faults = append(report.Faults, fault)
		}
	}
	if len(report.Faults) > 0 {
		report.Verdict = Violated
	}
	return report, nil
}

// nearest picks the search to draw for a fault that porcupine did not find itself.
func nearest(searches []search, fault *Fault) (near search) {
	for _, s := range searches {
		if slices.ContainsFunc(s.steps, func(o porcupine.Operation) bool { return o.Input.(step).source() == fault.op }) {
			return s
		}
		if s.shard == fault.shard && near.steps == nil {
			near = s
		}
	}
	return near
}
