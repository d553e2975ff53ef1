package datadir

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"path/filepath"

	"github.com/tidemark-project/tidemark/impl/platform/vfs"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/scheduler"
)

// Identity is drawn when a data directory is first used. A node that loses its
// disk comes back as another node, since it has forgotten what it voted for and
// acknowledged: the model synchro-amnesia shows what would follow otherwise (rule J19).
type Identity struct {
	ID      string `json:"id"`             // the name, a slash, and random text
	Founder bool   `json:"founder"`        // Init made the directory
	Seed    string `json:"seed,omitempty"` // where it joins, if it replaces a damaged member
	Lifecycle
	Peers    scheduler.AddressBook `json:"peers,omitempty"`
	Checksum string                `json:"checksum,omitempty"` // release 0.1 wrote none
}

// Lifecycle is what has become of a node.
type Lifecycle struct {
	Stored   bool `json:"stored"`             // the log has held a record
	Member   bool `json:"member"`             // it has seen its registration commit
	Removed  bool `json:"removed"`            // and later its removal
	Diverged bool `json:"diverged,omitempty"` // its data differed from its leader's

	// These are copies of what the log says. If the log loses its tail, they keep the node from voting
	// or leading twice in one term.
	Cluster string `json:"cluster,omitempty"`
	Term    uint64 `json:"term,omitempty"`
	Vote    string `json:"vote,omitempty"`
}

var errNoIdentity = errors.New("it has a log but no " + IdentityFile)

// readIdentity fails with fs.ErrNotExist only for a directory that no node has used.
func readIdentity(dir, name string) (Identity, error) {
	path := filepath.Join(dir, IdentityFile)
	text, err := vfs.ReadFile(vfs.OS, path)
	if used, _ := vfs.OS.List(filepath.Join(dir, LogDir)); errors.Is(err, fs.ErrNotExist) && len(used) > 0 {
		return Identity{}, fmt.Errorf("%w: %s: %w", ErrDamaged, dir, errNoIdentity)
	}
	if err != nil {
		return Identity{}, err
	}
	id, err := decodeIdentity(text)
	if err != nil {
		return Identity{}, fmt.Errorf("%w: %s: %w", ErrDamaged, path, err)
	}
	if owner := NameOf(id.ID); owner != name {
		return Identity{}, fmt.Errorf("%s: %s belongs to the node %q, not to %q", replica.ErrNameMismatch, dir, owner, name)
	}
	return id, nil
}

// decodeIdentity refuses unknown fields. Otherwise a flipped bit in the word "checksum"
// would make the file pass for one that has none.
func decodeIdentity(text []byte) (id Identity, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&id); err != nil {
		return Identity{}, err
	}
	if id.Checksum == "" && id.Term == 0 && id.ID != "" { // as release 0.1 wrote it
		return id, nil
	}
	sum, err := id.checksum()
	if err == nil && sum != id.Checksum {
		err = errors.New("its checksum is wrong")
	}
	return id, err
}

func (id Identity) checksum() (string, error) {
	id.Checksum = ""
	text, err := json.Marshal(id)
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(text)), err
}

func (id Identity) write(dir string) (err error) {
	id.Checksum, err = id.checksum()
	if err != nil {
		return err
	}
	text, err := json.Marshal(id)
	if err != nil {
		return err
	}
	return vfs.ReplaceFile(vfs.OS, filepath.Join(dir, IdentityFile), text)
}

// loadIdentity reads the identity of a node that may start, or draws one for a joiner.
func (d *Dir) loadIdentity(name string, mayJoin bool) (err error) {
	d.Identity, err = readIdentity(d.path, name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !mayJoin:
		return fmt.Errorf("%s: %w", d.path, ErrNoCluster)
	case errors.Is(err, fs.ErrNotExist):
		d.Identity = Identity{ID: NewID(name)}
		return d.Identity.write(d.path)
	case d.Identity.Removed || d.Identity.Diverged:
		return ErrRetired
	}
	return err
}

// crossCheck compares the identity with the log, each of which is intact by itself (rule J31).
func (d *Dir) crossCheck(durable *replica.Durable) error {
	id := d.Identity
	if durable == nil {
		durable = &replica.Durable{}
	}
	namesake := IDNamed(durable.Configuration, NameOf(id.ID))
	otherCluster := id.Cluster != "" && id.Cluster != d.Cluster()
	forgotVote := id.Term == durable.Term && id.Vote != "" && id.Vote != durable.Vote
	switch {
	case id.Member && namesake != "" && namesake != id.ID:
		return fmt.Errorf("%w: %s is that of %s, and the log lists %s", ErrDamaged, IdentityFile, id.ID, namesake)
	case otherCluster || id.Term > durable.Term || forgotVote:
		return fmt.Errorf("%w: the log in %s has lost its tail: it ends in term %d, before what %s records of term %d",
			ErrDamaged, d.path, durable.Term, IdentityFile, id.Term)
	}
	return nil
}

// mergeStanding gives the log and the identity the later of their two standings. The identity is
// behind after a crash between the two writes, and a log of release 0.1 holds no standing.
func (d *Dir) mergeStanding(durable *replica.Durable) error {
	switch {
	case durable == nil:
	case durable.Standing == replica.StandingRemoved:
		d.Identity.Removed = true
		return ErrRetired
	case d.Identity.Member:
		durable.Standing = replica.StandingMember
	}
	return nil
}

// UpdateIdentity rewrites the file if anything in it has changed. Call it after a batch
// is saved and before anyone hears of it. Then the file never claims more than the log
// held, nor less than others rely on.
func (d *Dir) UpdateIdentity(lifecycle Lifecycle, peers scheduler.AddressBook) error {
	if lifecycle == d.Identity.Lifecycle && maps.Equal(peers, d.Identity.Peers) {
		return nil
	}
	d.Identity.Lifecycle, d.Identity.Peers = lifecycle, peers
	return d.Identity.write(d.path)
}
