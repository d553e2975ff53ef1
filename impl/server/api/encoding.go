package api

import (
	"encoding/base64"
	"fmt"
	"maps"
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

// Key is a key in one of its two forms: as text if it is UTF-8, and otherwise in base64.
type Key struct {
	Text   *string `json:"key,omitzero"`
	Base64 *[]byte `json:"key_base64,omitzero"`
}

// NewKey returns a key in the form that JSON can carry.
func NewKey(key string) Key {
	if utf8.ValidString(key) {
		return Key{Text: &key}
	}
	return Key{Base64: new([]byte(key))}
}

// Decoded returns the key, whatever its form.
func (k Key) Decoded() string {
	switch {
	case k.Text != nil:
		return *k.Text
	case k.Base64 != nil:
		return string(*k.Base64)
	}
	return ""
}

// NewEdit returns the Edit that adds and removes these elements, whatever their bytes.
func NewEdit(add, remove []string) Edit { return Edit{Add: add, Remove: remove}.Encoded() }

// Encoded returns the edit as JSON can carry it. One that has an Encoding is so already.
func (e Edit) Encoded() Edit {
	if e.Encoding != "" {
		return e
	}
	texts, encoding := Encode(e.texts())
	return e.with(texts, encoding)
}

// Decoded undoes Encoded.
func (e Edit) Decoded() (Edit, error) {
	if e.Encoding == "" {
		return e, nil
	}
	texts, err := Decode(e.texts(), e.Encoding)
	if err != nil {
		return Edit{}, err
	}
	return e.with(texts, ""), nil
}

// texts lists all the edit's strings, in the order in which with takes them.
func (e Edit) texts() []string {
	texts := slices.Concat(e.Add, e.Remove)
	for _, name := range slices.Sorted(maps.Keys(e.Put)) {
		texts = append(texts, name, e.Put[name])
	}
	return texts
}

func (e Edit) with(texts []string, encoding string) Edit {
	adds, removes := len(e.Add), len(e.Add)+len(e.Remove)
	converted := Edit{Add: texts[:adds:adds], Remove: texts[adds:removes:removes], Encoding: encoding}
	if len(e.Put) > 0 {
		converted.Put = make(map[string]string, len(e.Put))
	}
	for field := range slices.Chunk(texts[removes:], 2) {
		converted.Put[field[0]] = field[1]
	}
	return converted
}

// Elements returns the elements that the edit adds and removes, decoded.
func (e Edit) Elements() (add, remove []string, err error) {
	decoded, err := e.Decoded()
	return decoded.Add, decoded.Remove, err
}

// Members returns the set's elements, decoded.
func (s Set) Members() ([]string, error) { return Decode(s.Elements, s.Encoding) }

// Values returns the register's siblings, decoded.
func (r Register) Values() ([]string, error) { return Decode(r.Siblings, r.Encoding) }
