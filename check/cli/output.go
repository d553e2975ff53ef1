package cli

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

// Printf writes results for people. It is silent under --json.
func (a *App) Printf(format string, args ...any) {
	if !a.JSON {
		fmt.Fprintf(a.Stdout, format, args...)
	}
}

// Emit writes a result for programs. It is silent without --json.
func (a *App) Emit(result any) error {
	if !a.JSON {
		return nil
	}
	encoder := json.NewEncoder(a.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// Table prints aligned rows, the first of which is the heading. It is silent under --json.
func (a *App) Table(rows [][]string) {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush() // a Builder never fails
	for line := range strings.Lines(text.String()) {
		a.Printf("%s\n", strings.TrimRight(line, " \n"))
	}
}

// Count formats a number with its thousands separated.
func Count[N int | int64 | uint64](n N) string {
	digits := fmt.Sprint(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Seconds is a duration as JSON results give it: to the millisecond.
func Seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

// Elapsed is a duration as tables give it.
func Elapsed(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', 2, 64) + "s" }

// Progress shows on standard error that a long job is alive: as one line that
// is rewritten on a terminal, and as a line now and then in a log. It is safe
// for concurrent use.
type Progress struct {
	mu       sync.Mutex
	app      *App
	width    int // of the terminal, or 0
	interval time.Duration
	last     time.Time
}

// NewProgress starts the display for one job.
func (a *App) NewProgress() *Progress {
	p := &Progress{app: a, interval: 5 * time.Second, last: time.Now()}
	if file, ok := a.Stderr.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 1 {
			p.width, p.interval = width, 100*time.Millisecond
		}
	}
	return p
}

// Update may be called as often as is convenient.
func (p *Progress) Update(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.last) < p.interval {
		return
	}
	p.last = time.Now()
	if line := fmt.Sprintf(format, args...); p.width > 0 {
		fmt.Fprintf(p.app.Stderr, "\r%.*s\x1b[K", p.width-1, line)
	} else {
		fmt.Fprintln(p.app.Stderr, line)
	}
}

// Clear erases the progress line, so that a result can be printed.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.width > 0 {
		fmt.Fprint(p.app.Stderr, "\r\x1b[K")
	}
}
