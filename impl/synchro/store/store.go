// Package store is the state that Synchro's log replicates: keys and values, in memory.
// A transaction and a chunk of a snapshot have one encoding, a run of puts, which
// spec/synchro/formats.md defines.
package store

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/tidwall/btree"
	"github.com/zeebo/xxh3"

	"github.com/tidemark-project/tidemark/impl/platform/codec"
)

// chunkBytes is the size at which a chunk of a snapshot is closed.
const chunkBytes = 256 << 10

// A pair with one of these keys is no put. No client's key can be one, since
// they are not UTF-8.
const (
	deleteKey = "\xffdelete" // the value is the key to delete
	termKey   = "\xffterm"   // the value is a termStart
)

// Store is the committed keys and values. The zero value is empty, and one goroutine
// may use it. The tree is copied on write, so taking a View does not hold up a commit.
type Store struct {
	pairs  btree.Map[string, string]
	bytes  int         // of all keys and values
	digest uint64      // the sum of pairDigest over the pairs
	terms  []termStart // in order, of every term since the oldest that it knows of
}

// termStart is the place of a PROMOTE row. It outlives the row, so that a replica
// can tell whether a snapshot continues its own history.
type termStart struct{ index, term uint64 }

// Get returns a key's value.
func (s *Store) Get(key string) (value string, found bool) { return s.pairs.Get(key) }

// Len is the number of keys.
func (s *Store) Len() int { return s.pairs.Len() }

// Bytes is the size of all keys and values.
func (s *Store) Bytes() int { return s.bytes }

// Digest depends on the keys and values alone, and not on the order of the writes.
func (s *Store) Digest() uint64 { return s.digest }

func pairDigest(key, value string) uint64 { return xxh3.HashStringSeed(value, xxh3.HashString(key)) }

func (s *Store) put(key, value string) {
	if old, replaced := s.pairs.Set(key, value); replaced {
		s.subtract(key, old)
	}
	s.bytes += len(key) + len(value)
	s.digest += pairDigest(key, value)
}

func (s *Store) delete(key string) {
	if old, found := s.pairs.Delete(key); found {
		s.subtract(key, old)
	}
}

// subtract takes a pair out of the totals.
func (s *Store) subtract(key, value string) {
	s.bytes -= len(key) + len(value)
	s.digest -= pairDigest(key, value)
}

// BeginTerm notes the PROMOTE row with which a term begins.
func (s *Store) BeginTerm(index, term uint64) { s.terms = append(s.terms, termStart{index, term}) }

// ForgetTerms is for data that goes on in a new cluster, whose log starts again.
func (s *Store) ForgetTerms() { s.terms = nil }

// TermAt returns the term of an applied row, if the store knows it.
func (s *Store) TermAt(index uint64) (term uint64, known bool) {
	for _, start := range slices.Backward(s.terms) {
		if start.index <= index {
			return start.term, true
		}
	}
	return 0, false
}

// AppendPut adds a put to a transaction. The key must be UTF-8.
func AppendPut(txn []byte, key, value string) []byte {
	return codec.AppendBytes(codec.AppendBytes(txn, key), value)
}

// AppendDelete adds a delete to a transaction.
func AppendDelete(txn []byte, key string) []byte { return AppendPut(txn, deleteKey, key) }

// Apply takes in a transaction, or a chunk of a snapshot. After an error, the store holds a part of it.
func (s *Store) Apply(puts []byte) error {
	r := codec.NewReader(puts)
	for r.More() {
		switch key := r.Text(); key {
		case deleteKey:
			s.delete(r.Text())
		case termKey:
			value := codec.NewReader(r.Bytes())
			s.BeginTerm(value.Uvarint(), value.Uvarint())
			if err := value.Finish(); err != nil {
				return err
			}
		default:
			s.put(key, r.Text())
		}
	}
	return r.Finish()
}

// View is a store at one moment. It never changes, so any goroutine may read it.
type View struct {
	pairs *btree.Map[string, string]
	terms []termStart
}

// View takes constant time.
func (s *Store) View() *View { return &View{s.pairs.Copy(), slices.Clip(s.terms)} }

// All yields the keys and values, in order of key.
func (v *View) All() iter.Seq2[string, string] { return v.pairs.Scan }

// Chunks yields the view as a snapshot: its contents, and then an empty chunk, which
// marks the end. Each chunk is valid until the next.
func (v *View) Chunks() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var chunk []byte
		for _, start := range v.terms {
			place := binary.AppendUvarint(binary.AppendUvarint(nil, start.index), start.term)
			chunk = AppendPut(chunk, termKey, string(place))
		}
		for key, value := range v.All() {
			chunk = AppendPut(chunk, key, value)
			if len(chunk) < chunkBytes {
				continue
			}
			if !yield(chunk) {
				return
			}
			chunk = chunk[:0]
		}
		if len(chunk) == 0 || yield(chunk) {
			yield(nil)
		}
	}
}
