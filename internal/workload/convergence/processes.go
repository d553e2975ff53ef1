package convergence

import (
	"context"

	"github.com/tidemark-project/tidemark/impl/client"
	"github.com/tidemark-project/tidemark/impl/server/api"
	"github.com/tidemark-project/tidemark/internal/testcluster"
	"github.com/tidemark-project/tidemark/linearizability"
)

// processes is three nodes, seen only through HTTP, and stopped with kill -9.
type processes struct {
	*testcluster.Convergence
	links
	journal *journal
}

func startProcesses(ctx context.Context, dir, binary string, j *journal) (processes, error) {
	options := testcluster.Options{Binary: binary, Dir: dir, Settings: []string{
		"db.main.shard_count=2", "db.registry.shard_count=1", "db.aae.interval=30ms", "db.compaction.interval=30ms",
	}}
	nodes, err := testcluster.StartConvergence(ctx, testcluster.ConvergenceOptions{Options: options})
	if err != nil {
		return processes{}, err
	}
	return processes{nodes, links(nodes.Links), j}, nil
}

func (p processes) dataDir(name string) string { return p.DataDir(name) }
func (p processes) stop(name string) error     { return p.Kill(name) }

func (p processes) start(ctx context.Context, name string, kind linearizability.Kind) error {
	p.journal.add(linearizability.Op{Kind: kind, Replica: name, At: p.journal.now()})
	return p.Restart(ctx, name)
}

func (p processes) survey(ctx context.Context) (s survey, _ error) {
	for _, name := range testcluster.Names {
		status, err := p.Node(name).Status(ctx)
		if err != nil {
			return survey{}, err
		}
		installs := 0
		for _, shard := range status.Shards {
			s.retained += shard.Retained
			installs += int(shard.Installs)
		}
		s.frontiers = append(s.frontiers, status.FrontierHash)
		s.installs = append(s.installs, installs)
	}
	return s, nil
}

func (p processes) do(ctx context.Context, c cell, op *linearizability.Op) error {
	node := p.Node(op.Replica)
	if node == nil {
		return errDown
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(node.Life, cancel)()
	op.Shard = c.key // the key alone picks the shard, whatever the table
	caller, err := node.NewClient()
	if err != nil {
		return err
	}
	defer caller.Close()
	err = send(ctx, caller, c, op)
	if err != nil && p.Node(op.Replica) != node {
		return errInDoubt
	}
	return err
}

func send(ctx context.Context, node *client.Client, c cell, op *linearizability.Op) error {
	switch op.Kind {
	case linearizability.Add:
		return node.Edit(ctx, c.table, c.key, api.Edit{Add: op.Elements})
	case linearizability.Remove:
		return node.Edit(ctx, c.table, c.key, api.Edit{Remove: op.Elements})
	case linearizability.Put:
		return node.Put(ctx, c.table, c.key, []byte(*op.Value))
	case linearizability.Delete:
		return node.Delete(ctx, c.table, c.key)
	case linearizability.Increment:
		return node.Increment(ctx, c.table, c.key, *op.Delta)
	default:
		return tableTypes[c.table].readHTTP(ctx, node, c, op)
	}
}
