package sim

import (
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// remember keeps a message for echo.
func (t *timed) remember(sent delivery) {
	if !t.echoes || sent.Type.IsHint() {
		return
	}
	if t.past == nil {
		t.past = map[replica.MessageType][]delivery{}
	}
	t.past[sent.Type] = append(t.past[sent.Type], sent)
}

// echo delivers a copy of any earlier message, as the specification allows. The network's own
// duplicates come too soon to outlive a removal or a snapshot. It draws the type first,
// since nearly all messages are rows and acknowledgements.
func (t *timed) echo() {
	types := slices.Sorted(maps.Keys(t.past))
	if len(types) == 0 {
		return
	}
	messages := t.past[types[t.world.IntN(len(types))]]
	msg := messages[t.world.IntN(len(messages))]
	if h := t.host(msg.To); h != nil && h.Up {
		h.inbox = append(h.inbox, msg)
		t.processInbox(h)
	}
}
