package api

import (
	"encoding/base64"
	"fmt"
	"slices"
	"unicode/utf8"
)

// Base64 is the Encoding of a body whose strings are all in base64, because
// one of them is not UTF-8, which JSON cannot carry. Otherwise Encoding is absent.
const Base64 = "base64"

// Encode returns values as JSON can carry them, and the Encoding that says how.
func Encode[V string | []byte](values []V) (texts []string, encoding string) {
	texts = make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	if !slices.ContainsFunc(texts, func(text string) bool { return !utf8.ValidString(text) }) {
		return texts, ""
	}
	for i, value := range values {
		texts[i] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	return texts, Base64
}

// Decode undoes Encode.
func Decode(texts []string, encoding string) ([]string, error) {
	if encoding == "" {
		return texts, nil
	}
	if encoding != Base64 {
		return nil, fmt.Errorf("the only encoding is %q, not %.40q", Base64, encoding)
	}
	values := make([]string, len(texts))
	for i, text := range texts {
		value, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return nil, fmt.Errorf("%.40q is not base64: %w", text, err)
		}
		values[i] = string(value)
	}
	return values, nil
}

// NewEdit returns the Edit that adds and removes these elements, whatever their bytes.
func NewEdit(add, remove []string) Edit {
	texts, encoding := Encode(slices.Concat(add, remove))
	return Edit{texts[:len(add):len(add)], texts[len(add):], encoding}
}

// Elements returns the elements that the edit adds and removes, decoded.
func (e Edit) Elements() (add, remove []string, err error) {
	add, err = Decode(e.Add, e.Encoding)
	if err != nil {
		return nil, nil, err
	}
	remove, err = Decode(e.Remove, e.Encoding)
	return add, remove, err
}

// Members returns the set's elements, decoded.
func (s Set) Members() ([]string, error) { return Decode(s.Elements, s.Encoding) }

// Values returns the register's siblings, decoded.
func (r Register) Values() ([]string, error) { return Decode(r.Siblings, r.Encoding) }
