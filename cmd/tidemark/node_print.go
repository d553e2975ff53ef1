package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// printCell prints the JSON of a cell as lines that start with prefix. Each item first passes through prepare.
func (a *app) printCell(body io.Reader, named bool, holds db.Content, prefix string, prepare func(api.Item) (api.Item, error)) error {
	out := bufio.NewWriter(a.Stdout)
	for item, err := range itemsOf(body, named, holds) {
		if err == nil {
			item, err = prepare(item)
		}
		if err != nil {
			return errors.Join(err, out.Flush())
		}
		for _, line := range linesOf(item, named, holds) {
			if _, err := out.WriteString(prefix + line + "\n"); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}

// itemsOf yields a cell's named elements, or else its one value.
func itemsOf(body io.Reader, named bool, holds db.Content) iter.Seq2[api.Item, error] {
	if named {
		return api.Items(body)
	}
	return func(yield func(api.Item, error) bool) {
		var item api.Item
		var err error
		if holds == db.HoldsTotal {
			var counter api.Counter
			err = json.NewDecoder(body).Decode(&counter)
			item.Value = strconv.FormatInt(counter.Value, 10)
		} else {
			err = json.NewDecoder(body).Decode(&item.Register)
		}
		yield(item, err)
	}
}

// linesOf lists an item's value, and then its other siblings from the latest to the earliest.
func linesOf(item api.Item, named bool, holds db.Content) []string {
	if holds == db.HoldsNothing {
		return []string{oneLine(item.Name)}
	}
	others := slices.Clone(item.Siblings)
	slices.Reverse(others)
	if i := slices.Index(others, item.Value); i >= 0 {
		others = slices.Delete(others, i, i+1)
	}
	lines := slices.Insert(others, 0, item.Value)
	for i := range lines {
		lines[i] = oneLine(lines[i])
		if named {
			lines[i] = oneLine(item.Name) + "\t" + lines[i]
		}
	}
	return lines
}

// oneLine quotes a text that would not show as itself on a line of a terminal.
func oneLine(text string) string {
	if text == "" || strings.HasPrefix(text, `"`) || strings.ContainsFunc(text, unicode.IsControl) || !utf8.ValidString(text) {
		return strconv.Quote(text)
	}
	return text
}
