package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/impl/client"
	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/server"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// everyInterface is one database, and all the ways to reach it.
type everyInterface struct {
	db      *db.DB
	url     string
	client  *client.Client
	command *member
}

const interfaceToken = "secret"

func newEveryInterface(t *testing.T) everyInterface {
	d, err := db.OpenInMemory(db.Options{Name: "a", Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	handler, err := server.Handler(d, interfaceToken) // before any table is open
	require.NoError(t, err)
	node := httptest.NewServer(handler)
	t.Cleanup(node.Close)
	c, err := client.New(node.URL, interfaceToken, nil)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	tokenFile := filepath.Join(t.TempDir(), api.TokenFile)
	require.NoError(t, os.WriteFile(tokenFile, []byte(interfaceToken), 0o600))
	return everyInterface{d, node.URL, c, &member{t: t, flags: []string{"--node", node.URL, "--token-file", tokenFile}}}
}

func (e everyInterface) http(t *testing.T, method, body string, path ...string) error {
	request, err := http.NewRequestWithContext(t.Context(), method, e.url+"/v1"+httpapi.Path(path...), strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+interfaceToken)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	if response.StatusCode != http.StatusNoContent {
		return fmt.Errorf("%s: %.200s", response.Status, answer)
	}
	return nil
}

// run runs a command with the arguments as a shell could pass them. A shell cannot pass a NUL, so
// arguments with one go through --base64.
func (e everyInterface) run(command, table string, args ...string) invocation {
	flags := []string{"--json", "--", table}
	if strings.Contains(strings.Join(args, ""), "\x00") {
		flags = append([]string{"--base64"}, flags...)
		for i, arg := range args {
			args[i] = base64.StdEncoding.EncodeToString([]byte(arg))
		}
	}
	return e.command.invoke(command, append(flags, args...)...)
}

func (e everyInterface) change(command, table string, args ...string) error {
	if got := e.run(command, table, args...); got.status != cli.ExitHeld {
		return fmt.Errorf("%.200s", got.stderr)
	}
	return nil
}

// changes is how one interface adds, removes, puts and deletes.
type changes struct {
	add, remove, put func(key, text string) error
	delete           func(key string) error
}

func errorOf(_ db.Receipt, err error) error { return err }

func (e everyInterface) changes(t *testing.T, sets, registers string) map[string]changes {
	ctx := t.Context()
	set, err := e.db.Set(sets)
	require.NoError(t, err)
	register, err := e.db.Register(registers)
	require.NoError(t, err)
	return map[string]changes{
		"library": {
			func(key, text string) error { return errorOf(set.Add(ctx, key, text)) },
			func(key, text string) error { return errorOf(set.Remove(ctx, key, text)) },
			func(key, text string) error { return errorOf(register.Put(ctx, key, []byte(text))) },
			func(key string) error { return errorOf(register.Delete(ctx, key)) },
		},
		"HTTP": {
			func(key, text string) error { return e.http(t, http.MethodPut, "", "sets", sets, key, text) },
			func(key, text string) error { return e.http(t, http.MethodDelete, "", "sets", sets, key, text) },
			func(key, text string) error { return e.http(t, http.MethodPut, text, "registers", registers, key) },
			func(key string) error { return e.http(t, http.MethodDelete, "", "registers", registers, key) },
		},
		"client": {
			func(key, text string) error { return e.client.Edit(ctx, sets, key, api.Edit{Add: []string{text}}) },
			func(key, text string) error { return e.client.Edit(ctx, sets, key, api.Edit{Remove: []string{text}}) },
			func(key, text string) error { return e.client.Put(ctx, registers, key, []byte(text)) },
			func(key string) error { return e.client.Delete(ctx, registers, key) },
		},
		"command": {
			func(key, text string) error { return e.change("add", sets, key, text) },
			func(key, text string) error { return e.change("remove", sets, key, text) },
			func(key, text string) error { return e.change("add", registers, key, text) },
			func(key string) error { return e.change("remove", registers, key) },
		},
	}
}

// requireReads requires that a set and a register read as want through every interface. The client's
// reads also cover the HTTP API.
func (e everyInterface) requireReads(t *testing.T, sets, registers, key string, want []string) {
	ctx := t.Context()
	set, err := e.db.Set(sets)
	require.NoError(t, err)
	members, err := set.Get(ctx, key)
	require.NoError(t, err)
	require.ElementsMatch(t, want, members)

	answer, err := e.client.Set(ctx, sets, key)
	require.NoError(t, err)
	members, err = answer.Members()
	require.NoError(t, err)
	require.ElementsMatch(t, want, members)
	require.Equal(t, answer, decode[api.Set](t, e.run("get", sets, key).stdout))

	register, err := e.client.Register(ctx, registers, key)
	if len(want) == 0 {
		require.Equal(t, http.StatusNotFound, httpapi.StatusOf(err))
		return
	}
	require.NoError(t, err)
	values, err := register.Values()
	require.NoError(t, err)
	require.Equal(t, want, values)
	require.Equal(t, register, decode[api.Register](t, e.run("get", registers, key).stdout))
}

func TestWhatOneInterfaceStoresEveryOtherReadsAndRemoves(t *testing.T) {
	e := newEveryInterface(t)
	const sets, registers = "..", "-a/b=%2F"
	interfaces := e.changes(t, sets, registers)
	cells := map[string]string{strings.Repeat("\xff", db.MaxKeySize): strings.Repeat("\x01", db.MaxElementSize)}
	for _, text := range []string{"", ".", "..", "/", "a/../b", "//", "%2F", "?#+ ", "-x", "\x00", "\xff", "caf\xe9", "\ufeff", "\r\n", `"`} {
		cells[text] = text
	}
	for key, text := range cells {
		for writerName, writer := range interfaces {
			for removerName, remover := range interfaces {
				about := fmt.Sprintf("%.20q, written by %s and removed by %s", key, writerName, removerName)
				require.NoError(t, writer.add(key, text), about)
				require.NoError(t, writer.put(key, text), about)
				e.requireReads(t, sets, registers, key, []string{text})
				require.NoError(t, remover.remove(key, text), about)
				require.NoError(t, remover.delete(key), about)
				e.requireReads(t, sets, registers, key, nil)
			}
		}
	}
}

func TestEveryInterfaceHasTheSameLimits(t *testing.T) {
	e := newEveryInterface(t)
	bytes := func(count int) string { return strings.Repeat("\x01", count) } // JSON's longest escape
	for name, with := range e.changes(t, "sets", "registers") {
		require.NoError(t, with.put(bytes(db.MaxKeySize), bytes(db.MaxValueSize)), name)
		require.Error(t, with.put("k", bytes(db.MaxValueSize+1)), name)
		require.Error(t, with.put(bytes(db.MaxKeySize+1), ""), name)
		require.Error(t, with.add("k", bytes(db.MaxElementSize+1)), name)
	}
	var batch []string
	for i := range db.MaxBatchSize / db.MaxElementSize {
		batch = append(batch, bytes(db.MaxElementSize-5)+string(rune(i)))
	}
	require.NoError(t, e.client.Edit(t.Context(), "sets", bytes(db.MaxKeySize), api.Edit{Add: batch}))
}

func decode[T any](t *testing.T, text string) (value T) {
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}
