package host

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"

	"github.com/tidemark-project/tidemark/impl/platform/vfs"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

const identityFile = "identity.json"

// identity is drawn when a data directory is first used. A node that loses its
// disk comes back as another node, since it has forgotten what it voted for and
// acknowledged: the model synchro-amnesia shows what would follow otherwise.
type identity struct {
	ID      string `json:"id"` // the name, a slash, and random text
	Founder bool   `json:"founder"`
	Seed    string `json:"seed,omitempty"` // where it joins, if it replaces a damaged member
	career
	Peers    replica.AddressBook `json:"peers,omitempty"`
	Checksum string              `json:"checksum,omitempty"` // release 0.1 wrote none
}

// career is what has become of a node.
type career struct {
	Stored   bool `json:"stored"`             // the log has held a record
	Member   bool `json:"member"`             // it has seen its registration commit
	Removed  bool `json:"removed"`            // and later its removal
	Diverged bool `json:"diverged,omitempty"` // its data differed from its leader's

	// Copies from the log. If that loses its tail, they keep the node from voting
	// or leading twice in one term.
	Cluster string `json:"cluster,omitempty"`
	Term    uint64 `json:"term,omitempty"`
	Vote    string `json:"vote,omitempty"`
}

var errNoIdentity = errors.New("it has a log but no " + identityFile)

func randomText() string { return strings.ToLower(rand.Text()[:13]) }

func newID(name string) string { return name + "/" + randomText() }

func nameOf(id string) string { return id[:max(strings.LastIndexByte(id, '/'), 0)] }

// readIdentity fails with fs.ErrNotExist only for a directory that no node has used.
func readIdentity(dir, name string) (identity, error) {
	path := filepath.Join(dir, identityFile)
	text, err := vfs.ReadFile(vfs.OS, path)
	if used, _ := vfs.OS.List(filepath.Join(dir, logDir)); errors.Is(err, fs.ErrNotExist) && len(used) > 0 {
		return identity{}, fmt.Errorf("%w: %s: %w", ErrDamaged, dir, errNoIdentity)
	}
	if err != nil {
		return identity{}, err
	}
	id, err := decodeIdentity(text)
	if err != nil {
		return identity{}, fmt.Errorf("%w: %s: %w", ErrDamaged, path, err)
	}
	if owner := nameOf(id.ID); owner != name {
		return identity{}, fmt.Errorf("%s: %s belongs to the node %q, not to %q", replica.ErrNameMismatch, dir, owner, name)
	}
	return id, nil
}

// decodeIdentity refuses unknown fields, or damage to the name of the checksum
// would make the file pass for one that never had any.
func decodeIdentity(text []byte) (id identity, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&id); err != nil {
		return identity{}, err
	}
	if id.Checksum == "" && id.Term == 0 && id.ID != "" {
		return id, nil
	}
	sum, err := id.checksum()
	if err == nil && sum != id.Checksum {
		err = errors.New("its checksum is wrong")
	}
	return id, err
}

func (id identity) checksum() (string, error) {
	id.Checksum = ""
	text, err := json.Marshal(id)
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(text)), err
}

func (id identity) write(dir string) (err error) {
	if id.Checksum, err = id.checksum(); err != nil {
		return err
	}
	text, err := json.Marshal(id)
	if err != nil {
		return err
	}
	return vfs.ReplaceFile(vfs.OS, filepath.Join(dir, identityFile), text)
}

// loadIdentity returns the identity of a node that may start, and draws one for a joiner.
func loadIdentity(config Config) (identity, error) {
	id, err := readIdentity(config.Dir, config.Name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && config.Join == "":
		return identity{}, fmt.Errorf("%s: %w", config.Dir, ErrNoCluster)
	case errors.Is(err, fs.ErrNotExist):
		id = identity{ID: newID(config.Name)}
		return id, id.write(config.Dir)
	case id.Removed:
		return identity{}, removedError(config)
	case id.Diverged:
		return identity{}, forkError(config, divergence)
	}
	return id, err
}

func removedError(config Config) error {
	return fmt.Errorf("%s: %w. To bring it back as a new node, empty %s and join again", config.Name, ErrRemoved, config.Dir)
}

// crossCheck compares the identity with the log, each of which is intact by itself.
func (n *Node) crossCheck(durable *replica.Durable) error {
	id := n.self
	if durable == nil {
		durable = &replica.Durable{}
	}
	namesake := memberNamed(durable.Table, n.config.Name)
	otherCluster := id.Cluster != "" && id.Cluster != n.disk.cluster
	forgotVote := id.Term == durable.Term && id.Vote != "" && id.Vote != durable.Vote
	switch {
	case id.Member && namesake != "" && namesake != id.ID:
		return fmt.Errorf("%w: %s is that of %s, and the log lists %s", ErrDamaged, identityFile, id.ID, namesake)
	case otherCluster || id.Term > durable.Term || forgotVote:
		return fmt.Errorf("%w: the log in %s has lost its tail: it ends in term %d, before what %s records of term %d",
			ErrDamaged, n.config.Dir, durable.Term, identityFile, id.Term)
	}
	return nil
}

// updateIdentity runs after a batch is stored and before anyone hears of it. So
// the file never claims more than the log held, nor less than others rely on.
func (n *Node) updateIdentity() error {
	d := n.driver
	now := career{Stored: n.disk.log.Synced() > 0, Member: d.WasMember(), Removed: d.Removed(), Diverged: d.Diverged()}
	if d.Data == replica.DataDisk {
		now.Cluster, now.Term, now.Vote = n.disk.cluster, d.Term, d.Vote
	}
	peers := n.book.Members()
	if now == n.self.career && maps.Equal(peers, n.self.Peers) {
		return nil
	}
	n.self.career, n.self.Peers = now, peers
	return n.self.write(n.config.Dir)
}

// vet is the one late check that this node makes: a name is for one member.
func (n *Node) vet(request *replica.Message) replica.Code {
	others := n.driver.Log.Listed().IDs(replica.RoleVoter, replica.RoleLearner)
	for _, session := range n.driver.Peers {
		others = append(others, session.Peer)
	}
	for _, id := range others {
		if id != request.From && nameOf(id) == nameOf(request.From) {
			return replica.ErrNameTaken
		}
	}
	return ""
}

func (n *Node) refusedError() error {
	return fmt.Errorf("%s: the leader will not register %q. If a member has that name, remove it and start again; the fetched data is kept",
		n.driver.Startup, n.config.Name)
}
