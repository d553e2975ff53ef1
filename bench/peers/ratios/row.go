package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

type verdict string

const (
	met         verdict = "yes"
	missed      verdict = "**no**"
	notMeasured verdict = "**NOT MEASURED**"
)

func metIf(holds bool) verdict {
	if holds {
		return met
	}
	return missed
}

type row struct {
	work, ours, peer string
	ratio            float64 // above 1, ours is ahead; 0 if there is none
	target           string
	verdict          verdict
}

// atLeast gives the row a target for its ratio.
func (r row) atLeast(target float64) row {
	r.target, r.verdict = fmt.Sprintf("%gx", target), metIf(r.ratio >= target)
	return r
}

func (r row) String() string {
	ratio := ""
	if r.ratio > 0 {
		ratio = fmt.Sprintf("%.2fx", math.Floor(r.ratio*100)/100) // never rounded up to its target
	}
	cells := []string{r.work, r.ours, r.peer, ratio, r.target, string(r.verdict)}
	for i, cell := range cells {
		cells[i] = strings.NewReplacer("|", `\|`, "\n", " ").Replace(cell)
	}
	return "| " + strings.Join(cells, " | ") + " |"
}

// withMean sets each row's target to a ratio of 1, and appends a row for their geometric mean,
// with a target of 2.
func withMean(work string, rows []row) []row {
	logs := 0.0
	for i, r := range rows {
		rows[i], logs = r.atLeast(1), logs+math.Log(r.ratio)
	}
	return append(rows, row{work: work + ", geometric mean", ratio: math.Exp(logs / float64(len(rows)))}.atLeast(2))
}

func count[N int | float64](n N) string { return humanize.Comma(int64(n)) }

func perSecond(rate float64) string { return count(rate) + "/s" }

// duration formats seconds to three digits.
func duration(seconds float64) string {
	value, prefix := humanize.ComputeSI(seconds)
	return fmt.Sprintf("%.*f %ss", max(2-int(math.Log10(value)), 0), value, prefix)
}
