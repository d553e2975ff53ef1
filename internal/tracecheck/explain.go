package tracecheck

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/internal/tla/eval"
	"github.com/tidemark-project/tidemark/internal/tla/statediff"
	"github.com/tidemark-project/tidemark/internal/tla/value"
)

const (
	maxDifferences = 12
	maxValueText   = 1000
)

// refusal says why an engine refused a step. It takes the path again with marked
// ranks, so that values can be shown as the file has them.
func (p *path) refusal(ctx context.Context, at *stop) *Fault {
	f := p.faultAt(at.at)
	marked, err := p.path(p.shard, p.ranks.marked)
	// A specification that does more than compare ranks takes another course with marked ones.
	if err == nil && marked.explain(ctx, at.at, f) || p.explain(ctx, at.at, f) {
		return f
	}
	if at.err != nil {
		f.Reason = "it cannot be checked: " + at.err.Error()
	} else {
		f.Reason = "TLC refuses this step, and the embedded checker does not"
	}
	return f
}

// explain fills in f, and returns false if the path does not first stop at step n.
func (p *path) explain(ctx context.Context, n int, f *Fault) bool {
	w, stop, err := attempt{path: p, length: n}.follow(ctx, func(int) {})
	if err != nil || stop == nil || stop.at != n {
		return false
	}
	reason, changes := w.whyRefused(&p.steps[n-1], stop.err)
	if len(changes) > maxDifferences {
		reason += fmt.Sprintf(" (%d fields; the first %d follow)", len(changes), maxDifferences)
		changes = changes[:maxDifferences]
	}
	f.Reason = p.ranks.unmark(reason)
	for _, c := range changes {
		f.Differences = append(f.Differences, Difference{p.show(c.Path), p.show(c.Expected), p.show(c.Logged)})
	}
	return true
}

func (p *path) show(text string) string {
	if text = p.ranks.unmark(text); len(text) > maxValueText {
		return strings.ToValidUTF8(text[:maxValueText], "") + "..."
	}
	return text
}

func (w *walker) whyRefused(s *step, failure error) (string, []Difference) {
	action := w.spec.actions[s.Action]
	switch {
	case action == nil:
		return fmt.Sprintf("it is not an action of %s's Next", w.spec.name), nil
	case len(action.Params) != len(s.args):
		return fmt.Sprintf("it takes (%s), and the line gives %d values", strings.Join(action.Params, ", "), len(s.args)), nil
	}
	if changes := w.closest(action, s); changes != nil {
		return "the logged state differs from the specification's", differences(changes)
	}
	from := w.states[0]
	step := eval.Step{Action: action, Args: s.args, From: from}
	refusal, err := w.machine.Explain(step)
	if err != nil && w.bind(s, from) == nil { // it may only test what the trace supplies
		step.Bound = w.bound
		refusal, _ = w.machine.Explain(step)
	}
	var reason string
	switch {
	case refusal != nil:
		reason = fmt.Sprintf("this conjunct is false:\n  %s: %s", refusal.Pos, strings.Join(strings.Fields(refusal.Text), " "))
	case failure != nil:
		reason = "it cannot be evaluated: " + failure.Error()
	default:
		reason = "the specification does not allow it"
	}
	if !s.recv.IsZero() && from[w.spec.net].Kind() == value.KindSet && !from[w.spec.net].Contains(s.recv) {
		reason += "\n  no earlier step sends the message that it receives"
	}
	return reason, nil
}

// closest lets the action run free, and compares the trace with its nearest successor.
func (w *walker) closest(action *eval.Action, s *step) (best []statediff.Change) {
	for _, from := range w.states {
		var successors []eval.State
		if w.bind(s, from) != nil || w.machine.Successors(eval.Step{Action: action, Args: s.args, From: from}, collectInto(&successors)) != nil {
			continue
		}
		for _, expected := range successors {
			logged := slices.Clone(expected)
			for i, v := range w.bound {
				if !v.IsZero() {
					logged[i] = v
				}
			}
			if changes := statediff.States(w.spec.model.Variables, expected, logged); best == nil || size(changes) < size(best) {
				best = changes
			}
		}
	}
	return best
}

func size(changes []statediff.Change) (n int) {
	for _, c := range changes {
		n += max(1, len(c.Added)+len(c.Removed))
	}
	return n
}

// differences takes changes from the expected state to the logged one.
func differences(changes []statediff.Change) (all []Difference) {
	const absent = "nothing"
	spell := func(v value.Value) string {
		if v.IsZero() {
			return absent
		}
		return v.String()
	}
	for _, c := range changes {
		switch {
		case len(c.Added)+len(c.Removed) == 0:
			all = append(all, Difference{c.Path, spell(c.Old), spell(c.New)})
		case len(c.Added) == 1 && len(c.Removed) == 1:
			// One member in place of another is most likely one that has a wrong field.
			all = append(all, differences(statediff.Values(c.Path+"{member}", c.Removed[0], c.Added[0]))...)
		default:
			for _, v := range c.Removed {
				all = append(all, Difference{c.Path + "{member}", v.String(), absent})
			}
			for _, v := range c.Added {
				all = append(all, Difference{c.Path + "{member}", absent, v.String()})
			}
		}
	}
	return all
}
