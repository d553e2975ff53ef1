package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Limits on a script. The checks of a run grow with the square of its writes.
const (
	MaxScriptSize = 1 << 20
	MaxCommands   = 10_000
	MaxNodes      = 9
)

// Script is a run, as a list of commands.
type Script struct {
	Name     string
	Commands []Command
}

// Command is one line of a script: words, and options written as name=value.
type Command struct {
	Line    int
	Words   []string
	Options map[string]string
}

// Parse reads a script. Run finds out whether its commands make sense.
func Parse(name, text string) (Script, error) {
	script := Script{Name: name}
	if len(text) > MaxScriptSize {
		return script, fmt.Errorf("%s:1: a script may have %d bytes at most", name, MaxScriptSize)
	}
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		number++
		line, _, _ = strings.Cut(line, "#")
		command := Command{Line: number, Options: map[string]string{}}
		for word := range strings.FieldsSeq(line) {
			option, value, isOption := strings.Cut(word, "=")
			if _, twice := command.Options[option]; isOption && (twice || len(command.Words) == 0) {
				return script, fmt.Errorf("%s:%d: option %q comes twice, or before the command", name, number, option)
			} else if isOption {
				command.Options[option] = value
			} else {
				command.Words = append(command.Words, word)
			}
		}
		if len(command.Words) > 0 {
			script.Commands = append(script.Commands, command)
		}
		if len(script.Commands) > MaxCommands {
			return script, fmt.Errorf("%s:%d: a script may have %d commands at most", name, number, MaxCommands)
		}
	}
	return script, nil
}

func (c Command) String() string {
	words := slices.Clone(c.Words)
	for _, option := range slices.Sorted(maps.Keys(c.Options)) {
		words = append(words, option+"="+c.Options[option])
	}
	return strings.Join(words, " ")
}

// String returns the text of the script.
func (s Script) String() string {
	var text strings.Builder
	for _, command := range s.Commands {
		text.WriteString(command.String() + "\n")
	}
	return text.String()
}
