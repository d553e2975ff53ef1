package prove

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// maxTail is how many bytes of tlapm's own words a problem quotes.
const maxTail = 2000

// output reads what tlapm prints in its toolbox mode: messages from @!!BEGIN to
// @!!END, whose fields start a line as @!!name:value.
type output struct {
	onProgress func(proved, total int)
	exit       error

	partial     []byte            // a line that has not ended
	message     map[string]string // the one being read
	obligations map[string]obligation
	announced   int // how many obligations tlapm said there are
	proved      int
	fatal       bool
	tail        string // the end of what it said besides obligations
}

type obligation struct {
	line   int
	status string
}

func (o obligation) isProved() bool { return o.status == "proved" || o.status == "trivial" }

func (o *output) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		o.partial = append(o.partial, line...)
		if bytes.HasSuffix(line, []byte("\n")) {
			o.readLine(strings.TrimRight(string(o.partial), "\r\n"))
			o.partial = o.partial[:0]
		}
	}
	return len(data), nil
}

func (o *output) readLine(line string) {
	field, isField := strings.CutPrefix(line, "@!!")
	name, value, _ := strings.Cut(field, ":")
	switch {
	case line == "@!!BEGIN":
		o.message = map[string]string{}
	case line == "@!!END":
		o.readMessage()
		o.message = nil
	case isField && name == "msg":
		o.note(value)
	case isField && o.message != nil:
		o.message[name] = value
	case o.message["type"] != "obligation" && line != "":
		o.note(line)
	}
}

func (o *output) note(line string) {
	o.tail += line + "\n"
	o.tail = o.tail[max(0, len(o.tail)-maxTail):]
}

func (o *output) readMessage() {
	switch o.message["type"] {
	case "error":
		o.fatal = true
	case "obligationsnumber":
		o.announced, _ = strconv.Atoi(o.message["count"]) // if it is no number, the counts will differ
	case "obligation":
		// Each back end reports in turn, and one proof is enough.
		id := o.message["id"]
		if o.obligations[id].isProved() {
			return
		}
		start, _, _ := strings.Cut(o.message["loc"], ":")
		line, _ := strconv.Atoi(start)
		o.obligations[id] = obligation{line, o.message["status"]}
		if o.obligations[id].isProved() {
			o.proved++
			o.onProgress(o.proved, o.announced)
		}
	}
}

// failedLines returns the lines of the obligations that every back end has given up on.
func (o *output) failedLines() (lines []int) {
	for ob := range maps.Values(o.obligations) {
		if ob.status == "failed" {
			lines = append(lines, ob.line)
		}
	}
	slices.Sort(lines)
	return lines
}

// problem says why the run decides nothing, or returns "". The exit status
// alone will not do: tlapm exits with 0 after some fatal errors.
func (o *output) problem() string {
	var problem string
	switch decided := o.proved + len(o.failedLines()); {
	case o.exit != nil:
		problem = fmt.Sprintf("tlapm failed (%v)", o.exit)
	case o.fatal:
		problem = "tlapm reported an error"
	case len(o.obligations) == 0:
		problem = "tlapm found no obligation"
	case decided != o.announced || decided != len(o.obligations):
		problem = fmt.Sprintf("tlapm decided %d obligations of %d", decided, max(o.announced, len(o.obligations)))
	default:
		return ""
	}
	return strings.TrimSpace(problem + "\n" + o.tail + string(o.partial))
}
