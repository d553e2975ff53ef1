// Package reach lets a fuzz target tell the campaign which actions it has
// reached. Fuzzing happens in worker processes whose output is thrown away, so
// they append to a file.
package reach

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
)

// Variable is the environment variable that names the file.
const Variable = "TIDEMARK_FUZZ_REACHED"

// Actions says, for each action, whether it has been reached.
type Actions map[string]bool

// Expect returns the named actions, none of them reached.
func Expect(names []string) Actions {
	a := Actions{}
	for _, name := range names {
		a[name] = false
	}
	return a
}

// Note marks the actions that one execution took, and writes to the file if any is new.
func (a Actions) Note(taken map[string]int) error {
	anyNew := false
	for name, count := range taken {
		if count > 0 && !a[name] {
			a[name], anyNew = true, true
		}
	}
	if !anyNew || os.Getenv(Variable) == "" {
		return nil
	}
	var lines strings.Builder
	for name, reached := range a {
		fmt.Fprintln(&lines, name, reached)
	}
	file, err := os.OpenFile(os.Getenv(Variable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(lines.String())
	return errors.Join(err, file.Close())
}

// Read adds up what the workers wrote to a file. Most targets write none.
func Read(path string) (Actions, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	a := Actions{}
	for line := range strings.Lines(string(text)) {
		name, reached, _ := strings.Cut(line, " ")
		a[name] = a[name] || reached == "true\n"
	}
	return a, err
}

func (a Actions) String() string {
	missed := slices.DeleteFunc(slices.Sorted(maps.Keys(a)), func(name string) bool { return a[name] })
	if len(missed) == 0 {
		return fmt.Sprintf("reached all %d actions", len(a))
	}
	return fmt.Sprintf("reached %d of %d actions, and not %s", len(a)-len(missed), len(a), strings.Join(missed, ", "))
}
