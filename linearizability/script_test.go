package linearizability

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// script makes a history of steps that follow each other, separated by ";".
// A step is "REPLICA OP ARGUMENTS". Keys s and t are sets, r is a register,
// n a counter and m a map, all in one shard. Writes are named 1, 2, ... in order.
//
//	a add s x y    returns; "add?" never does, and "add!" is applied at a before it returns
//	a read s x y   and "final" for a final read; "* final" reads a and b
//	a put m f:v    a map's field; likewise "delete m f" and "read m f:v g:w"
//	a/p read s     in the session p
//	b apply 1      and likewise issue, and install, restart and wipe with what they hold
func script(text string) (h History) {
	var clock int64
	now := func() *int64 { clock++; return new(clock) }
	writes := 0
	for step := range strings.SplitSeq(text, ";") {
		words := strings.Fields(step)
		verb, args := words[1], words[2:]
		for _, replica := range strings.Fields(strings.Replace(words[0], "*", "a b", 1)) {
			op := Op{Kind: Kind(strings.TrimRight(verb, "?!"))}
			op.Replica, op.Session, _ = strings.Cut(replica, "/")
			switch op.Kind {
			case Issue, Apply:
				op.ID, op.At = args[0], now()
			case Install, Restart, Wipe:
				op.At = now()
				if len(args) > 0 || op.Kind == Install {
					op.Holds = args
				}
			case Read, "final":
				op.Kind, op.Final, op.Call, op.Return = Read, verb == "final", now(), now()
				op.fill(args[0], args[1:])
			default:
				writes++
				op.ID, op.Call = strconv.Itoa(writes), now()
				op.fill(args[0], args[1:])
				if strings.HasSuffix(verb, "!") {
					h = append(h, Op{Kind: Apply, Replica: replica, ID: op.ID, At: now()})
				}
				if !strings.HasSuffix(verb, "?") {
					op.Return = now()
				}
			}
			h = append(h, op)
		}
	}
	return h
}

func (op *Op) fill(key string, args []string) {
	op.Key, op.Shard = key, "one"
	number, _ := strconv.ParseInt(strings.Join(args, ""), 10, 64)
	switch {
	case key == "m" && op.Kind == Read:
		op.Fields = map[string][]string{}
		for _, arg := range args {
			field, value, _ := strings.Cut(arg, ":")
			op.Fields[field] = append(op.Fields[field], value)
		}
	case key == "m":
		field, value, _ := strings.Cut(args[0], ":")
		op.Field = &field
		if op.Kind == Put {
			op.Value = &value
		}
	case op.Kind == Put:
		op.Value = &args[0]
	case op.Kind == Increment:
		op.Delta = &number
	case op.Kind == Delete:
	case key == "r":
		op.Siblings = args
	case key == "n":
		op.Count = &number
	default:
		op.Elements = args
	}
}

// failing returns the checks that reject a history.
func failing(t *testing.T, h History) (checks []string) {
	report, err := Check(t.Context(), h)
	require.NoError(t, err)
	for _, fault := range report.Faults {
		checks = append(checks, fault.Check)
	}
	require.Equal(t, map[bool]Verdict{true: OK, false: Violated}[len(checks) == 0], report.Verdict)
	slices.Sort(checks)
	return checks
}
