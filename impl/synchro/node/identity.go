package node

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/tidemark-project/tidemark/impl/store/vfs"
	"github.com/tidemark-project/tidemark/impl/synchro"
)

const identityFile = "identity.json"

// identity is drawn when a data directory is first used. A node that loses its
// disk comes back as another node, since it has forgotten what it voted for and
// acknowledged: the model synchro-amnesia shows what would follow otherwise.
type identity struct {
	ID      string `json:"id"` // the name, a slash, and random text
	Founder bool   `json:"founder"`

	// What has become of it since. None of these is ever unset.
	Stored  bool `json:"stored"`  // the log has held a record
	Member  bool `json:"member"`  // it has seen its registration commit
	Removed bool `json:"removed"` // and later its removal
}

func randomText() string { return strings.ToLower(rand.Text()[:13]) }

func nameOf(id string) string { return id[:max(strings.LastIndexByte(id, '/'), 0)] }

func loadIdentity(config Config) (identity, error) {
	path := filepath.Join(config.Dir, identityFile)
	text, err := vfs.ReadFile(vfs.OS, path)
	if errors.Is(err, fs.ErrNotExist) {
		return createIdentity(config)
	}
	var id identity
	if err == nil {
		err = json.Unmarshal(text, &id)
	}
	if err != nil {
		return identity{}, fmt.Errorf("%s: %w", path, err)
	}
	if name := nameOf(id.ID); name != config.Name {
		return identity{}, fmt.Errorf("%s: %s belongs to the node %q, not to %q", synchro.ErrNameMismatch, config.Dir, name, config.Name)
	}
	if id.Removed {
		return identity{}, removedError(config)
	}
	return id, nil
}

func removedError(config Config) error {
	return fmt.Errorf("%s: %w. To bring it back as a new node, empty %s and join again", config.Name, ErrRemoved, config.Dir)
}

func createIdentity(config Config) (identity, error) {
	if used, _ := vfs.OS.List(filepath.Join(config.Dir, logDir)); len(used) > 0 {
		return identity{}, fmt.Errorf("%s has a log but no %s: it is damaged, or belongs to another kind of node", config.Dir, identityFile)
	}
	id := identity{ID: config.Name + "/" + randomText(), Founder: config.Join == ""}
	return id, id.write(config.Dir)
}

func (id identity) write(dir string) error {
	text, err := json.Marshal(id)
	if err != nil {
		return err
	}
	return vfs.ReplaceFile(vfs.OS, filepath.Join(dir, identityFile), text)
}

// updateIdentity runs after a batch is stored and before anyone hears of it. So
// the file never claims more than the log held, nor less than others rely on.
func (n *Node) updateIdentity() error {
	now := n.self
	now.Stored = n.disk.log.Synced() > 0
	now.Member, now.Removed = n.driver.WasMember(), n.driver.Removed()
	if now == n.self {
		return nil
	}
	n.self = now
	return now.write(n.config.Dir)
}

// vet is the one late check that this node makes: a name is for one member.
func (n *Node) vet(request *synchro.Message) synchro.Code {
	others := n.driver.Log.Listed().IDs(synchro.RoleVoter, synchro.RoleLearner)
	for _, session := range n.driver.Peers {
		others = append(others, session.Peer)
	}
	for _, id := range others {
		if id != request.From && nameOf(id) == nameOf(request.From) {
			return synchro.ErrNameTaken
		}
	}
	return ""
}

func (n *Node) refusedError() error {
	return fmt.Errorf("%s: the leader will not register %q. If a member has that name, remove it and start again; the fetched data is kept",
		n.driver.Startup, n.config.Name)
}
