package scheduler

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/platform/codec"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// ErrCellsLost refuses a read or a write of a shard whose cells were damaged and are not repaired.
var ErrCellsLost = errors.New("a shard's cells were damaged")

// repairTimeout is how long a request waits for a repair before it is refused.
const repairTimeout = 5 * time.Second

// CellsLost returns ErrCellsLost if a request for a shard should not wait for its repair (rule R8).
func (sc *Scheduler) CellsLost(id wire.ShardID) error { return sc.cellsLost(sc.shard(id)) }

func (sc *Scheduler) cellsLost(s *shard) error {
	switch {
	case !s.CellsLost() || !s.Open() || s.Backlogged(): // its own log and tree may yet repair it
		return nil
	case s.Unrecoverable() > 0:
		return fmt.Errorf("%w: %s held the only copy of some writes", ErrCellsLost, s.id)
	case sc.env.Now.Elapsed > s.bootedAt+repairTimeout:
		return fmt.Errorf("%w: %s awaits its repair from a member", ErrCellsLost, s.id)
	}
	return nil
}

// whyRefused returns why a shard that does not serve refuses a request.
func (sc *Scheduler) whyRefused(s *shard) error {
	if err := sc.cellsLost(s); err != nil {
		return err
	}
	return ErrBusy
}

// awaitsRepair returns ErrNotReady while a shard repairs its cells. If no member can
// supply them, waiting is of no use, and it returns ErrCellsLost.
func (sc *Scheduler) awaitsRepair() (err error) {
	for _, s := range sc.main {
		if final := sc.cellsLost(s); final != nil && s.Unrecoverable() > 0 {
			return final
		}
		if s.CellsLost() {
			err = fmt.Errorf("%w: %s is repairing its cells", ErrNotReady, s.id)
		}
	}
	return err
}

// Repairing counts the shards that lack cells that they once had, and those
// whose repair is not in a checkpoint yet.
func (sc *Scheduler) Repairing() (count int) {
	for _, s := range sc.main {
		if s.CellsLost() || s.CheckpointLacksCells() {
			count++
		}
	}
	return count
}

// StoredMembers lists the other nodes that a node's stored roster has as members.
func StoredMembers(self string, stored []byte) []string {
	r := newRoster(Config{Name: self, Clustered: true}, 0, &machine.Clock{})
	for journal := codec.NewReader(stored); journal.More(); {
		r.restore(wire.ReadStoredRoster(journal).Records)
	}
	return r.listed
}

func repairAlarms(s *ShardStatus) (alarms []Alarm) {
	raise := func(name, format string, args ...any) {
		alarms = append(alarms, Alarm{name, s.ID.String(), fmt.Sprintf(format, args...)})
	}
	if s.Unrecoverable > 0 {
		raise(AlarmDataLost, "the cells were damaged, and no member is known to have up to %d of the writes in them", s.Unrecoverable)
	} else if s.CellsLost {
		raise(AlarmCellsDamaged, "the cells were damaged, and are not served until a member has supplied them again")
	}
	if i := slices.IndexFunc(s.Peers, func(p replica.PeerStatus) bool { return p.Differs }); i >= 0 {
		raise(AlarmContentsDiffer, "member %s has applied the same operations and holds other contents", s.Peers[i].Name)
	}
	return alarms
}

// logAdoption follows a shard's checkpoint. If that is the first to hold a snapshot install, it logs the
// install's frontier, so that a boot notices a state file that has been rolled back behind the install.
func (sc *Scheduler) logAdoption(s *shard) {
	if adoption, later := s.Adoption(s.adopted); later {
		s.adopted = adoption.Install
		record := binary.AppendUvarint([]byte{recordAdoption}, uint64(s.id.Index))
		sc.log(nil, adoption.Frontier.AppendTo(binary.AppendUvarint(record, adoption.Install)))
	}
}

func readAdoption(r *codec.Reader) replica.Adoption {
	return replica.Adoption{Install: r.Uvarint(), Frontier: frontier.ReadVector(r)}
}
