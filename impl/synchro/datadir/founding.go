package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/tidemark-project/tidemark/impl/platform/vfs"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// ErrNoCluster refuses to start on an empty directory. If that founded a cluster,
// a founder that had lost its disk would found a second one.
var ErrNoCluster = errors.New("the directory holds no node. To enter a cluster, give --join and a member's address; " +
	"to found a new one, run \"tidemark synchro init\" first")

// Init prepares an unused directory, so that the node's first start founds a cluster.
func Init(dir, name string) (err error) {
	if err := checkNameAndDir(name, dir); err != nil {
		return err
	}
	lock, err := lockDir(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	if _, err := readIdentity(dir, name); !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(fmt.Errorf("%s already holds a node, and a cluster is founded only once", dir), err)
	}
	return identity{ID: newID(name), Founder: true}.write(dir)
}

// prepareFounding reports whether this start founds a cluster, after Init or Recover.
func (n *Node) prepareFounding(found recovered) (bool, error) {
	recovering := n.disk.cluster != ""
	switch {
	case found.durable != nil:
		return false, nil
	case recovering:
	case n.self.Founder && n.config.Join != "":
		return false, fmt.Errorf("%s was prepared to found a cluster, so it cannot join one. "+
			"Leave out --join, or empty the directory", n.config.Dir)
	case !n.self.Founder && n.seedAddr() == "":
		return false, fmt.Errorf("%s has yet to join its cluster, so it needs a member's address", n.config.Name)
	case !n.self.Founder:
		return false, nil
	}
	n.disk.restart(cmp.Or(n.disk.cluster, n.self.ID), n.disk.snapshot)
	return true, nil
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

// Recover describes a stopped node's directory. With force, it also makes the node's
// next start found a new cluster, with the data that it holds and no other member.
// Members of the old cluster cannot connect to the new one, so the two never mix.
func Recover(ctx context.Context, dir, name string, force bool) (s Survivor, err error) {
	if _, err := os.Stat(dir); err != nil {
		return s, err
	}
	lock, err := vfs.OS.Lock(dir)
	if err != nil {
		return s, err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	// The log has all the data, so a damaged identity is no obstacle.
	self, err := readIdentity(dir, name)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return s, err
	}
	d, found, err := openDisk(dir, true)
	if err != nil {
		return s, err
	}
	defer func() { err = errors.Join(err, d.log.Close()) }()
	s.Name, s.Members = name, []Member{}
	if log := found.durable; log != nil {
		s.LastTerm, s.LastRow, s.Members = log.LastTerm(), log.End(), membersOf(log.Table)
		// Rows in the limbo count too: the leader may have confirmed them to a client.
		for _, row := range log.Slice(d.snapshot.index, log.End()) {
			if err := found.store.apply(row.Data); err != nil {
				return s, err
			}
		}
	}
	s.Keys = found.store.keys
	if !force {
		return s, nil
	}
	return s, d.refound(ctx, cmp.Or(self.ID, newID(name)), found.store)
}

// refound takes effect with one record. A crash before it leaves a member of the
// old cluster, whose identity the next start fills in again.
func (d *disk) refound(ctx context.Context, id string, data *store) error {
	data.terms = nil
	s, err := writeSnapshot(ctx, d.dir, 0, data.view().chunks())
	if err != nil {
		return err
	}
	if err := (identity{ID: id, career: career{Stored: true, Member: true}}).write(d.dir); err != nil {
		return err
	}
	d.restart(newID(nameOf(id)), s)
	_, err = d.save(replica.Update{}, traceLines{})
	return err
}
