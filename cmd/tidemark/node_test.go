package main

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/impl/client"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// member is "tidemark node", running in this process.
type member struct {
	api.Started
	t     *testing.T
	flags []string // the flags with which a client command reaches it
	stop  func()
}

func startMember(t *testing.T, name, dir string, flags ...string) *member {
	m := &member{t: t}
	ctx, cancel := context.WithCancel(t.Context())
	stdout, output := io.Pipe()
	var running sync.WaitGroup
	running.Go(func() {
		args := append([]string{"node", "--json", "--name", name, "--data", dir, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"}, flags...)
		assert.Equal(t, cli.ExitHeld, run(ctx, args, output, t.Output()))
		assert.NoError(t, output.Close())
	})
	m.stop = func() { cancel(); running.Wait() }
	t.Cleanup(m.stop)
	require.NoError(t, json.NewDecoder(stdout).Decode(&m.Started))
	m.flags = []string{"--node", m.HTTP, "--token-file", filepath.Join(dir, api.TokenFile)}
	return m
}

func (m *member) invoke(command string, args ...string) invocation {
	return invoke(m.t, append(append([]string{command}, m.flags...), args...)...)
}

// says runs a client command that must succeed, and returns its output.
func (m *member) says(command string, args ...string) string {
	got := m.invoke(command, args...)
	require.Equal(m.t, cli.ExitHeld, got.status, got.stderr)
	return got.stdout
}

func TestNodeAloneWithItsClientsAndABackup(t *testing.T) {
	const alone = "--set=cluster.enabled=off"
	a := startMember(t, "a", t.TempDir(), alone, "--table=groups=set", "--table=config=register", "--table=hits=counter")
	assert.Empty(t, a.Listen)
	a.says("add", "groups", "a/b", "ada", "bob", "two\nlines", "007")
	a.says("remove", "groups", "a/b", "bob")
	a.says("add", "hits", "home", "--", "-3")
	a.says("add", "config", "colour", "red")
	backup := filepath.Join(t.TempDir(), "backup")
	a.says("backup", backup)
	a.says("remove", "config", "colour")

	for says, args := range map[string][]string{
		"no value":          {"get", "config", "colour"},
		`no table "nope"`:   {"get", "nope", "k"},
		"no 64-bit integer": {"add", "hits", "home", "many"},
		"not base64":        {"add", "--base64", "groups", "k", "x"},
		"name the elements": {"remove", "groups", "a/b"},
		"cannot be removed": {"remove", "hits", "home"},
		"not empty":         {"backup", backup},
		"no such member":    {"leave", "b"},
	} {
		got := a.invoke(args[0], args[1:]...)
		assert.Equal(t, cli.ExitBadInput, got.status, says)
		assert.Contains(t, got.stderr, says)
	}

	restored := startMember(t, "a", backup, alone)
	assert.Equal(t, "007\nada\n\"two\\nlines\"\n", restored.says("get", "groups", "a/b"))
	assert.Equal(t, "red\n", restored.says("get", "config", "colour"))
	assert.JSONEq(t, `{"value":-3}`, restored.says("get", "--json", "hits", "home"))
}

func TestStatusSaysWhoIsBehindAndWhoHoldsCompaction(t *testing.T) {
	key, dirA, dirB := filepath.Join(t.TempDir(), "key"), t.TempDir(), t.TempDir()
	require.Equal(t, cli.ExitHeld, invoke(t, "keygen", key).status)
	shared := []string{"--cluster-key", key, "--table=groups=set", "--set=db.aae.interval=20ms", "--set=db.compaction.interval=20ms"}
	a := startMember(t, "a", dirA, append(shared, "--member=b=127.0.0.1:0")...)
	b := startMember(t, "b", dirB, shared...)
	status := func(flags ...string) invocation {
		tokens := []string{"--token-file", filepath.Join(dirA, api.TokenFile), "--token-file", filepath.Join(dirB, api.TokenFile)}
		return invoke(t, append(append([]string{"status", a.HTTP, strings.TrimPrefix(b.HTTP, "http://")}, tokens...), flags...)...)
	}
	a.says("add", "groups", "k", "x")
	a.says("add", "groups", "k", "y")
	got := status()
	assert.Equal(t, cli.ExitFault, got.status)
	for _, line := range []string{"Not converged.", "b is behind by 2 operations.", "b holds compaction back: a keeps 2 operations for it. It is not connected"} {
		assert.Contains(t, got.stdout, line)
	}
	assert.Contains(t, a.says("leave", "b", "--dry-run"), "Nothing has changed")

	b.stop()
	b = startMember(t, "b", dirB, append(shared, "--member=a="+a.Listen)...)
	got = status("--wait=1m", "--json")
	require.Equal(t, cli.ExitHeld, got.status, got.stderr)
	assert.True(t, jsonLines[client.Survey](t, got)[0].Converged)
	assert.Equal(t, "x\ny\n", b.says("get", "groups", "k"))

	got = invoke(t, "status", b.HTTP, "--token-file", filepath.Join(dirA, api.TokenFile))
	assert.Equal(t, cli.ExitBadInput, got.status)
	assert.Contains(t, got.stderr, "wrong token")

	b.HTTP = "127.0.0.1:0"
	got = status()
	assert.Equal(t, cli.ExitIncomplete, got.status)
	assert.Contains(t, got.stdout, "Member b is not in this comparison.")
	assert.Contains(t, a.says("leave", "b"), "b has left")

	a.says("leave", "a")
	got = a.invoke("add", "groups", "k", "z")
	assert.Equal(t, cli.ExitBadInput, got.status)
	assert.Contains(t, got.stderr, "this node has left the cluster")
	assert.Equal(t, "x\ny\n", a.says("get", "groups", "k"))
}

func TestNodeServesItsAPIOverTLS(t *testing.T) {
	donor := httptest.NewTLSServer(http.NotFoundHandler()) // started only to borrow its certificate for loopback
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	certFile, keyFile := filepath.Join(t.TempDir(), "cert"), filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600))
	require.NoError(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))

	a := startMember(t, "a", t.TempDir(), "--set=cluster.enabled=off", "--table=hits=counter", "--tls-cert", certFile, "--tls-key", keyFile)
	assert.Contains(t, a.invoke("get", "hits", "k").stderr, "certificate")
	assert.Equal(t, "0\n", a.says("get", "--tls-ca", certFile, "hits", "k"))
}

func TestBadNodeFlagsTouchNoDirectory(t *testing.T) {
	config, key := filepath.Join(t.TempDir(), "node.conf"), filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(config, []byte("# ours\ndb.aae.fanoutt = 2\n"), 0o600))
	require.Equal(t, cli.ExitHeld, invoke(t, "keygen", key).status)
	const alone = "--set=cluster.enabled=off"
	for says, flags := range map[string][]string{
		"--cluster-key":                   {},
		`--set: unknown config key "fun"`: {alone, "--set=fun=on"},
		"node.conf:2: unknown config key": {alone, "--config", config},
		`unknown table type "bag"`:        {alone, "--table=t=bag"},
		"can have no members":             {alone, "--member=b=127.0.0.1:0"},
		"expected NAME=HOST:PORT":         {"--cluster-key", key, "--member=b"},
		"missing port":                    {"--cluster-key", key, "--member=b=127.0.0.1"},
		"needs TLS":                       {alone, "--http=0.0.0.0:0"},
		"no such file":                    {alone, "--token-file", key + ".absent"},
	} {
		dir := filepath.Join(t.TempDir(), "data")
		got := invoke(t, append([]string{"node", "--name=a", "--data", dir, "--http=127.0.0.1:0", "--listen=127.0.0.1:0"}, flags...)...)
		assert.Equal(t, cli.ExitBadInput, got.status, says)
		assert.Contains(t, got.stderr, says)
		assert.NoDirExists(t, dir, says)
	}
}
