package host

import (
	"errors"
	"fmt"

	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// ErrFork stops a node whose committed rows its leader contradicts. Some disk has
// lost what it had stored, and only an operator can say which history is to stay.
var ErrFork = errors.New(string(replica.ErrSplitBrain) + ": the leader contradicts what this node has committed")

const (
	divergence = "their data differed after the same row"
	forkAlarm  = "has committed rows that this leader lacks, and was stopped: acknowledged writes may be missing here"
)

func forkError(config Config, evidence string) error {
	return fmt.Errorf("%w (%s). A member has lost stored rows, and %s may hold acknowledged writes that the leader lacks. "+
		"To keep this node's history, stop the others and run \"tidemark synchro recover\" here. "+
		"To keep the leader's, remove %q, empty its directory and join again", ErrFork, evidence, config.Dir, config.Name)
}

func (n *Node) stopForFork(evidence string) {
	err := forkError(n.config, evidence)
	n.log.Error("stopping", "error", err)
	n.stop(err)
}

// noteFork raises the alarm at a leader that has stopped a member. The leader goes on,
// since the disk at fault may just as well be the member's.
func (n *Node) noteFork(request *replica.Message) {
	n.forked[request.From] = true
	n.log.Error("a member "+forkAlarm, "member", datadir.NameOf(request.From), "row", request.Index, "term", request.IndexTerm)
}
