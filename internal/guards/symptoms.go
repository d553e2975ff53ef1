package guards

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/internal/replay/convergence"
)

// symptoms tells, for each property, how its violation looks in the Go replicas
// themselves, without the model or the trace. Each function describes the fault, or returns "".
var symptoms = map[string]func(*convergence.Inspection) string{
	"AddWins":                       atAnyReplica(wrongValue),
	"EqualFrontiersAgree":           atAnyPair(hiddenDivergence),
	"ReadsOwnWrites":                atAnyWrite(forgottenWrite),
	"HealthyNeedsNoSnapshot":        atAnyReplica(owedSnapshot),
	"LackedIsRetained":              atAnyWrite(unobtainable),
	"NothingUnappliedIsTruncated":   atAnyWrite(truncatedUnapplied),
	"NothingUnconfirmedIsTruncated": atAnyWrite(truncatedUnconfirmed),
	"DamageNeverSpreads":            atAnyReplica(spreadDamage),
	"NoLostWrite":                   atAnyWrite(lostWrite),
	"NoWrongRead":                   atAnyReplica(wrongRead),
	"NoSnapshot":                    atAnyReplica(owedSnapshot),
	"KeysFollowCausality":           atAnyWrite(keyOutOfOrder),
	"ClosedNeverWaitsForSpool":      atAnyReplica(closedBehindSpool),
	"RebuildsHideNothing":           atAnyWrite(hiddenLoss),
	"EventuallyConverged":           atAnyPair(lastingDivergence),
}

// first returns the first symptom that look finds in any of the items, or "".
func first[T any](items []T, look func(T) string) string {
	for _, item := range items {
		if symptom := look(item); symptom != "" {
			return symptom
		}
	}
	return ""
}

func atAnyReplica(look func(*convergence.Inspection, convergence.Reading) string) func(*convergence.Inspection) string {
	return func(end *convergence.Inspection) string {
		return first(end.Replicas, func(r convergence.Reading) string { return look(end, r) })
	}
}

func atAnyPair(look func(a, b convergence.Reading) string) func(*convergence.Inspection) string {
	return atAnyReplica(func(end *convergence.Inspection, a convergence.Reading) string {
		return first(end.Replicas, func(b convergence.Reading) string { return look(a, b) })
	})
}

func atAnyWrite(look func(*convergence.Inspection, convergence.Reading, *convergence.Write) string) func(*convergence.Inspection) string {
	return atAnyReplica(func(end *convergence.Inspection, r convergence.Reading) string {
		return first(end.Writes, func(w *convergence.Write) string { return look(end, r, w) })
	})
}

// surviving returns the elements of an add that none of these writes has seen and removed.
func surviving(add *convergence.Write, writes []*convergence.Write) []string {
	return slices.DeleteFunc(slices.Clone(add.Add), func(element string) bool {
		return slices.ContainsFunc(writes, func(w *convergence.Write) bool {
			return w.Cell == add.Cell && slices.Contains(w.Remove, element) && slices.Contains(w.Saw, add)
		})
	})
}

// valueOf returns the set that some writes make.
func valueOf(writes []*convergence.Write) (elements []string) {
	for _, w := range writes {
		elements = append(elements, surviving(w, writes)...)
	}
	slices.Sort(elements)
	return slices.Compact(elements)
}

func wrongRead(end *convergence.Inspection, r convergence.Reading) string {
	var owed []*convergence.Write
	for _, w := range end.Writes {
		if r.Applied[w.Key.Dot] || (w.By == r.Name && w.Acknowledged) {
			owed = append(append(owed, w), w.Saw...)
		}
	}
	want := valueOf(owed)
	if !r.Serves || !r.HasTable || slices.Equal(r.Elements, want) {
		return ""
	}
	return fmt.Sprintf("%s reads %v, and its clients are owed %v", r.Name, r.Elements, want)
}

func lostWrite(end *convergence.Inspection, r convergence.Reading, w *convergence.Write) string {
	isGone := func(element string) bool {
		return !slices.ContainsFunc(end.Replicas, func(q convergence.Reading) bool {
			return q.InTree[w.Key.Dot] || slices.Contains(q.Elements, element)
		})
	}
	if w.By != r.Name || !w.Acknowledged || !slices.ContainsFunc(surviving(w, end.Writes), isGone) {
		return ""
	}
	return fmt.Sprintf("%s was acknowledged, and is in no replica's cells or tree", w)
}

func keyOutOfOrder(_ *convergence.Inspection, _ convergence.Reading, w *convergence.Write) string {
	return first(w.Saw, func(earlier *convergence.Write) string {
		if earlier.Key.Time < w.Key.Time {
			return ""
		}
		return fmt.Sprintf("%s is stamped no later than %s, which its writer had seen", w, earlier)
	})
}

func closedBehindSpool(_ *convergence.Inspection, r convergence.Reading) string {
	if r.Open || !r.Spooling {
		return ""
	}
	return r.Name + " is closed, and cannot take the checkpoint that would open it while it spools"
}

func hiddenLoss(end *convergence.Inspection, r convergence.Reading, w *convergence.Write) string {
	if r.Counters.Rebuilds == 0 || !r.Applied[w.Key.Dot] || r.InTree[w.Key.Dot] {
		return ""
	}
	return first(end.Replicas, func(q convergence.Reading) string {
		if q.OnDisk[w.Key.Dot] {
			return ""
		}
		return fmt.Sprintf("%s offers its tree as whole without %s, which %s lacks", r.Name, w, q.Name)
	})
}

func wrongValue(end *convergence.Inspection, r convergence.Reading) string {
	applied := slices.DeleteFunc(slices.Clone(end.Writes), func(w *convergence.Write) bool { return !r.Applied[w.Key.Dot] })
	want := valueOf(applied)
	if !r.HasTable || slices.Equal(r.Elements, want) {
		return ""
	}
	return fmt.Sprintf("%s reads %v, and the writes that it has applied make %v", r.Name, r.Elements, want)
}

func hiddenDivergence(a, b convergence.Reading) string {
	if !a.Frontier.Equal(b.Frontier) || !maps.Equal(a.Applied, b.Applied) || slices.Equal(a.Elements, b.Elements) {
		return ""
	}
	return fmt.Sprintf("with equal frontiers, %s reads %v and %s reads %v", a.Name, a.Elements, b.Name, b.Elements)
}

func lastingDivergence(a, b convergence.Reading) string {
	if slices.Equal(a.Elements, b.Elements) {
		return ""
	}
	return fmt.Sprintf("%s still reads %v and %s reads %v", a.Name, a.Elements, b.Name, b.Elements)
}

func forgottenWrite(end *convergence.Inspection, r convergence.Reading, w *convergence.Write) string {
	missing := func(element string) bool { return !slices.Contains(r.Elements, element) }
	if !r.Serves || w.By != r.Name || !w.Acknowledged || !slices.ContainsFunc(surviving(w, end.Writes), missing) {
		return ""
	}
	return fmt.Sprintf("%s reads %v after it acknowledged %s", r.Name, r.Elements, w)
}

func owedSnapshot(_ *convergence.Inspection, r convergence.Reading) string {
	for _, p := range r.Peers {
		if p.Owed {
			return fmt.Sprintf("%s schedules a re-bootstrap from %s", r.Name, p.Name)
		}
	}
	return ""
}

func unobtainable(end *convergence.Inspection, r convergence.Reading, w *convergence.Write) string {
	dot := w.Key.Dot
	appliedSomewhere := slices.ContainsFunc(end.Replicas, func(q convergence.Reading) bool { return q.Applied[dot] })
	inSomeTree := slices.ContainsFunc(end.Replicas, func(q convergence.Reading) bool { return q.InTree[dot] })
	if r.Applied[dot] || !appliedSomewhere || inSomeTree {
		return ""
	}
	return fmt.Sprintf("%s lacks %s, and no tree has it", r.Name, w)
}

func truncated(r convergence.Reading, w *convergence.Write) bool {
	return r.Logged[w.Key.Dot] && !r.InTree[w.Key.Dot] && w.Key.Compare(r.Watermark) <= 0
}

func truncatedUnapplied(_ *convergence.Inspection, r convergence.Reading, w *convergence.Write) string {
	if !truncated(r, w) || r.Applied[w.Key.Dot] {
		return ""
	}
	return fmt.Sprintf("%s has truncated %s without applying it", r.Name, w)
}

func truncatedUnconfirmed(end *convergence.Inspection, r convergence.Reading, w *convergence.Write) string {
	return first(end.Replicas, func(q convergence.Reading) string {
		if !truncated(r, w) || q.OnDisk[w.Key.Dot] {
			return ""
		}
		return fmt.Sprintf("%s has truncated %s, which is not on %s's disk", r.Name, w, q.Name)
	})
}

func spreadDamage(_ *convergence.Inspection, r convergence.Reading) string {
	if !r.Damaged || r.PagesFreed == 0 {
		return ""
	}
	return fmt.Sprintf("%s's store no longer has the intact pages below the lost one", r.Name)
}
