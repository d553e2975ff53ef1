package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/tidemark-project/tidemark/internal/testcluster"
)

func etcdVersion() (version string, err error) {
	if _, err := exec.LookPath("etcd"); err != nil {
		return "", errors.New("etcd is not on PATH")
	}
	text, err := output(exec.Command("etcd", "--version"))
	if err == nil {
		_, err = fmt.Sscanf(text, "etcd Version: %s", &version)
	}
	return version, err
}

// etcd measures writes to a new cluster of three, through gRPC, its fastest interface. The writers
// all use the leader if atLeader is set, and are otherwise spread over the members, as Tidemark's
// are.
func (s *settings) etcd(atLeader bool) side {
	return s.inNewDir(func(dir string) (float64, error) {
		ctx, cancel := context.WithTimeout(ctx, s.span+roundTimeout)
		defer cancel()
		servers, members, err := startEtcd(dir)
		for _, server := range servers {
			defer server.End(os.Kill) //nolint:errcheck // its data is scratch
		}
		for _, member := range members {
			defer member.Close() //nolint:errcheck // the measurement is over
		}
		if err != nil {
			return 0, err
		}
		targets := members
		for _, member := range members {
			if _, err := member.Put(ctx, "ready", ""); err != nil {
				return 0, fmt.Errorf("etcd did not start: %w", err)
			}
			status, err := member.Status(ctx, member.Endpoints()[0])
			if err != nil {
				return 0, err
			}
			if atLeader && status.Leader == status.Header.MemberId {
				targets = []*etcd.Client{member}
			}
		}
		text := string(value)
		return load(s.span, manyWriters, func(writer int, key string) error {
			_, err := targets[writer%len(targets)].Put(ctx, key, text)
			return err
		}, func() error {
			return testcluster.Poll(ctx, 5*time.Millisecond, func() (bool, error) { return atOneRevision(ctx, members) })
		})
	})
}

func atOneRevision(ctx context.Context, members []*etcd.Client) (bool, error) {
	revisions := map[int64]bool{}
	for _, member := range members {
		answer, err := member.Get(ctx, "ready", etcd.WithSerializable())
		if err != nil {
			return false, err
		}
		revisions[answer.Header.Revision] = true
	}
	return len(revisions) == 1, nil
}

// startEtcd starts the members, and returns their processes and a client of each. With an error it
// returns those already started, for the caller to stop.
func startEtcd(dir string) (servers []*testcluster.Process, members []*etcd.Client, err error) {
	names := testcluster.Names
	addresses, err := testcluster.FreeAddresses(2 * len(names))
	if err != nil {
		return nil, nil, err
	}
	forPeers, forClients := addresses[:len(names)], addresses[len(names):]
	var cluster []string
	for i, name := range names {
		cluster = append(cluster, name+"=http://"+forPeers[i])
	}
	for i, name := range names {
		peers, clients := "http://"+forPeers[i], "http://"+forClients[i]
		server, err := testcluster.StartProcess("etcd", []string{
			"--name", name, "--data-dir", filepath.Join(dir, name),
			"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers,
			"--listen-client-urls", clients, "--advertise-client-urls", clients,
			"--initial-cluster", strings.Join(cluster, ","), "--logger", "zap", "--log-level", "error",
		}, filepath.Join(dir, name+".log"))
		if err != nil {
			return servers, members, err
		}
		servers = append(servers, server)
		member, err := etcd.New(etcd.Config{Endpoints: []string{clients}, Logger: zap.NewNop()})
		if err != nil {
			return servers, members, err
		}
		members = append(members, member)
	}
	return servers, members, nil
}
