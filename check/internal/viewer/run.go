// Package viewer draws a trace or a counterexample, as one self-contained HTML
// page or as a Mermaid sequence diagram.
//
// Every name and label is made here, so both drawings use the same words. The
// page's script only lays them out.
package viewer

import (
	"fmt"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/blame"
)

// Run is a trace or a counterexample, ready to draw. The page reads it as JSON.
type Run struct {
	Title   string   `json:"title"`
	Verdict string   `json:"verdict"`
	Failed  bool     `json:"failed"`
	Off     []string `json:"off,omitempty"`
	Shards  []*Shard `json:"shards"`
}

// Shard is the steps of one shard in one order. Step 0 is the initial state.
type Shard struct {
	Name     string    `json:"name"`
	Lanes    []string  `json:"lanes"`
	Steps    []Step    `json:"steps"`
	Messages []Message `json:"messages,omitempty"`
	Rows     []Row     `json:"rows,omitempty"`
	Items    []Item    `json:"items,omitempty"`
	Failure  *Failure  `json:"failure,omitempty"`

	protocol Protocol
}

// noLane is the lane of what belongs to no process.
const noLane = -1

// Step is one action. Lanes, messages, rows and items are indexes into its shard's lists.
type Step struct {
	Lane    int      `json:"lane"`
	Action  string   `json:"action"`
	Label   string   `json:"label"`
	Args    []string `json:"args,omitempty"`
	Place   string   `json:"place,omitempty"` // file and line
	Quiet   bool     `json:"quiet,omitempty"` // bookkeeping
	Recv    *int     `json:"recv,omitempty"`
	Send    []int    `json:"send,omitempty"`
	Changes []Change `json:"changes,omitempty"`
}

// Message is one sending of a message. It may arrive never, once or again.
type Message struct {
	From     int    `json:"from"`
	To       int    `json:"to"`
	Label    string `json:"label"`
	Text     string `json:"text"`
	Sent     int    `json:"sent"` // 0 if no step sends it
	Arrivals []int  `json:"arrivals,omitempty"`
}

// Row is a line of the state table. It holds a bag of items for each lane.
type Row struct {
	Name string `json:"name"`
	Hint string `json:"hint,omitempty"`
	Main bool   `json:"main,omitempty"` // shown first, and always
}

// Item is a member of a set, a point of a function, or a whole plain value.
type Item struct {
	Text string `json:"text"`
	Hint string `json:"hint,omitempty"`
}

// Change edits one lane's items in one row. It can be undone, so the page needs
// no copies of states.
type Change struct {
	Lane   int   `json:"lane"`
	Row    int   `json:"row"`
	Add    []int `json:"add,omitempty"`
	Remove []int `json:"remove,omitempty"`
}

// Failure marks and explains the step at which a run goes wrong.
type Failure struct {
	Step       int               `json:"step"`
	Headline   string            `json:"headline"`
	Reason     string            `json:"reason,omitempty"`
	Facts      []Fact            `json:"facts,omitempty"`
	Definition *blame.Definition `json:"definition,omitempty"`
	LoopTo     *int              `json:"loopTo,omitempty"`     // the step whose state follows the last for ever
	LoopAction string            `json:"loopAction,omitempty"` // the action that leads back there
}

// Fact is an expression and its value at the failing step.
type Fact struct {
	Expression string `json:"expression"`
	Value      string `json:"value"`
}

// Only returns the run with just the named shard.
func (r *Run) Only(shard string) (*Run, error) {
	var names []string
	for _, s := range r.Shards {
		names = append(names, s.Name)
		if s.Name == shard {
			only := *r
			only.Shards = []*Shard{s}
			return &only, nil
		}
	}
	return nil, fmt.Errorf("there is no shard %q; the run has %q", shard, names)
}

// failing returns the shard that has the failure, or else the first.
func (r *Run) failing() *Shard {
	return r.Shards[max(0, slices.IndexFunc(r.Shards, func(s *Shard) bool { return s.Failure != nil }))]
}
