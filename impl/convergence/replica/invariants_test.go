package replica

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

func TestEachAssertionCanFail(t *testing.T) {
	somePages := mst.Pull{Want: []mst.Hash{{1}}}
	for invariant, corrupt := range map[string]func(*Replica){
		"a replica has an origin exactly when it has written": func(r *Replica) { r.seq = 1 },
		"no install runs while a snapshot is spooled": func(r *Replica) {
			r.serving, r.mark = &upload{}, new(frontier.Bounds)
		},
		"no checkpoint runs while a snapshot is spooled": func(r *Replica) {
			r.serving, r.saving = &upload{}, &image{}
		},
		"only a complete snapshot is staged": func(r *Replica) { r.download = &download{staging: &staging{}} },
		"a snapshot is staged beside the live cells": func(r *Replica) {
			r.download = &download{head: &snapshotHead{}, staging: &staging{cells: r.cells}}
		},
		"a second strike becomes an owed install":     func(r *Replica) { r.peers[0].strikes = 2 },
		"refusals are counted only below their limit": func(r *Replica) { r.peers[0].refusals = refusalsToOwe },
		"a round has pages only while it pulls":       func(r *Replica) { r.peers[0].round = round{Pull: somePages} },
		"a capped round has pages left to pull":       func(r *Replica) { r.peers[0].round = round{stage: capped} },
		"a round merges only after all its pages have come": func(r *Replica) {
			r.peers[0].round = round{stage: pulling, Pull: somePages, merged: 1}
		},
		"no batch of the log is empty": func(r *Replica) { r.enqueue(batch{}) },
	} {
		env := Env{Name: "a", Now: &machine.Clock{}}
		r, err := Boot(DefaultConfig(), env, RecoveredState{Start: Wipe, Members: []string{"b"}, Store: &kv.Memory{}})
		require.NoError(t, err)
		require.NotPanics(t, func() { r.TakeEffects() })
		assert.PanicsWithValue(t, "broken invariant: "+invariant, func() {
			corrupt(r)
			r.TakeEffects()
		})
	}
}

func TestPlanThatDropsAnUnappliedOperationIsNotCarriedOut(t *testing.T) {
	r, err := Boot(DefaultConfig(), Env{}, RecoveredState{Start: Wipe, Store: &kv.Memory{}})
	require.NoError(t, err)
	unapplied := oplog.Key{Time: 1, Dot: frontier.Dot{Origin: frontier.Origin{1}, Seq: 1}}
	assert.PanicsWithValue(t, "broken invariant: nothing unapplied is truncated", func() {
		r.assertAllApplied(truncationPlan{point: unapplied, lasts: []oplog.Key{unapplied}})
	})
}
