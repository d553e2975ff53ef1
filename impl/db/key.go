package db

import (
	"fmt"

	"github.com/tidemark-project/tidemark/impl/platform/transport"
)

// Key is the secret that the members of a cluster share. It prints and marshals as
// "(cluster key)", so keep it in the file that "tidemark keygen" writes.
type Key [32]byte

// NewKey returns a random key.
func NewKey() Key { return Key(transport.NewKey()) }

// LoadKey reads a file that "tidemark keygen" wrote.
func LoadKey(path string) (Key, error) {
	key, err := transport.LoadKey(path)
	return Key(key), err
}

// String hides the key.
func (k Key) String() string { return transport.Key(k).String() }

// Format hides the key from every verb of package fmt.
func (k Key) Format(f fmt.State, verb rune) { transport.Key(k).Format(f, verb) }

// MarshalText hides the key from encoding/json and the like, and so from slog.
func (k Key) MarshalText() ([]byte, error) { return transport.Key(k).MarshalText() }
