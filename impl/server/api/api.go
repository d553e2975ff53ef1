// Package api holds the JSON bodies of a node's HTTP API, for server and client alike.
package api

import "encoding/json"

// TokenFile is where a node keeps its token, in its data directory, unless it is given one.
const TokenFile = "api.token"

// Started is the line that "tidemark node --json" prints once it serves.
type Started struct {
	Name   string `json:"name"`
	Listen string `json:"listen,omitempty"`
	HTTP   string `json:"http"`
}

// Set is the value of a set, or a page of it.
type Set struct {
	Elements []string `json:"elements"`
	Encoding string   `json:"encoding,omitempty"`
	More     bool     `json:"more,omitempty"` // the page is not the last
}

// Member is the answer to a test of an element that is in its set.
type Member struct {
	Member bool `json:"member"`
}

// Map is the value of a map, or a page of it. Its Encoding is that of all names and values.
type Map struct {
	Fields   map[string]Register `json:"fields"`
	Encoding string              `json:"encoding,omitempty"`
	More     bool                `json:"more,omitempty"`
}

// Scan is a page of a table's cells, in the order of their keys.
type Scan struct {
	Cells []Entry `json:"cells"`
	More  bool    `json:"more,omitempty"`
}

// Entry is a cell that a scan has found.
type Entry struct {
	Key
	// Value is what a read of the cell answers, such as a Set. It is absent from a scan of keys.
	Value json.RawMessage `json:"value,omitempty"`
}

// Change is a line of a watch. It has the key that has changed, or else All.
type Change struct {
	Key
	// All says that any key may have changed. Every watch begins so.
	All bool `json:"all,omitempty"`
}

// Edit is an atomic batch on one set, which takes Add, or on one map, which takes Put.
type Edit struct {
	Add      []string          `json:"add,omitempty"`
	Put      map[string]string `json:"put,omitempty"`
	Remove   []string          `json:"remove,omitempty"`
	Encoding string            `json:"encoding,omitempty"`
}

// Register is the value of a register: the last writer's, and all concurrent
// ones including that.
type Register struct {
	Value    string   `json:"value"`
	Siblings []string `json:"siblings"`
	Encoding string   `json:"encoding,omitempty"`
}

// Counter is the value of a counter.
type Counter struct {
	Value int64 `json:"value"`
}

// Increment is a write to a counter.
type Increment struct {
	Delta *int64 `json:"delta"`
}

// The limits on one POST /v1/writes. The size, in bytes, has room for the
// largest write even if JSON escapes all of it.
const (
	MaxWrites     = 1024
	MaxWritesSize = 1 << 20
)

// Write is one of the writes in a POST /v1/writes. It has a table, a key in
// one of its two forms, and exactly one of the other fields.
type Write struct {
	Table     string  `json:"table"`
	Key       *string `json:"key,omitzero"` // a pointer, since the empty key is valid and differs from none
	KeyBase64 *[]byte `json:"key_base64,omitzero"`
	Edit      *Edit   `json:"edit,omitzero"`
	Put       *string `json:"put,omitzero"`
	PutBase64 *[]byte `json:"put_base64,omitzero"`
	Delete    bool    `json:"delete,omitzero"`
	Delta     *int64  `json:"delta,omitzero"`
}

// Table describes a table.
type Table struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Registry bool   `json:"registry"`
}

// Leave says what a member's leave did, or would do.
type Leave struct {
	Member string `json:"member"`
	DryRun bool   `json:"dry_run"`
	// Truncatable counts the operations that only this member keeps from being truncated.
	Truncatable uint64 `json:"truncatable"`
	// OnlyThere counts the operations that this member is known to have, and no other is.
	OnlyThere uint64 `json:"only_there"`
}

// Status describes a node.
type Status struct {
	Name         string   `json:"name"`
	FrontierHash string   `json:"frontier_hash"`
	Members      []string `json:"members"` // with this node, sorted
	Peers        []Peer   `json:"peers"`
	Alarms       []Alarm  `json:"alarms"`
	Shards       []Shard  `json:"shards"`
	// Undelivered counts, once this node has left, the operations that no member is known to have.
	Undelivered uint64 `json:"undelivered,omitempty"`
}

// Peer is a node's view of another member, over all shards.
type Peer struct {
	Name      string `json:"name"`
	Address   string `json:"address"`
	Connected bool   `json:"connected"`
	// Unconfirmed counts the retained operations that it has not confirmed.
	Unconfirmed int `json:"unconfirmed"`
	// SilentSeconds is the time since it last reported, or since this node started.
	SilentSeconds float64 `json:"silent_seconds"`
	GapVerdicts   uint64  `json:"gap_verdicts"`
}

// Alarm is a condition that an operator should look at.
type Alarm struct {
	Name     string `json:"name"`
	Instance string `json:"instance,omitempty"` // the shard, if it concerns one
	Detail   string `json:"detail"`
}

// Shard describes one shard of a node.
type Shard struct {
	Instance     string `json:"instance"`
	FrontierHash string `json:"frontier_hash"`
	// ContentHash is a digest of the cells. Shards with equal frontiers have equal hashes.
	ContentHash string `json:"content_hash"`
	// Frontier has, for each origin, how many of its operations are applied.
	Frontier map[string]uint64 `json:"frontier"`
	Retained int               `json:"retained"`
	Holes    int               `json:"holes"`
	// Repair is "", "scheduled", "installing", "refolding" or "damaged".
	Repair   string `json:"repair,omitempty"`
	Installs uint64 `json:"installs"`
}
