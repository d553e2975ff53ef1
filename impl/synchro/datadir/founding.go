package datadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/store"
)

// ErrNoCluster refuses to start on an empty directory. If such a start founded a cluster, a founder
// that had lost its disk would found a second one.
var ErrNoCluster = errors.New("the directory holds no node. To enter a cluster, give --join and a member's address; " +
	"to found a new one, run \"tidemark synchro init\" first")

// Init prepares an unused directory, so that the node's first start founds a cluster (rule J20).
func Init(path, name string) (err error) {
	if err := CheckNameAndPath(name, path); err != nil {
		return err
	}
	d, err := Lock(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	if _, err := readIdentity(path, name); !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(fmt.Errorf("%s already holds a node, and a cluster is founded only once", path), err)
	}
	return Identity{ID: NewID(name), Founder: true}.write(path)
}

// Survivor describes the directory of a stopped node. Of several, the one with the
// greatest LastTerm, and then LastRow, has the newest log.
type Survivor struct {
	Name     string   `json:"name"`
	LastTerm uint64   `json:"last_term"`
	LastRow  uint64   `json:"last_row"`
	Keys     int      `json:"keys"`
	Members  []Member `json:"members"`
}

// Recover describes a stopped node's directory. With force, it also arranges that the
// node founds a new cluster when it next starts, with the data that it holds and no other member.
// Members of the old cluster cannot connect to the new one, so the two never mix.
func Recover(ctx context.Context, path, name string, force bool) (s Survivor, err error) {
	if _, err := os.Stat(path); err != nil { // or Lock would make it
		return s, err
	}
	d, err := Lock(path)
	if err != nil {
		return s, err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	// The log has all the data, so a damaged identity is no obstacle.
	self, err := readIdentity(path, name)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return s, err
	}
	recovered, err := d.loadLog(true)
	if err != nil {
		return s, err
	}
	s.Name, s.Members = name, []Member{}
	if log := recovered.Durable; log != nil {
		s.LastTerm, s.LastRow, s.Members = log.LastTerm(), log.End(), MembersOf(log.Configuration)
		// Rows in the limbo count too: the leader may have confirmed them to a client.
		for _, row := range log.Slice(d.Snapshot().Index, log.End()) {
			if err := recovered.Store.Apply(row.Data); err != nil {
				return s, err
			}
		}
	}
	s.Keys = recovered.Store.Len()
	if !force {
		return s, nil
	}
	return s, d.prepareNewCluster(ctx, cmp.Or(self.ID, NewID(name)), recovered.Store)
}

// prepareNewCluster sets the directory up to found a new cluster. The change takes effect only with
// its last write, a record of term 0. After a crash before that, the node is still a member of the
// old cluster, and its next start restores the identity from the log.
func (d *Dir) prepareNewCluster(ctx context.Context, id string, data *store.Store) error {
	data.ForgetTerms()
	s, err := d.WriteSnapshot(ctx, 0, data.View().Chunks())
	if err != nil {
		return err
	}
	if err := (Identity{ID: id, Lifecycle: Lifecycle{Stored: true, Member: true}}).write(d.path); err != nil {
		return err
	}
	d.Rebase(NewID(NameOf(id)), s)
	_, err = d.appendRecord(replica.Update{}, TraceLines{})
	return err
}
