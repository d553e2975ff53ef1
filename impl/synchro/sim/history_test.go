package sim

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

func TestOnlyAJoinerMayRegister(t *testing.T) {
	both := replica.Configuration{{ID: "a", Suffrage: replica.Voter}, {ID: "b", Suffrage: replica.Learner}}
	b := replica.Start(replica.Config{ID: "b"}, nil)
	h := newHistory()
	h.members = both[:1]
	h.record(nil, b, replica.Step{Action: "Start"})
	b.Standing = replica.StandingMember
	h.changeMembers(both)
	assert.Empty(t, h.violations, "b becomes a member in the step that commits its row")

	h.record(nil, b, replica.Step{Action: "Return"})
	h.changeMembers(both[:1])
	h.changeMembers(both)
	assert.Equal(t, []violation{{"RemovalHolds", "b was removed, and is registered again"}}, h.violations)
}
