package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"golang.org/x/term"
)

// printf writes results for people. It is silent under --json.
func (a *app) printf(format string, args ...any) {
	if !a.json {
		fmt.Fprintf(a.stdout, format, args...)
	}
}

// emit writes a result for programs. It is silent without --json.
func (a *app) emit(result any) error {
	if !a.json {
		return nil
	}
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// table prints aligned rows, the first of which is the heading. It is silent under --json.
func (a *app) table(rows [][]string) {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush() // a Builder never fails
	for line := range strings.Lines(text.String()) {
		a.printf("%s\n", strings.TrimRight(line, " \n"))
	}
}

// count spells a number with its thousands separated.
func count[N int | int64 | uint64](n N) string {
	digits := fmt.Sprint(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// seconds is a duration as JSON results give it: to the millisecond.
func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

// elapsed is a duration as tables give it.
func elapsed(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', 2, 64) + "s" }

// progress shows on standard error that a long job is alive: as one line that
// is rewritten on a terminal, and as a line now and then in a log. It is safe
// for concurrent use.
type progress struct {
	mu       sync.Mutex
	app      *app
	width    int // of the terminal, or 0
	interval time.Duration
	last     time.Time
}

func (a *app) progress() *progress {
	p := &progress{app: a, interval: 5 * time.Second, last: time.Now()}
	if file, ok := a.stderr.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 1 {
			p.width, p.interval = width, 100*time.Millisecond
		}
	}
	return p
}

// update may be called as often as is convenient.
func (p *progress) update(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.last) < p.interval {
		return
	}
	p.last = time.Now()
	if line := fmt.Sprintf(format, args...); p.width > 0 {
		fmt.Fprintf(p.app.stderr, "\r%.*s\x1b[K", p.width-1, line)
	} else {
		fmt.Fprintln(p.app.stderr, line)
	}
}

// clear makes room for a result.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.width > 0 {
		fmt.Fprint(p.app.stderr, "\r\x1b[K")
	}
}
