package tlc

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

// The codes of TLC's messages, from its class tlc2.output.EC.
const (
	codeInvariantInitial    = 2107
	codePropertyInitial     = 2108
	codeInvariant           = 2110
	codeActionProperty      = 2112
	codeDeadlock            = 2114
	codeLiveness            = 2116
	codeBehavior            = 2121
	codeBackToState         = 2122
	codeFinished            = 2186
	codeInitDone            = 2190
	codeInitDoneWithRepeats = 2191
	codeSuccess             = 2193
	codeDepth               = 2194
	codeStats               = 2199
	codeProgress            = 2200
	codeCoverageStart       = 2201
	codeLivenessChecked     = 2212
	codeState               = 2217
	codeStuttering          = 2218
	codeVersion             = 2262
	codeCounterexample      = 2264
	codeLivenessAndSymmetry = 2279
	codeActionCoverage      = 2772
	codeParsingFailed       = 3002
	codeWorkerLost          = 7006
	codeBatchRetried        = 7007

	severityError   = 1
	severityBug     = 2
	severityWarning = 3
)

const (
	maxLineBytes  = 256 << 20
	maxLooseLines = 200
	maxWarnings   = 20
)

var (
	startMarker   = regexp.MustCompile(`@!@!@STARTMSG (\d+):(\d+) @!@!@`)
	violated      = regexp.MustCompile(`(?s)^(?:Invariant|Property|Action property) (.+?) is violated`)
	counts        = regexp.MustCompile(`([\d,]+) states generated.*? ([\d,]+) distinct states found.*? ([\d,]+) states left`)
	depth         = regexp.MustCompile(`(?:^Progress\(|search is )(\d+)`)
	stepHeading   = regexp.MustCompile(`^(\d+): (?:Back to state: )?(?:<(\S+) line )?`)
	initialStates = regexp.MustCompile(`([\d,]+) (?:distinct state|of them distinct)`)
	actionCount   = regexp.MustCompile(`^<(\S+) .*>: \d+:(\d+)$`)
	assignment    = regexp.MustCompile(`(?m)^(?:/\\ )?(\w+) = `)
)

// message is what TLC prints between two markers under -tool.
type message struct {
	code, severity int
	text           string
}

// output gathers a result from TLC's messages.
type output struct {
	job     Job
	started time.Time
	result  Result
	errors  []message
	loose   []string           // the last lines outside any message, where the parser reports
	log     func(event string) // optional: receives the launcher's events

	initDone   bool // the initial states have been checked
	statesLost bool // a distributed search may have skipped some
	finished   bool // TLC has said all that it has to say
}

// enough reports whether the job wants nothing more of TLC.
func (o *output) enough() bool {
	return (o.job.StopAtFault && o.faulted()) || (o.job.StopAfterInit && o.initDone)
}

func (o *output) faulted() bool {
	return len(o.errors) > 0 || o.result.Verdict == search.Violated || o.result.Verdict == search.Deadlock
}

func (o *output) read(in io.Reader) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLineBytes)
	var (
		current message
		body    []string
		open    int // an exception's message may quote another message
	)
	for lines.Scan() {
		line := lines.Text()
		switch start := startMarker.FindStringSubmatch(line); {
		case start != nil:
			open++
			if open == 1 {
				current.severity = int(number(start[2]))
			}
			current.code, body = int(number(start[1])), nil
		case open == 0:
			o.looseLine(line)
		case !strings.HasPrefix(line, "@!@!@ENDMSG"):
			body = append(body, line)
		case open > 1:
			open--
		default:
			open, current.text = 0, strings.TrimSpace(strings.Join(body, "\n"))
			if err := o.take(current); err != nil || o.enough() {
				return err
			}
		}
	}
	return lines.Err()
}

func (o *output) looseLine(line string) {
	if o.countStep(line) || o.logEvent(line) {
		return
	}
	if o.job.Printed != nil && !o.faulted() {
		o.job.Printed(line)
	}
	o.loose = append(o.loose, line)
	if len(o.loose) > maxLooseLines {
		o.loose = o.loose[1:]
	}
}

func (o *output) take(m message) error {
	r := &o.result
	switch m.code {
	case codeVersion:
		r.Version = m.text
		return requireVersion(m.text)
	case codeInitDone, codeInitDoneWithRepeats:
		o.initDone = true
		if n := initialStates.FindStringSubmatch(m.text); n != nil {
			r.Distinct = number(n[1])
		}
	case codeLivenessChecked:
		r.Liveness = true
		if o.job.Config.Mentions("VIEW") {
			o.warn("liveness is checked under a VIEW: that is sound only if the view keeps all that the properties and fairness read")
		}
	case codeLivenessAndSymmetry:
		return &Error{Pos: o.job.Config.find("SYMMETRY"), Msg: search.LivenessUnderSymmetry} // TLC would only warn
	case codeCoverageStart:
		r.Actions = nil
	case codeActionCoverage:
		o.takeCoverage(m.text)
	case codeWorkerLost:
		o.warn(m.text)
	case codeBatchRetried:
		// The worker remembers the batch's successors as sent, and leaves them out the second time.
		o.statesLost = true
		o.warn("a worker ran out of memory, so states may have been skipped")
	case codeProgress, codeStats, codeDepth:
		o.takeStats(m)
	case codeSuccess:
		r.Verdict = search.OK
	case codeFinished:
		o.finished = true
	case codeDeadlock:
		r.Verdict = search.Deadlock
	case codeInvariant, codeActionProperty, codeLiveness, codeInvariantInitial, codePropertyInitial:
		r.Verdict = search.Violated
		if name := violated.FindStringSubmatch(m.text); name != nil {
			r.Property = name[1]
		}
		if m.code == codeInvariantInitial || m.code == codePropertyInitial {
			return o.takeState(m.text)
		}
	case codeState:
		if len(o.errors) == 0 { // the states that lead to an error may be partial
			return o.takeState(m.text)
		}
	case codeStuttering:
		r.Loop = &search.Loop{To: len(r.Trace) - 1}
	case codeBackToState:
		heading := stepHeading.FindStringSubmatch(m.text)
		if heading == nil {
			return fmt.Errorf("cannot read the end of TLC's counterexample: %s", m.text)
		}
		r.Loop = &search.Loop{To: int(number(heading[1])) - 1, Action: eval.Call{Name: heading[2]}}
	case codeBehavior, codeCounterexample: // headings, though TLC marks them as errors
	default:
		switch m.severity {
		case severityError, severityBug:
			o.errors = append(o.errors, m)
		case severityWarning:
			o.warn(o.withPaths(m.text))
		}
	}
	return nil
}

// warn keeps a warning as one line.
func (o *output) warn(text string) {
	text = strings.Join(strings.Fields(strings.ReplaceAll(text, "(Use the -nowarning option to disable this warning.)", "")), " ")
	switch warnings := &o.result.Warnings; {
	case slices.Contains(*warnings, text):
	case len(*warnings) < maxWarnings:
		*warnings = append(*warnings, text)
	case len(*warnings) == maxWarnings:
		*warnings = append(*warnings, "TLC gave more warnings than these")
	}
}

// takeCoverage reads a line of TLC's coverage. It adds up the disjuncts that share a name, which TLC
// counts separately.
func (o *output) takeCoverage(text string) {
	match := actionCount.FindStringSubmatch(text)
	if match == nil {
		return
	}
	name, count, r := match[1], number(match[2]), &o.result
	if i := slices.IndexFunc(r.Actions, func(a search.ActionCount) bool { return a.Name == name }); i >= 0 {
		r.Actions[i].Count += count
	} else {
		r.Actions = append(r.Actions, search.ActionCount{Name: name, Count: count})
	}
}

func (o *output) takeStats(m message) {
	if o.job.Walks != nil {
		return // for walks, countStep does the counting
	}
	stats := &o.result.Stats
	if n := counts.FindStringSubmatch(m.text); n != nil {
		stats.Generated, stats.Distinct, stats.Queued = number(n[1]), number(n[2]), number(n[3])
	}
	if n := depth.FindStringSubmatch(m.text); n != nil {
		stats.Depth = int(number(n[1]))
	}
	if m.code == codeProgress {
		o.reportProgress()
	}
}

func (o *output) reportProgress() {
	if o.job.Progress != nil {
		o.result.Elapsed = time.Since(o.started)
		o.job.Progress(o.result.Stats)
	}
}

// takeState reads a heading, and then an assignment for each variable.
func (o *output) takeState(text string) error {
	r := &o.result
	var step search.Step
	if heading := stepHeading.FindStringSubmatch(text); heading != nil {
		step.Action.Name = heading[2]
	}
	starts := assignment.FindAllStringSubmatchIndex(text, -1)
	if len(r.Trace) == 0 {
		for _, at := range starts {
			r.Variables = append(r.Variables, text[at[2]:at[3]])
		}
		slices.Sort(r.Variables)
	}
	step.State = make(eval.State, len(r.Variables))
	for _, at := range slices.Backward(starts) {
		name := text[at[2]:at[3]]
		v, err := syntax.ParseValue(text[at[1]:])
		if err != nil {
			return fmt.Errorf("TLC reports %s %s, but its value of %s cannot be read: %w", r.Verdict, r.Property, name, err)
		}
		if i := slices.Index(r.Variables, name); i >= 0 {
			step.State[i] = v
		}
		text = text[:at[0]]
	}
	r.Trace = append(r.Trace, step)
	return nil
}

// number reads digits that a regular expression has matched.
func number(digits string) int64 {
	n, _ := strconv.ParseInt(strings.ReplaceAll(digits, ",", ""), 10, 64)
	return n
}
