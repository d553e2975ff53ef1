package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tidemark-project/tidemark/impl/server/api"
)

// Survey is what the statuses of several nodes mean when taken together.
type Survey struct {
	// Converged says that every node answered, that all have applied the same operations and hold
	// the same contents, and that none has lost cells. It is false for a survey of just one node,
	// if that node has other members.
	Converged bool       `json:"converged"`
	Nodes     []Node     `json:"nodes"`
	Holding   []Holdback `json:"holding_compaction"`
	// Unseen are the members that were not asked, or did not answer.
	Unseen      []string `json:"unseen"`
	Unreachable []string `json:"unreachable"` // the errors
}

// Node is one node that answered.
type Node struct {
	Name         string `json:"name"`
	FrontierHash string `json:"frontier_hash"`
	// Behind counts the operations that another of the nodes has applied and this one has not.
	Behind    uint64      `json:"behind"`
	Retained  int         `json:"retained"`
	Holes     int         `json:"holes"`
	Repairing int         `json:"repairing"` // shards
	Alarms    []api.Alarm `json:"alarms"`
}

// Holdback is a member that holds compaction back: it has not confirmed operations that some nodes
// retain. At is the node that retains the most for it.
type Holdback struct {
	At string `json:"at"`
	api.Peer
}

const statusTimeout = 5 * time.Second

// TakeSurvey asks all the nodes at once. One that gives no answer is noted in
// the survey; one that answers with an error fails it.
func TakeSurvey(ctx context.Context, nodes []*Client) (Survey, error) {
	asking, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	statuses, errs := make([]api.Status, len(nodes)), make([]error, len(nodes))
	var all sync.WaitGroup
	for i, node := range nodes {
		all.Go(func() { statuses[i], errs[i] = node.Status(asking) })
	}
	all.Wait()
	var answered []api.Status
	unreachable := []string{}
	for i, err := range errs {
		switch {
		case err == nil && slices.ContainsFunc(answered, func(s api.Status) bool { return s.Name == statuses[i].Name }):
			return Survey{}, fmt.Errorf("node %q was given twice", statuses[i].Name)
		case err == nil:
			answered = append(answered, statuses[i])
		case errors.Is(err, ErrUnreachable):
			unreachable = append(unreachable, err.Error())
		default:
			return Survey{}, err
		}
	}
	survey := compare(answered)
	survey.Converged = survey.Converged && len(unreachable) == 0
	survey.Unreachable = unreachable
	return survey, ctx.Err()
}

// AwaitConvergence takes surveys until one has converged or the timeout has passed, and returns the last.
func AwaitConvergence(ctx context.Context, nodes []*Client, timeout time.Duration) (Survey, error) {
	deadline := time.Now().Add(timeout)
	for {
		survey, err := TakeSurvey(ctx, nodes)
		if err != nil || survey.Converged || !time.Now().Before(deadline) {
			return survey, err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func compare(statuses []api.Status) Survey {
	type writer struct{ shard, origin string }
	highest, holding, unseen := map[writer]uint64{}, map[string]Holdback{}, map[string]bool{}
	var total uint64 // the operations that any node has applied, which is the sum of highest
	for _, status := range statuses {
		for _, shard := range status.Shards {
			for origin, seq := range shard.Frontier {
				if w := (writer{shard.Instance, origin}); seq > highest[w] {
					total += seq - highest[w]
					highest[w] = seq
				}
			}
		}
		for _, peer := range status.Peers {
			unseen[peer.Name] = true
			if peer.Unconfirmed > holding[peer.Name].Unconfirmed {
				holding[peer.Name] = Holdback{status.Name, peer}
			}
		}
	}
	survey := Survey{Converged: true, Nodes: []Node{}, Holding: []Holdback{}}
	for _, status := range statuses {
		delete(unseen, status.Name)
		damaged := slices.ContainsFunc(status.Shards, func(s api.Shard) bool { return s.Repair == "damaged" })
		survey.Converged = survey.Converged && !damaged && status.FrontierHash == statuses[0].FrontierHash
		survey.Nodes = append(survey.Nodes, summarize(status, total))
	}
	for _, name := range slices.Sorted(maps.Keys(holding)) {
		survey.Holding = append(survey.Holding, holding[name])
	}
	survey.Unseen = slices.AppendSeq([]string{}, maps.Keys(unseen))
	slices.Sort(survey.Unseen)
	survey.Converged = survey.Converged && (len(statuses) > 1 || len(unseen) == 0)
	return survey
}

// summarize describes one node. total counts the operations that any node has applied.
func summarize(status api.Status, total uint64) Node {
	node := Node{Name: status.Name, FrontierHash: status.FrontierHash, Behind: total, Alarms: status.Alarms}
	for _, shard := range status.Shards {
		for _, seq := range shard.Frontier {
			node.Behind -= seq
		}
		node.Retained += shard.Retained
		node.Holes += shard.Holes
		if shard.Repair != "" {
			node.Repairing++
		}
	}
	return node
}
