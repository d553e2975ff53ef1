package api

import (
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Item is an element of a Set or a field of a Map. The Encoding of its Register is that of its Name too.
type Item struct {
	Name string
	Register
}

// Decoded returns the item with its name and values as they were written.
func (i Item) Decoded() (Item, error) {
	if i.Encoding == "" {
		return i, nil
	}
	texts, err := Decode(slices.Concat([]string{i.Name, i.Value}, i.Siblings), i.Encoding)
	if err != nil {
		return Item{}, err
	}
	return Item{texts[0], Register{Value: texts[1], Siblings: texts[2:]}}, nil
}

var errStopped = errors.New("the loop has ended")

// Items yields the items of a Set or a Map as its JSON arrives, and stops after an error. It relies on
// a node sending the encoding first.
func Items(body io.Reader) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		// To look for repeated names, the decoder would have to keep them all.
		d := itemDecoder{Decoder: jsontext.NewDecoder(body, jsontext.AllowDuplicateNames(true)), yield: yield}
		if err := d.each('{', d.member); err != nil && !errors.Is(err, errStopped) {
			yield(Item{}, err)
		}
	}
}

type itemDecoder struct {
	*jsontext.Decoder
	encoding string
	yield    func(Item, error) bool
}

// each reads an object or an array, and calls read at each of its members.
func (d *itemDecoder) each(opening jsontext.Kind, read func() error) error {
	token, err := d.ReadToken()
	if err == nil && token.Kind() != opening {
		return errors.New("the answer is neither a set nor a map")
	}
	for err == nil && d.PeekKind() != '}' && d.PeekKind() != ']' {
		err = read()
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

func (d *itemDecoder) member() error {
	name, err := d.ReadToken()
	if err != nil {
		return err
	}
	switch name.String() {
	case "encoding":
		return json.UnmarshalDecode(d.Decoder, &d.encoding)
	case "elements":
		return d.each('[', func() error { return d.item(false) })
	case "fields":
		return d.each('{', func() error { return d.item(true) })
	}
	return d.SkipValue()
}

func (d *itemDecoder) item(hasValue bool) error {
	name, err := d.ReadToken()
	if err != nil {
		return err
	}
	item := Item{Name: name.String()}
	if hasValue {
		var value Register
		if err := json.UnmarshalDecode(d.Decoder, &value); err != nil {
			return err
		}
		item.Register = value
	}
	item.Encoding = d.encoding
	if !d.yield(item, nil) {
		return errStopped
	}
	return nil
}
