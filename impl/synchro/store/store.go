package host

import (
	"encoding/binary"
	"hash/maphash"
	"iter"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tidemark-project/tidemark/impl/platform/codec"
)

const (
	bucketCount = 4096
	chunkBytes  = 256 << 10
)

// store is the committed keys and values, in memory. Its buckets are copied on
// write, so taking a view of a million keys does not hold up a commit.
type store struct {
	seed    maphash.Seed
	buckets buckets
	shared  [bucketCount]bool // with some view
	keys    int
	bytes   int
	digest  uint64      // the sum of entryDigest over the contents
	terms   []termStart // of every term since the oldest that it knows of
}

type buckets [bucketCount]map[string]string

// termStart is the place of a PROMOTE row. It outlives the row, so that a replica
// can tell whether a snapshot continues its own history.
type termStart struct{ index, term uint64 }

// A pair with one of these keys is no put. No client's key can be one, since
// they are not UTF-8.
const (
	deleteKey = "\xffdelete" // the value is the key to delete
	termKey   = "\xffterm"   // the value is a termStart
)

// view is a store at one moment. It never changes, so any goroutine may read it.
type view struct {
	buckets buckets
	terms   []termStart
}

func newStore() *store { return &store{seed: maphash.MakeSeed()} }

func (s *store) bucketOf(key string) uint64 { return maphash.String(s.seed, key) % bucketCount }

func (s *store) get(key string) (value string, found bool) {
	value, found = s.buckets[s.bucketOf(key)][key]
	return value, found
}

func entryDigest(key, value string) uint64 { return xxh3.HashStringSeed(value, xxh3.HashString(key)) }

// writable returns the key's bucket, which no view shares.
func (s *store) writable(key string) map[string]string {
	i := s.bucketOf(key)
	if s.buckets[i] == nil {
		s.buckets[i] = map[string]string{}
	} else if s.shared[i] {
		s.buckets[i] = maps.Clone(s.buckets[i])
	}
	s.shared[i] = false
	return s.buckets[i]
}

func (s *store) put(key, value string) {
	bucket := s.writable(key)
	s.discount(bucket, key)
	bucket[key] = value
	s.keys, s.bytes, s.digest = s.keys+1, s.bytes+len(key)+len(value), s.digest+entryDigest(key, value)
}

func (s *store) delete(key string) {
	bucket := s.writable(key)
	s.discount(bucket, key)
	delete(bucket, key)
}

// discount takes a key's present value, if it has one, out of the totals.
func (s *store) discount(bucket map[string]string, key string) {
	if old, found := bucket[key]; found {
		s.keys, s.bytes, s.digest = s.keys-1, s.bytes-len(key)-len(old), s.digest-entryDigest(key, old)
	}
}

// termAt returns the term of an applied row, if the store knows it.
func (s *store) termAt(index uint64) (term uint64, known bool) {
	for _, start := range slices.Backward(s.terms) {
		if start.index <= index {
			return start.term, true
		}
	}
	return 0, false
}

// appendPut encodes one put. A transaction is a run of them, and so is a chunk
// of a snapshot.
func appendPut(dst []byte, key, value string) []byte {
	return codec.AppendBytes(codec.AppendBytes(dst, key), value)
}

func (s *store) apply(puts []byte) error {
	r := codec.NewReader(puts)
	for r.More() {
		switch key := r.Text(); key {
		case deleteKey:
			s.delete(r.Text())
		case termKey:
			value := codec.NewReader(r.Bytes())
			s.terms = append(s.terms, termStart{value.Uvarint(), value.Uvarint()})
			if err := value.Finish(); err != nil {
				return err
			}
		default:
			s.put(key, r.Text())
		}
	}
	return r.Finish()
}

func (s *store) view() *view {
	for i := range s.shared {
		s.shared[i] = true
	}
	return &view{s.buckets, slices.Clip(s.terms)}
}

// chunks yields the view's contents and then an empty chunk, which marks the
// end. Each chunk is valid until the next.
func (v *view) chunks() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var chunk []byte
		for _, start := range v.terms {
			chunk = appendPut(chunk, termKey, string(binary.AppendUvarint(binary.AppendUvarint(nil, start.index), start.term)))
		}
		for _, bucket := range &v.buckets {
			for key, value := range bucket {
				if chunk = appendPut(chunk, key, value); len(chunk) < chunkBytes {
					continue
				}
				if !yield(chunk) {
					return
				}
				chunk = chunk[:0]
			}
		}
		if len(chunk) == 0 || yield(chunk) {
			yield(nil)
		}
	}
}
