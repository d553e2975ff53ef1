package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/client"
	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/server/api"
	"github.com/tidemark-project/tidemark/internal/testcluster"
)

// roundTimeout is how long a round with real processes may take, on top of the time under load.
const roundTimeout = time.Minute

// onThreeNodes measures a new cluster with default settings, once its nodes hear each other.
func (s *settings) onThreeNodes(measure func(context.Context, []*client.Client) (float64, error)) side {
	return s.inNewDir(func(dir string) (result float64, err error) {
		binary, err := testcluster.Build(ctx, s.dir)
		if err != nil {
			return 0, err
		}
		ctx, cancel := context.WithTimeout(ctx, s.span+roundTimeout)
		defer cancel()
		cluster, err := testcluster.StartConvergence(ctx, testcluster.ConvergenceOptions{
			Options: testcluster.Options{Binary: binary, Dir: dir}, Direct: true,
		})
		if err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, cluster.Close()) }()
		for _, node := range cluster.Clients() {
			err := testcluster.Poll(ctx, 20*time.Millisecond, func() (bool, error) {
				status, err := node.Status(ctx)
				return !slices.ContainsFunc(status.Peers, func(p api.Peer) bool { return !p.Connected }), err
			})
			if err != nil {
				return 0, fmt.Errorf("the nodes did not connect: %w", err)
			}
		}
		return measure(ctx, cluster.Clients())
	})
}

func measureCluster(s *settings) ([]row, error) {
	version, err := etcdVersion()
	if err != nil {
		return nil, err
	}
	ours := s.onThreeNodes(func(ctx context.Context, nodes []*client.Client) (float64, error) {
		return load(s.span, manyWriters, func(writer int, key string) error {
			return nodes[writer%len(nodes)].Put(ctx, testcluster.Registers, key, value)
		}, func() error {
			return testcluster.Poll(ctx, 5*time.Millisecond, func() (bool, error) {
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
			if err := nodes[i%len(nodes)].Put(ctx, testcluster.Registers, key, value); err != nil {
				return 0, err
			}
			err := testcluster.Poll(ctx, 0, func() (bool, error) {
				_, err := nodes[(i+1)%len(nodes)].Register(ctx, testcluster.Registers, key)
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
