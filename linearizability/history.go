// Package linearizability judges recorded histories of replicated sets,
// registers, counters and maps. docs/histories.md says what each check proves.
//
// It shares no code with the implementation, and knows nothing of dots,
// contexts or frontiers: a state is a set of writes, and a value follows from it.
//
//	rule.go         for each type, what a read returns, given the writes that are visible
//	order.go        what each write saw, and whether deliveries respect that
//	replica.go      porcupine's model of one replica, with deliveries as operations
//	cluster.go      porcupine's model of a whole cluster, with deliveries hidden
//	worlds.go       that model's guesses at the deliveries, and what a step makes of each
//	session.go      which calls carry a token
//	convergence.go  the final reads
//
// Package internal/workload/convergence records histories of the real database.
package linearizability

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Kind is what an Op does.
type Kind string

// What clients ask for. These last from Call to Return.
const (
	Add       Kind = "add"       // Elements to a set
	Remove    Kind = "remove"    // Elements from a set
	Put       Kind = "put"       // a register's Value, or that of a map's Field
	Delete    Kind = "delete"    // a register's values, or those of a map's Field
	Increment Kind = "increment" // a counter by Delta
	Read      Kind = "read"      // returns Elements, Siblings, Count or Fields
)

// What happens to a replica. Each takes place at one moment, Op.At.
const (
	Issue   Kind = "issue"   // it fixes what its write Op.ID has seen; with no Issue, its Apply does that
	Apply   Kind = "apply"   // the write Op.ID, its own or another's, becomes visible
	Install Kind = "install" // it installs a snapshot, and then has the writes in Op.Holds
	Restart Kind = "restart" // it starts again from its disk, with the writes in Op.Holds
	Wipe    Kind = "wipe"    // it starts again from an empty disk or an old copy, with the writes in Op.Holds
)

// Op is one line of a history.
type Op struct {
	Kind    Kind   `json:"op"`
	Replica string `json:"replica"`
	// Key names a cell. Keys of one Shard are promised causal order among them.
	Key   string `json:"key,omitzero"`
	Shard string `json:"shard,omitzero"`
	ID    string `json:"id,omitzero"`
	// Session names a client that carries its token from each call to the next, at any replica.
	Session string `json:"session,omitzero"`

	Elements []string            `json:"elements,omitzero"`
	Field    *string             `json:"field,omitzero"`
	Value    *string             `json:"value,omitzero"`
	Delta    *int64              `json:"delta,omitzero"`
	Siblings []string            `json:"siblings,omitzero"` // the last writer's comes last
	Count    *int64              `json:"count,omitzero"`
	Fields   map[string][]string `json:"fields,omitzero"` // the siblings of each
	Holds    []string            `json:"holds,omitzero"`
	// Final marks a read that was made once the cluster had converged.
	Final bool `json:"final,omitzero"`

	Call   *int64 `json:"call,omitzero"`
	Return *int64 `json:"return,omitzero"` // nil if a write may or may not have happened
	At     *int64 `json:"at,omitzero"`

	line int // in the file that it came from, or would be saved to
}

// History is what happened in one cluster. All its times come from one clock.
type History []Op

// Observed reports whether the history says when writes were applied. If not, it is a black box.
func (h History) Observed() bool {
	return slices.ContainsFunc(h, func(op Op) bool { return op.Kind == Apply })
}

// BlackBox returns what the clients and an operator could have recorded by themselves.
func (h History) BlackBox() History {
	var outside History
	for _, op := range h {
		if op.Kind != Issue && op.Kind != Apply && op.Kind != Install {
			op.ID, op.Holds = "", nil
			outside = append(outside, op)
		}
	}
	return outside
}

func (op *Op) isWrite() bool      { return op.Call != nil && op.Kind != Read }
func (op *Op) acknowledged() bool { return op.isWrite() && op.Return != nil }

func (op *Op) String() string {
	text := op.action() + " at " + quote(op.Replica)
	if op.Session != "" {
		text += " in session " + quote(op.Session)
	}
	return text
}

// register names what a put or a delete writes.
func (op *Op) register() string {
	if op.Field == nil {
		return quote(op.Key)
	}
	return quote(op.Key) + "." + quote(*op.Field)
}

func (op *Op) action() string {
	text := string(op.Kind)
	switch op.Kind {
	case Add, Remove:
		text += fmt.Sprintf(" %s in %s", quoteAll(op.Elements), quote(op.Key))
	case Put:
		text += fmt.Sprintf(" %s in %s", quote(*op.Value), op.register())
	case Delete:
		text += " " + op.register()
	case Increment:
		text += fmt.Sprintf(" %s by %d", quote(op.Key), *op.Delta)
	case Read:
		text += fmt.Sprintf(" %s = %s", quote(op.Key), op.result())
	case Issue, Apply:
		text += " " + quote(op.ID)
	case Install, Restart, Wipe:
	}
	if op.Final {
		return "final " + text
	}
	return text
}

// quote also escapes "<" and "&", which matters: porcupine's page treats descriptions as HTML.
func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string never fails
	return string(quoted)
}

func quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return "{" + strings.Join(quoted, ", ") + "}"
}
