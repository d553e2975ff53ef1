package results

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Table returns the rows in Markdown. Each figure is a median, and the last of a row has its range.
func (rows Rows) Table() string {
	table := "| Work | Tidemark | Peer | Ratio | Commit |\n|---|---|---|---|---|\n"
	for _, r := range rows {
		ours, peer, ratio := r.Unit.format(Median(r.Ours.Samples)), "", ""
		if r.Peer.Samples == nil {
			ours += r.spread(r.Ours.Samples, r.Unit.format)
		} else {
			peer = r.Peer.Name + ": " + r.Unit.format(Median(r.Peer.Samples)) + r.Peer.note()
			ratio = formatRatio(Median(r.Ratios())) + "x" + r.spread(r.Ratios(), formatRatio)
		}
		if r.Unequal {
			ratio = "not like for like"
		}
		table += "| " + strings.Join([]string{r.Work, ours + r.Ours.note(), peer, ratio, r.Commit}, " | ") + " |\n"
	}
	return table
}

func (r *Row) spread(samples []float64, format func(float64) string) string {
	if r.Exact {
		return ""
	}
	return " (" + format(slices.Min(samples)) + " to " + format(slices.Max(samples)) + ")"
}

func (s *Series) note() string {
	if s.Note == "" {
		return ""
	}
	return ", " + s.Note
}

var placeholder = regexp.MustCompile(`\{([^{}: ]*):(\w+)\}`)

// Fill replaces the placeholders in a sentence:
//
//	{ID:ratio}        the row's median ratio
//	{ID:ours}         Tidemark's median, with its unit
//	{PREFIX:mean}     the geometric mean of the median ratios of the rows within PREFIX
//	{PREFIX:range}    the least and the greatest of those ratios
//	{PREFIX:machines} where those rows were measured; an empty PREFIX is every row
func (rows Rows) Fill(text string) (_ string, err error) {
	return placeholder.ReplaceAllStringFunc(text, func(found string) string {
		match := placeholder.FindStringSubmatch(found)
		selected := rows
		if match[1] != "" {
			selected = rows.Select(match[1])
		}
		figure, ok := selected.figure(match[2])
		if !ok {
			err = errors.Join(err, fmt.Errorf("the stored rows do not give %s", found))
		}
		return figure
	}), err
}

func (rows Rows) figure(kind string) (_ string, ok bool) {
	compared := len(rows) > 0 && !slices.ContainsFunc(rows, func(r Row) bool { return r.Peer.Samples == nil || r.Unequal })
	var ratios []float64 // each row's median
	if compared {
		for _, r := range rows {
			ratios = append(ratios, Median(r.Ratios()))
		}
	}
	switch {
	case kind == "ours" && len(rows) == 1:
		return rows[0].Unit.format(Median(rows[0].Ours.Samples)), true
	case kind == "ratio" && len(rows) == 1 && compared:
		return formatRatio(ratios[0]), true
	case kind == "mean" && compared:
		logs := 0.0
		for _, ratio := range ratios {
			logs += math.Log(ratio)
		}
		return formatRatio(math.Exp(logs / float64(len(rows)))), true
	case kind == "range" && compared:
		return formatRatio(slices.Min(ratios)) + " to " + formatRatio(slices.Max(ratios)), true
	case kind == "machines" && len(rows) > 0:
		var machines []string
		for _, r := range rows {
			machines = append(machines, r.Machine)
		}
		slices.Sort(machines)
		return strings.Join(slices.Compact(machines), "; "), true
	}
	return "", false
}

func formatRatio(ratio float64) string {
	if ratio < 2 {
		return fmt.Sprintf("%.2f", ratio)
	}
	return fmt.Sprintf("%.1f", ratio)
}

func (u Unit) format(x float64) string {
	const mebibyte = 1 << 20
	switch {
	case u == PerSecond:
		return Count(int(threeDigits(x))) + "/s"
	case u == Bytes && x >= 10*mebibyte:
		return Count(int(x/mebibyte)) + " MiB"
	case u == Bytes:
		return Count(int(math.Round(x))) + " B"
	}
	prefixes := []string{"", "m", "µ", "n"}
	for ; threeDigits(x) < 1 && len(prefixes) > 1; prefixes = prefixes[1:] {
		x *= 1000
	}
	x = threeDigits(x)
	return fmt.Sprintf("%.*f %ss", max(2-int(math.Log10(x)), 0), x, prefixes[0])
}

func threeDigits(x float64) float64 {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", x), 64) // every float's text parses
	return rounded
}

// Count writes a natural number with commas between its thousands.
func Count(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Count(n/1000), n%1000)
}
