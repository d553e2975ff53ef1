// Package settings parses named values from text: a node's --set flags and
// configuration file, and the options in a simulator's script.
package settings

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Field is a variable that can be set from text.
type Field struct {
	takes string                      // completes "KEY must be ..."
	store func(text string) (ok bool) // changes nothing unless it returns true
}

// Set parses text and stores it in the variable. On an error the variable is unchanged, and the
// message refers to it as name.
func (f Field) Set(name, text string) error {
	if !f.store(text) {
		return fmt.Errorf("%s must be %s, not %.80q", name, f.takes, text)
	}
	return nil
}

// Fields are variables by their keys.
type Fields map[string]Field

// Set sets one field. noun is the user's word for a key, such as "option".
func (f Fields) Set(noun, key, text string) error {
	field, known := f[key]
	switch {
	case known:
		return field.Set(key, text)
	case len(f) == 0:
		return fmt.Errorf("unknown %s %.80q; there are none here", noun, key)
	default:
		return fmt.Errorf("unknown %s %.80q; the %ss are %s", noun, key, noun, strings.Join(slices.Sorted(maps.Keys(f)), ", "))
	}
}

// SetAll sets fields in the order of their keys, and stops at the first error.
func (f Fields) SetAll(noun string, texts map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		if err := f.Set(noun, key, texts[key]); err != nil {
			return err
		}
	}
	return nil
}

// Text takes any text.
func Text(into *string) Field {
	return Field{"text", func(text string) bool {
		*into = text
		return true
	}}
}

// OneOf takes one of the choices, and passes it to choose.
func OneOf(choose func(choice string), choices ...string) Field {
	return Field{"one of " + strings.Join(choices, ", "), func(text string) bool {
		known := slices.Contains(choices, text)
		if known {
			choose(text)
		}
		return known
	}}
}

// OnOff takes on, off, true or false, in upper or lower case.
func OnOff(into *bool) Field {
	return Field{"on or off", func(text string) bool {
		switch strings.ToLower(text) {
		case "on", "true":
			*into = true
		case "off", "false":
			*into = false
		default:
			return false
		}
		return true
	}}
}

// Number takes a whole number from least to most.
func Number(into *int, least, most int) Field {
	return inRange(wholeNumber(int64(least), int64(most)), into, least, most, strconv.Atoi)
}

// Duration takes a duration from least to most, as [time.ParseDuration] reads it.
func Duration(into *time.Duration, least, most time.Duration) Field {
	takes := fmt.Sprintf("a duration from %s to %s, such as 500ms", formatLimit(least), formatLimit(most))
	return inRange(takes, into, least, most, time.ParseDuration)
}

// Milliseconds takes a duration up to most, written as a whole number of milliseconds.
func Milliseconds(into *time.Duration, most time.Duration) Field {
	return Field{wholeNumber(0, most.Milliseconds()), func(text string) bool {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < 0 || n > most.Milliseconds() {
			return false
		}
		*into = time.Duration(n) * time.Millisecond
		return true
	}}
}

func inRange[T int | time.Duration](takes string, into *T, least, most T, parse func(string) (T, error)) Field {
	return Field{takes, func(text string) bool {
		value, err := parse(text)
		if err != nil || value < least || value > most {
			return false
		}
		*into = value
		return true
	}}
}

func wholeNumber(least, most int64) string {
	return fmt.Sprintf("a whole number from %d to %d", least, most)
}

// formatLimit writes an hour as 1h, where Duration.String gives 1h0m0s.
func formatLimit(d time.Duration) string { return strings.Replace(d.String(), "h0m0s", "h", 1) }
