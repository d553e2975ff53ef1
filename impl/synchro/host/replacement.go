package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/codec"
	"github.com/tidemark-project/tidemark/impl/platform/transport"
	"github.com/tidemark-project/tidemark/impl/platform/vfs"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// A node whose directory is damaged may have forgotten votes and acknowledgements,
// so it never acts under its id again. It does what an operator would: it has the
// leader remove that id, and joins under a new one. The removal commits without
// it, so a quorum of the others holds all that was ever committed.

// damagedDir keeps the files that were last replaced, for an operator to examine.
const damagedDir = "damaged"

var errNoPeers = errors.New("it knows of no other member; if there is one, name it with --join")

// verdict answers a request for replacement.
type verdict struct {
	refusal string // empty once the old id is removed
	leader  string // an address to ask next, if there is one
}

func (v verdict) frame() []byte {
	return codec.AppendBytes(codec.AppendBytes([]byte{frameReplaced}, v.refusal), v.leader)
}

// replaceSelf changes nothing unless the cluster has removed the old id.
func (n *Node) replaceSelf(damage error, intact recovered) (recovered, error) {
	oldID, cluster := n.self.ID, n.self.Cluster
	book := replica.AddressBook{}
	maps.Copy(book, n.self.Peers)
	if intact.durable != nil {
		oldID, cluster = cmp.Or(memberNamed(intact.durable.Table, n.config.Name), oldID), cmp.Or(cluster, n.disk.cluster)
		book.Follow(intact.durable.Table, func(string) bool { return false })
	}
	addrs := []string{n.seedAddr()}
	for _, id := range slices.Sorted(maps.Keys(book)) {
		if id != oldID {
			addrs = append(addrs, book[id].Addr)
		}
	}
	n.log.Error("refusing the directory, and asking the cluster to replace this member", "error", damage)
	n.cluster.Store(&cluster)
	successor := identity{ID: newID(n.config.Name)}
	var err error
	successor.Seed, err = n.askForReplacement(successor.ID, oldID, slices.DeleteFunc(addrs, func(addr string) bool { return addr == "" }))
	if err != nil {
		return recovered{}, fmt.Errorf("%w. The member could not be replaced: %w. Start it again once a quorum of the others is up; "+
			"if there will be none, see \"tidemark synchro recover --help\"", damage, err)
	}
	if err := n.setAside(successor); err != nil {
		return recovered{}, err
	}
	n.log.Warn("joining as a new member", "old_files", filepath.Join(n.config.Dir, damagedDir))
	n.config.Join = "" // it may name a node that is down, and the seed has just answered
	return n.load()
}

func (n *Node) setAside(successor identity) error {
	if n.disk != nil {
		_ = n.disk.log.Close() // it is being given up
		n.disk = nil
	}
	dir, aside := n.config.Dir, filepath.Join(n.config.Dir, damagedDir)
	entries, err := os.ReadDir(dir)
	if err := errors.Join(err, os.RemoveAll(aside), vfs.OS.MkdirAll(aside)); err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); name == logDir || strings.HasPrefix(name, snapshotPrefix) {
			err = errors.Join(err, os.Rename(filepath.Join(dir, name), filepath.Join(aside, name)))
		}
	}
	if err := errors.Join(err, vfs.OS.SyncDir(dir)); err != nil {
		return err
	}
	return successor.write(dir)
}

// askForReplacement goes round the members for a while, since they may be starting
// too. It returns the address of the one that removed the old id.
func (n *Node) askForReplacement(id, oldID string, addrs []string) (leader string, err error) {
	if len(addrs) == 0 {
		return "", errNoPeers
	}
	verdicts := make(chan verdict, 1)
	link, err := transport.Listen(n.transportConfig(id), func(_ string, frame []byte) {
		r := codec.NewReader(frame)
		if kind, v := r.Byte(), (verdict{r.Text(), r.Text()}); kind == frameReplaced && r.Finish() == nil {
			select {
			case verdicts <- v:
			default:
			}
		}
	})
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, link.Close()) }()
	settings := n.config.Settings
	for deadline := n.now() + 3*settings.LinkTimeout; ; time.Sleep(settings.Heartbeat) {
		var refusals []string
		for i := 0; i < len(addrs); i++ {
			v := n.ask(link, addrs[i], oldID, verdicts)
			if v.refusal == "" {
				return addrs[i], nil
			}
			if v.leader != "" && !slices.Contains(addrs, v.leader) {
				addrs = append(addrs, v.leader)
			}
			refusals = append(refusals, addrs[i]+": "+v.refusal)
		}
		if n.now() >= deadline {
			return "", errors.New(strings.Join(refusals, "; "))
		}
	}
}

func (n *Node) ask(link *transport.Transport, addr, oldID string, verdicts <-chan verdict) verdict {
	peer, err := link.Dial(n.life, addr)
	if err == nil {
		err = link.Send(peer.Name, append([]byte{frameReplace}, oldID...))
	}
	if err != nil {
		return verdict{refusal: err.Error()}
	}
	select {
	case v := <-verdicts:
		return v
	case <-time.After(3 * (n.config.Settings.LinkTimeout + n.config.Settings.SynchroTimeout)): // a failover and a removal
		return verdict{refusal: "no answer"}
	}
}

// answerReplace is the other side. An empty oldID stands for any id of the sender's name.
func (n *Node) answerReplace(from, oldID string) {
	var v verdict
	leader, err := n.replaceMember(n.life, nameOf(from), oldID)
	if err != nil {
		v = verdict{refusal: err.Error(), leader: leader}
	}
	_ = n.transport.Send(from, v.frame()) // without it, the sender gives up
}

// replaceMember takes the lead first if nobody has it, since the damaged member may have led.
func (n *Node) replaceMember(ctx context.Context, name, oldID string) (leaderAddr string, err error) {
	redirect := make(chan string, 1)
	err = n.await(ctx, func() (bool, error) {
		d := n.driver
		id, leader := memberNamed(d.Log.Listed(), name), d.Leader()
		reachable := slices.DeleteFunc(d.Voters(), func(voter string) bool { return voter != d.ID() && !n.connected(voter) })
		switch {
		case leader != "" && leader != d.ID() && nameOf(leader) != name:
			redirect <- n.addressOf(d.Table.Member(leader))
			return true, n.notLeader()
		case id == "" || (oldID != "" && id != oldID):
			return true, fmt.Errorf("%w: %q; to come back as a new one, it needs an empty directory", ErrNoMember, cmp.Or(oldID, name))
		case id == d.ID() || n.connected(id):
			return true, fmt.Errorf("%q is running", name)
		case len(reachable) < d.Majority():
			return true, errors.New("it reaches no quorum")
		}
		return true, nil
	})
	if len(redirect) > 0 {
		return <-redirect, err
	}
	if err == nil {
		err = n.Failover(ctx)
	}
	if err == nil {
		n.log.Warn("replacing a member whose directory is damaged", "member", name)
		err = n.Remove(ctx, name)
	}
	return "", err
}
