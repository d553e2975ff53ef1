package convergence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tidemark-project/tidemark/impl/client"
	"github.com/tidemark-project/tidemark/impl/db"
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

func startProcesses(ctx context.Context, dir, binary string, livePush bool, j *journal) (processes, error) {
	options := testcluster.ConvergenceOptions{Options: testcluster.Options{Binary: binary, Dir: dir, Settings: []string{
		"db.main.shard_count=2", "db.registry.shard_count=1", "db.aae.interval=30ms", "db.compaction.interval=30ms",
		fmt.Sprint("db.aae.live_push=", livePush),
	}}}
	for _, table := range durableTables() {
		options.Tables = append(options.Tables, table.Name+"="+table.Type.String())
	}
	nodes, err := testcluster.StartConvergence(ctx, options)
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
	table := c.table.Name
	switch {
	case op.Kind == linearizability.Read:
		value, err := read(ctx, node, c)
		setResult(op, c.table.Type, value)
		return err
	case op.Kind == linearizability.Increment:
		return node.Increment(ctx, table, c.key, *op.Delta)
	case op.Kind == linearizability.Add:
		return node.Edit(ctx, table, c.key, api.Edit{Add: op.Elements})
	case op.Kind == linearizability.Put && op.Field != nil:
		return node.Edit(ctx, table, c.key, api.Edit{Put: map[string]string{*op.Field: *op.Value}})
	case op.Kind == linearizability.Put:
		return node.Put(ctx, table, c.key, []byte(*op.Value))
	case c.table.Type.Named():
		_, remove := editOf(op)
		return node.Edit(ctx, table, c.key, api.Edit{Remove: remove})
	}
	return node.Delete(ctx, table, c.key)
}

func read(ctx context.Context, node *client.Client, c cell) (value db.Cell, err error) {
	add := func(item api.Item) {
		element := db.Element{Name: item.Name}
		for _, sibling := range item.Siblings {
			element.Siblings = append(element.Siblings, []byte(sibling))
		}
		value.Elements = append(value.Elements, element)
	}
	kind := c.table.Type
	target := client.Cell{Type: kind.String(), Table: c.table.Name, Key: c.key}
	if kind.Named() {
		for item, err := range node.Items(ctx, target, client.Page{}) {
			if err != nil {
				return value, err
			}
			add(item)
		}
		return value, nil
	}
	err = node.Read(ctx, target, client.Page{}, func(body io.Reader) error {
		var counter api.Counter
		var register api.Register
		if kind.Holds() == db.HoldsTotal {
			err := json.NewDecoder(body).Decode(&counter)
			value.Total = counter.Value
			return err
		}
		err := json.NewDecoder(body).Decode(&register)
		add(api.Item{Register: register})
		return err
	})
	if errors.Is(err, client.ErrAbsent) {
		err = nil
	}
	return value, err
}
