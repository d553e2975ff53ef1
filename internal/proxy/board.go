package proxy

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// Board is a set of links by name, driven by text commands.
type Board map[string]*Link

// Status describes one link of a board.
type Status struct {
	Link   string `json:"link"`
	Listen string `json:"listen"`
	Target string `json:"target"`
	State  State  `json:"state"`
}

// Add starts a link given as NAME=LISTEN,TARGET.
func (b Board) Add(spec string) error {
	name, addrs, _ := strings.Cut(spec, "=")
	listen, target, ok := strings.Cut(addrs, ",")
	if !ok || name == "" || strings.ContainsAny(name, " \t/*?[\\") {
		return fmt.Errorf("link %q: want NAME=LISTEN,TARGET, as in a-b=127.0.0.1:9002,127.0.0.1:7002", spec)
	}
	if b[name] != nil {
		return fmt.Errorf("link %q is given twice", name)
	}
	link, err := Listen(listen, target)
	if err != nil {
		return fmt.Errorf("link %q: %w", name, err)
	}
	b[name] = link
	return nil
}

var commands = map[string]func(*Link){
	"cut":    (*Link).Cut,
	"stall":  (*Link).Stall,
	"heal":   (*Link).Heal,
	"status": func(*Link) {},
}

// Do runs cut, stall, heal or status on the links that match any of the shell
// patterns, or on all if there is none. On an error it changes nothing.
func (b Board) Do(command string, patterns ...string) ([]Status, error) {
	apply := commands[command]
	if apply == nil {
		return nil, fmt.Errorf("unknown command %q: want cut, stall, heal or status", command)
	}
	if len(patterns) == 0 {
		patterns = []string{"*"}
	}
	chosen := Board{}
	for _, pattern := range patterns {
		found := false
		for name, link := range b {
			if ok, _ := path.Match(pattern, name); ok { // a malformed pattern matches nothing
				chosen[name], found = link, true
			}
		}
		if !found {
			return nil, fmt.Errorf("no link matches %q", pattern)
		}
	}
	var statuses []Status
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		link := chosen[name]
		apply(link)
		statuses = append(statuses, Status{name, link.Addr(), link.Target(), link.State()})
	}
	return statuses, nil
}

// Close closes every link.
func (b Board) Close() (err error) {
	for _, link := range b {
		err = errors.Join(err, link.Close())
	}
	return err
}
