package datadir

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// An operator knows a node by its name. The protocol knows it by its id: the name, a
// slash, and random text that is drawn when its directory is first used.

// MaxName is the most bytes that a node's name may have.
const MaxName = 64

// RandomText returns 13 random characters, enough to make a name unique.
func RandomText() string { return strings.ToLower(rand.Text()[:13]) }

// NewID draws an id for a name.
func NewID(name string) string { return name + "/" + RandomText() }

// NameOf returns the name in an id, or "".
func NameOf(id string) string { return id[:max(strings.LastIndexByte(id, '/'), 0)] }

// IDNamed returns the id of the member with a name, or "".
func IDNamed(members replica.Configuration, name string) string {
	if i := slices.IndexFunc(members, func(m replica.Member) bool { return NameOf(m.ID) == name }); i >= 0 {
		return members[i].ID
	}
	return ""
}

// Member is a member as an operator sees it.
type Member struct {
	Name string           `json:"name"`
	Role replica.Suffrage `json:"role"`
}

// MembersOf lists a configuration by name. The list is never nil, so JSON shows no null.
func MembersOf(configuration replica.Configuration) []Member {
	members := []Member{}
	for _, m := range configuration {
		members = append(members, Member{NameOf(m.ID), m.Suffrage})
	}
	return members
}

// CheckNameAndPath validates what an operator has given for a node.
func CheckNameAndPath(name, path string) error {
	if name == "" || len(name) > MaxName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("a node's name must be text of 1 to %d bytes, without control characters", MaxName)
	}
	if path == "" {
		return errors.New("a node needs a data directory")
	}
	return nil
}
