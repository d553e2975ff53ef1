package linearizability

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// The limits on a history.
const (
	MaxLines    = 50_000 // that are not blank
	MaxLineSize = 1 << 20
	MaxWrites   = 5_000
	// A restart, a wipe or an install is a step in the search of every key that it concerns.
	MaxKeyResets = 2_000_000
	// Without deliveries the search is exponential, so only a small history has a chance.
	MaxBlackBoxWrites   = 32 // in one shard
	MaxBlackBoxReplicas = 8
	MaxSessions         = 8 // in one shard
)

// Parse reads a history of one JSON object per line. Check validates the rest.
func Parse(r io.Reader) (History, error) {
	var h History
	lines, number := bufio.NewScanner(r), 1
	lines.Buffer(nil, MaxLineSize)
	for ; lines.Scan(); number++ {
		text := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(text) == 0 {
			continue
		}
		if len(h) == MaxLines {
			return nil, fmt.Errorf("line %d: a history has at most %d lines", number, MaxLines)
		}
		op := Op{line: number}
		if err := op.decode(text); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		h = append(h, op)
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, fmt.Errorf("line %d: a line has at most %d bytes", number, MaxLineSize)
	} else if err != nil {
		return nil, err
	}
	return h, nil
}

func (op *Op) decode(text []byte) error {
	if !utf8.Valid(text) {
		return errors.New("the text is not UTF-8")
	}
	if text[0] != '{' || !json.Valid(text) {
		return fmt.Errorf("expected one whole JSON object on the line, found %.60q", text)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields() // a misspelt "return" would excuse a lost write
	err := decoder.Decode(op)
	if mistyped, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return fmt.Errorf("%q holds a JSON %s where %s is expected", mistyped.Field, mistyped.Value, mistyped.Type)
	}
	if err == nil && bytes.Contains(text, []byte("null")) {
		return refuseNullInLists(text)
	}
	return err
}

// refuseNullInLists is needed because encoding/json reads a null string as "".
func refuseNullInLists(text []byte) error {
	var lists struct {
		Elements, Siblings, Holds []*string
		Fields                    map[string][]*string
	}
	if err := json.Unmarshal(text, &lists); err != nil {
		return err
	}
	siblings := slices.Concat(slices.Collect(maps.Values(lists.Fields))...)
	if slices.Contains(slices.Concat(lists.Elements, lists.Siblings, lists.Holds, siblings), nil) {
		return errors.New("a list holds null where a string is expected")
	}
	return nil
}

// Save writes what Parse reads.
func (h History) Save(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, op := range h {
		if err := encoder.Encode(op); err != nil {
			return err
		}
	}
	return nil
}

// shapes lists the fields that each kind of line needs, and those that it may have.
var shapes = map[Kind]struct{ needs, may string }{
	Add:       {"replica key call elements", "return shard id session"},
	Remove:    {"replica key call elements", "return shard id session"},
	Put:       {"replica key call value", "field return shard id session"},
	Delete:    {"replica key call", "field return shard id session"},
	Increment: {"replica key call delta", "return shard id session"},
	Read:      {"replica key call return", "elements siblings count fields shard final session"},
	Issue:     {"replica at id", ""},
	Apply:     {"replica at id", ""},
	Install:   {"replica at holds", "shard"},
	Restart:   {"replica at", "shard holds"},
	Wipe:      {"replica at", "shard holds"},
}

// validate checks a line by itself.
func (op *Op) validate() error {
	shape, known := shapes[op.Kind]
	if !known {
		return fmt.Errorf(`"op" is %.40q; it must be add, remove, put, delete, increment, read, issue, apply, install, restart or wipe`, op.Kind)
	}
	needs, may, results := strings.Fields(shape.needs), strings.Fields(shape.may), 0
	for _, field := range []struct {
		name    string
		present bool
	}{
		{"replica", op.Replica != ""}, {"key", op.Key != ""}, {"shard", op.Shard != ""}, {"id", op.ID != ""},
		{"elements", op.Elements != nil}, {"value", op.Value != nil}, {"delta", op.Delta != nil},
		{"siblings", op.Siblings != nil}, {"count", op.Count != nil}, {"holds", op.Holds != nil},
		{"field", op.Field != nil}, {"fields", op.Fields != nil}, {"session", op.Session != ""},
		{"final", op.Final}, {"call", op.Call != nil}, {"return", op.Return != nil}, {"at", op.At != nil},
	} {
		switch needed := slices.Contains(needs, field.name); {
		case needed && !field.present:
			return fmt.Errorf("%s needs %q", op.Kind, field.name)
		case field.present && !needed && !slices.Contains(may, field.name):
			return fmt.Errorf("%s takes no %q", op.Kind, field.name)
		case field.present && slices.Contains([]string{"elements", "siblings", "count", "fields"}, field.name):
			results++
		}
	}
	if op.Kind == Read && results != 1 {
		return errors.New(`read needs exactly one of "elements", "siblings", "count" and "fields"`)
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(op.Fields)), func(siblings []string) bool { return len(siblings) == 0 }) {
		return errors.New(`"fields" lists a field with no value; leave it out`)
	}
	if op.Return != nil && *op.Return < *op.Call {
		return fmt.Errorf("it returns at %d, before its call at %d", *op.Return, *op.Call)
	}
	return nil
}
