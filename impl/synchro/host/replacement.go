package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/codec"
	"github.com/tidemark-project/tidemark/impl/platform/transport"
	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
	"github.com/tidemark-project/tidemark/impl/synchro/scheduler"
)

// A node whose directory is damaged may have forgotten votes and acknowledgements,
// so it never acts under its id again. It does what an operator would: it has the
// leader remove that id, and joins under a new one. The removal commits without
// it, so a quorum of the others holds all that was ever committed (rule J31).

var errNoPeers = errors.New("it knows of no other member; if there is one, name it with --join")

// replaceReply answers a request for replacement.
type replaceReply struct {
	refusal string // empty once the old id is removed
	leader  string // an address to ask next, if there is one
}

func (reply replaceReply) frame() []byte {
	return codec.AppendBytes(codec.AppendBytes([]byte{frameReplaced}, reply.refusal), reply.leader)
}

// replaceSelf returns the state of an empty joiner. It changes no file until the cluster has removed the old id.
func (n *Node) replaceSelf(damage error, intact datadir.RecoveredState) (datadir.RecoveredState, error) {
	oldID, cluster := n.dir.Identity.ID, n.dir.Identity.Cluster
	book := scheduler.AddressBook{}
	maps.Copy(book, n.dir.Identity.Peers)
	if intact.Durable != nil {
		oldID = cmp.Or(datadir.IDNamed(intact.Durable.Configuration, n.config.Name), oldID)
		cluster = cmp.Or(cluster, n.dir.Cluster())
		book.NoteConfiguration(intact.Durable.Configuration, func(string) bool { return false })
	}
	addrs := []string{n.seedAddr()}
	for _, id := range slices.Sorted(maps.Keys(book)) {
		if id != oldID {
			addrs = append(addrs, book[id].Addr)
		}
	}
	n.log.Error("refusing the directory, and asking the cluster to replace this member", "error", damage)
	n.cluster.Store(&cluster)
	successor := datadir.Identity{ID: datadir.NewID(n.config.Name)}
	var err error
	successor.Seed, err = n.askForReplacement(successor.ID, oldID, slices.DeleteFunc(addrs, func(addr string) bool { return addr == "" }))
	if err != nil {
		return datadir.RecoveredState{}, fmt.Errorf("%w. The member could not be replaced: %w. Start it again once a quorum of the others is up; "+
			"if there will be none, see \"tidemark synchro recover --help\"", damage, err)
	}
	if err := n.dir.SetAside(successor); err != nil {
		return datadir.RecoveredState{}, err
	}
	n.log.Warn("joining as a new member", "old_files", filepath.Join(n.config.Dir, datadir.DamagedDir))
	n.config.Join = "" // it may name a node that is down, and the seed has just answered
	return n.load()
}

// askForReplacement goes round the members for a while, since they may be starting
// too. It returns the address of the one that removed the old id.
func (n *Node) askForReplacement(id, oldID string, addrs []string) (leader string, err error) {
	if len(addrs) == 0 {
		return "", errNoPeers
	}
	replies := make(chan replaceReply, 1)
	link, err := transport.Listen(n.transportConfig(id), func(_ string, frame []byte) {
		r := codec.NewReader(frame)
		kind := r.Byte()
		reply := replaceReply{refusal: r.Text(), leader: r.Text()}
		if kind == frameReplaced && r.Finish() == nil {
			select {
			case replies <- reply:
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
			reply := n.ask(link, addrs[i], oldID, replies)
			if reply.refusal == "" {
				return addrs[i], nil
			}
			if reply.leader != "" && !slices.Contains(addrs, reply.leader) {
				addrs = append(addrs, reply.leader)
			}
			refusals = append(refusals, addrs[i]+": "+reply.refusal)
		}
		if n.now() >= deadline {
			return "", errors.New(strings.Join(refusals, "; "))
		}
	}
}

func (n *Node) ask(link *transport.Transport, addr, oldID string, replies <-chan replaceReply) replaceReply {
	peer, err := link.Dial(n.ctx, addr)
	if err == nil {
		err = link.Send(peer.Name, append([]byte{frameReplace}, oldID...))
	}
	if err != nil {
		return replaceReply{refusal: err.Error()}
	}
	select {
	case reply := <-replies:
		return reply
	case <-time.After(3 * (n.config.Settings.LinkTimeout + n.config.Settings.SynchroTimeout)): // a failover and a removal
		return replaceReply{refusal: "no answer"}
	}
}

// answerReplace serves such a request at a healthy member. An empty oldID stands for any id of the sender's name.
func (n *Node) answerReplace(from, oldID string) {
	var reply replaceReply
	leader, err := n.replaceMember(n.ctx, datadir.NameOf(from), oldID)
	if err != nil {
		reply = replaceReply{refusal: err.Error(), leader: leader}
	}
	_ = n.transport.Send(from, reply.frame()) // without it, the sender gives up
}

// replaceMember removes a damaged member, or returns the address of the leader, who can.
// If nobody leads, this node takes the lead first: the damaged member may have had it.
func (n *Node) replaceMember(ctx context.Context, name, oldID string) (leaderAddr string, err error) {
	redirect := make(chan string, 1)
	err = n.await(ctx, func() (bool, error) {
		s := n.scheduler
		id, leader := datadir.IDNamed(s.ListedMembers(), name), s.Leader()
		reachable := slices.DeleteFunc(s.Voters(), func(voter string) bool { return voter != s.ID() && !n.connected(voter) })
		switch {
		case leader != "" && leader != s.ID() && datadir.NameOf(leader) != name:
			redirect <- n.book.AddressOf(s.Configuration.Member(leader))
			return true, n.notLeader()
		case id == "" || (oldID != "" && id != oldID):
			return true, fmt.Errorf("%w: %q; to come back as a new one, it needs an empty directory", ErrNoMember, cmp.Or(oldID, name))
		case id == s.ID() || n.connected(id):
			return true, fmt.Errorf("%q is running", name)
		case len(reachable) < s.Majority():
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
