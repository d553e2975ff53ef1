package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/client"
	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/platform/transport"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// onThreeNodes measures a new cluster with default settings, once its nodes hear each other.
func (s *settings) onThreeNodes(measure func(context.Context, []*client.Client) (float64, error)) side {
	return s.inNewDir(func(dir string) (float64, error) {
		var servers processes
		defer servers.kill()
		nodes, err := s.startNodes(&servers, dir)
		if err != nil {
			return 0, err
		}
		ctx, cancel := context.WithTimeout(ctx, s.span+patience)
		defer cancel()
		for _, node := range nodes {
			defer node.Close()
			err := poll(ctx, 20*time.Millisecond, func() (bool, error) {
				status, err := node.Status(ctx)
				return err == nil && !slices.ContainsFunc(status.Peers, func(p api.Peer) bool { return !p.Connected }), nil
			})
			if err != nil {
				return 0, fmt.Errorf("the nodes did not connect: %w", err)
			}
			// A read waits until the node has found that the cluster is new. This key has no value.
			if _, err := node.Register(ctx, table, ""); errors.Is(err, client.ErrUnreachable) {
				return 0, err
			}
		}
		return measure(ctx, nodes)
	})
}

func (s *settings) startNodes(servers *processes, dir string) (nodes []*client.Client, err error) {
	keyFile, tokenFile := filepath.Join(dir, "key"), filepath.Join(dir, "token")
	binary, errBinary := s.binary()
	addresses, errAddresses := freeAddresses()
	token, errToken := httpapi.EnsureToken(tokenFile)
	if err := cmp.Or(errBinary, errAddresses, errToken, transport.GenerateKeyFile(keyFile)); err != nil {
		return nil, err
	}
	for i, name := range names {
		args := []string{
			"node", "--name", name, "--data", filepath.Join(dir, name), "--listen", addresses[i].peers, "--http", addresses[i].clients,
			"--cluster-key", keyFile, "--token-file", tokenFile, "--table", table + "=register",
		}
		for j, other := range names {
			if j != i {
				args = append(args, "--member", other+"="+addresses[j].peers)
			}
		}
		if err := servers.start(binary, args...); err != nil {
			return nil, err
		}
		nodes = append(nodes, must(client.New(addresses[i].clients, token, nil)))
	}
	return nodes, nil
}

func measureCluster(s *settings) ([]row, error) {
	version, err := etcdVersion()
	if err != nil {
		return nil, err
	}
	ours := s.onThreeNodes(func(ctx context.Context, nodes []*client.Client) (float64, error) {
		return load(s.span, manyWriters, func(writer int, key string) error {
			return nodes[writer%len(nodes)].Put(ctx, table, key, value)
		}, func() error {
			return poll(ctx, 5*time.Millisecond, func() (bool, error) {
				survey, err := client.TakeSurvey(ctx, nodes)
				return survey.Converged, err
			})
		})
	})
	rates, err := s.medians(ours, s.etcd(true), s.etcd(false))
	if err != nil {
		return nil, err
	}
	peer := max(rates[1], rates[2])
	return []row{row{
		work: fmt.Sprintf("Three nodes over HTTP, %d clients, until all have it all", manyWriters),
		ours: perSecond(rates[0]), peer: fmt.Sprintf("etcd %s %s", version, perSecond(peer)), ratio: rates[0] / peer,
	}.atLeast(2)}, nil
}

// measureVisibility times each write from its request to the first read of it on another node.
func measureVisibility(s *settings) ([]row, error) {
	const writes, target = 2000, 0.020
	var delays []float64
	p99, err := s.onThreeNodes(func(ctx context.Context, nodes []*client.Client) (float64, error) {
		for i, key := range keys[:writes] {
			start := time.Now()
			if err := nodes[i%len(nodes)].Put(ctx, table, key, value); err != nil {
				return 0, err
			}
			err := poll(ctx, 0, func() (bool, error) {
				_, err := nodes[(i+1)%len(nodes)].Register(ctx, table, key)
				if httpapi.StatusOf(err) == http.StatusNotFound {
					return false, nil
				}
				return true, err
			})
			if err != nil {
				return 0, err
			}
			delays = append(delays, time.Since(start).Seconds())
		}
		return quantile(delays, 0.99), nil
	})()
	if err != nil {
		return nil, err
	}
	return []row{{
		work: "From a write's request to its read on a peer", ours: fmt.Sprintf("99%% within %s, half within %s", duration(p99), duration(quantile(delays, 0.5))),
		target: "99% within 20 ms", verdict: metIf(p99 <= target),
	}}, nil
}
