package study

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark-project/tidemark/bench/internal/workload"
)

func (r Result) name() string {
	return fmt.Sprintf("%s/fanout=%d/shape=%s/n=%d/d=%d", r.Method, r.Fanout, r.Shape, r.N, r.D)
}

// benchmarkLine formats a result as go test does, for benchstat.
func (r Result) benchmarkLine() string {
	line := fmt.Sprintf("Benchmark%s\t%d\t%d ns/op\t%d allocs/op", r.name(), r.Iterations, r.Nanos, r.Allocs)
	if r.Pages > 0 {
		line += fmt.Sprintf("\t%d pages/op\t%.1f expected-pages/op", r.Pages, r.ExpectedPages())
	}
	if r.RoundTrips > 0 {
		line += fmt.Sprintf("\t%d wire-bytes/op\t%d overhead-bytes/op\t%d round-trips/op", r.Bytes, r.Overhead(), r.RoundTrips)
	}
	return line
}

// Overhead is the bytes sent beyond the missing operations themselves.
func (r Result) Overhead() int { return r.Bytes - r.Payload }

// The columns before ns_per_op are the same on every machine.
var header = []string{
	"method", "shape", "expected_pages", "fanout", "n", "d",
	"pages", "wire_bytes", "payload_bytes", "round_trips", "ns_per_op", "allocs_per_op",
}

// numbers returns the fields that the last columns of header name.
func (r *Result) numbers() []*int {
	return []*int{&r.Fanout, &r.N, &r.D, &r.Pages, &r.Bytes, &r.Payload, &r.RoundTrips, &r.Nanos, &r.Allocs}
}

func (r Result) row() []string {
	row := []string{r.Method, string(r.Shape), fmt.Sprintf("%.1f", r.ExpectedPages())}
	for _, number := range r.numbers() {
		row = append(row, strconv.Itoa(*number))
	}
	return row
}

func parseRow(row []string) (r Result, err error) {
	r.Method = row[0]
	r.Shape, err = workload.ParseShape(row[1])
	if err != nil {
		return r, err
	}
	numbers := r.numbers()
	for i, number := range numbers {
		column := len(header) - len(numbers) + i
		*number, err = strconv.Atoi(row[column])
		if err != nil || *number < 0 {
			return r, fmt.Errorf("%s is %q, not a count", header[column], row[column])
		}
	}
	if r.Fanout < 2 || !r.Shape.Fits(r.N, r.D) {
		return r, fmt.Errorf("%s is not a possible case", r.name())
	}
	return r, nil
}

// parseCSV reads the results of an earlier run.
func parseCSV(text string) ([]Result, error) {
	in := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\ufeff")))
	if first, err := in.Read(); err != nil || !slices.Equal(first, header) {
		return nil, fmt.Errorf("line 1: the header is not %s", strings.Join(header, ","))
	}
	var results []Result
	for {
		row, err := in.Read()
		if errors.Is(err, io.EOF) {
			return results, nil
		}
		if err != nil {
			return nil, err
		}
		result, err := parseRow(row)
		if err != nil {
			line, _ := in.FieldPos(0)
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		results = append(results, result)
	}
}

// compareCounts returns how many results have a counterpart among earlier ones,
// and describes those whose counts differ from it.
func compareCounts(results, earlier []Result) (compared int, differences []string) {
	counts := map[string]Counts{}
	for _, r := range earlier {
		counts[r.name()] = r.Counts
	}
	for _, r := range results {
		if want, ok := counts[r.name()]; ok {
			compared++
			if r.Counts != want {
				differences = append(differences, fmt.Sprintf("%s: %+v, was %+v", r.name(), r.Counts, want))
			}
		}
	}
	return compared, differences
}
