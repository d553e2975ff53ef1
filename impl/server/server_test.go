package server_test

import (
	"encoding/json"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/server"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

const token = "secret"

// serve runs a node whose one other member never comes.
func serve(t *testing.T) (*db.DB, http.Handler) {
	config := db.DefaultConfig()
	config.Shards, config.RegistryShards, config.CompactionInterval = 2, 1, 10*time.Millisecond
	d, err := db.OpenInMemory(db.Options{
		Name: "a", Key: db.NewKey(), Members: map[string]string{"b": ""}, Config: &config, Logger: slog.New(slog.DiscardHandler),
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	tables, err := server.ParseTables([]string{"groups=set", "config=register", "hits=counter", "users=map", "a=b=set:registry"})
	require.NoError(t, err)
	handler, err := server.Handler(d, token, tables...)
	require.NoError(t, err)
	return d, handler
}

// record takes a line such as "PUT /v1/registers/config/k BODY".
func record(handler http.Handler, line string) *httptest.ResponseRecorder {
	parts := append(strings.SplitN(line, " ", 3), "")
	request, response := httptest.NewRequest(parts[0], parts[1], strings.NewReader(parts[2])), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+token)
	handler.ServeHTTP(response, request)
	return response
}

func call(handler http.Handler, line string) (status int, body string) {
	response := record(handler, line)
	return response.Code, strings.TrimSpace(response.Body.String())
}

func TestAPI(t *testing.T) {
	d, handler := serve(t)
	require.NoError(t, d.WaitReady(t.Context()))
	for _, step := range []struct {
		request string
		status  int
		answer  string
	}{
		{"GET /healthz", 200, `{"ok":true}`},
		{"GET /v1/sets/groups/k", 200, `{"elements":[]}`},
		{"PUT /v1/sets/groups/k/b%2F..%00", 204, ""},
		{"PUT /v1/sets/groups/k/%C3%A9", 204, ""},
		{"PUT /v1/sets/groups/k/a", 204, ""},
		{"DELETE /v1/sets/groups/k/a", 204, ""},
		{"GET /v1/sets/groups/k", 200, `{"elements":["b/..\u0000","é"]}`},
		{`POST /v1/sets/groups/k {"add":["x","y"],"remove":["é","b/..\u0000","y"]}`, 204, ""},
		{"GET /v1/sets/groups/k", 200, `{"elements":["x","y"]}`},
		{"POST /v1/sets/groups/k {\"add\":[\"caf\xe9\"]}", 400, "invalid UTF-8"},
		{`POST /v1/sets/groups/k {"add":["\udcff"]}`, 400, "surrogate"},
		{"PUT /v1/sets/a=b/k/x", 204, ""},
		{"GET /v1/tables/a=b", 200, `{"name":"a=b","type":"set","registry":true}`},

		{"GET /v1/registers/config/k", 404, "no value"},
		{"PUT /v1/registers/config/k red", 204, ""},
		{"PUT /v1/registers/config/k", 204, ""},
		{"GET /v1/registers/config/k", 200, `{"value":"","siblings":[""]}`},
		{"PUT /v1/registers/config/k \xff", 204, ""},
		{"GET /v1/registers/config/k", 200, `{"value":"/w==","siblings":["/w=="],"encoding":"base64"}`},
		{"DELETE /v1/registers/config/k", 204, ""},
		{"GET /v1/registers/config/k", 404, "no value"},

		{"GET /v1/counters/hits/k", 200, `{"value":0}`},
		{`POST /v1/counters/hits/k {"delta":9223372036854775807}`, 204, ""},
		{`POST /v1/counters/hits/k {"delta":1}`, 409, "64 bits"},
		{`POST /v1/counters/hits/k {"delta":-1}`, 204, ""},
		{`POST /v1/counters/hits/k {"delta":1.5}`, 400, "1.5"},
		{`POST /v1/counters/hits/k {}`, 400, "delta"},
		{"GET /v1/counters/hits/k", 200, `{"value":9223372036854775806}`},

		{`POST /v1/writes []`, 204, ""},
		{`POST /v1/writes null`, 400, "null"},
		{`POST /v1/writes [{"table":"groups","key":"w","edit":{"add":["a",null]}}]`, 400, "null"},
		{`POST /v1/sets/groups/w {"add":[],"remove":null}`, 204, ""},
		{`POST /v1/writes [{"key":"w","delta":1}]`, 400, "a write needs"},
		{`POST /v1/writes [{"table":"groups","key":"w","edit":{"add":["x","y"]}},{"table":"groups","key":"w","edit":{"remove":["x"]}},
			{"table":"config","key":"w","put":"red"},{"table":"config","key":"w","delete":true},
			{"table":"config","key":"","put_base64":"/w=="},{"table":"hits","key":"w","delta":2}]`, 204, ""},
		{"GET /v1/sets/groups/w", 200, `{"elements":["y"]}`},
		{"GET /v1/registers/config/w", 404, "no value"},
		{"GET /v1/registers/config/", 200, `"value":"/w=="`},
		{`POST /v1/writes [{"table":"nope","key":"w","delta":1},{"table":"hits","key":"k","delta":2},{"table":"hits","key":"w","delta":1}]`,
			404, `NAME=TYPE"},{"index":1,"status":409,"error":"counter does not fit in 64 bits"}]}`},
		{"GET /v1/counters/hits/w", 200, `{"value":3}`},
		{`POST /v1/writes [{"table":"hits","key":"w","put":"1"}]`, 400, "is a counter"},
		{`POST /v1/writes [{"table":"hits","delta":1}]`, 400, "a write needs"},
		{`POST /v1/writes [{"table":"config","key":"w","put":"1","delete":true}]`, 400, "a write needs"},
		{`POST /v1/writes [{"table":"hits","key":"w","delta":1},{"table":"hits","key":"w","detla":1}]`, 400, "detla"},
		{`POST /v1/writes [` + strings.Repeat(`{"table":"hits","key":"w","delta":1},`, api.MaxWrites) + `{}]`, 413, "the limit is 1024"},
		{"GET /v1/counters/hits/w", 200, `{"value":3}`},

		{"GET /v1/sets/nope/k", 404, "no table"},
		{"GET /v1/sets/hits/k", 400, "is a counter"},
		{"PUT /v1/sets/groups/k/" + strings.Repeat("x", db.MaxElementSize+1), 413, "the limit is 4096"},
		{"PUT /v1/registers/config/k " + strings.Repeat("x", db.MaxValueSize+1), 413, "65536"},
		{"GET /v1/backup", 409, "in memory"},

		{"DELETE /v1/members/b?dryrun=true", 400, "dry_run"},
		{"DELETE /v1/members/b?dry_run=yes", 400, "dry_run"},
		{"DELETE /v1/members/b?dry_run=true", 200, `"dry_run":true`},
		{"GET /v1/status", 200, `"members":["a","b"]`},
		{"DELETE /v1/members/b", 200, `"dry_run":false`},
		{"DELETE /v1/members/b", 404, "no such member"},
		{"GET /v1/status", 200, `"members":["a"],"peers":[],"alarms":[{"name":"tidemark_gc_stalled","detail":"no_members`},

		{"DELETE /v1/members/a", 200, `"member":"a"`},
		{"PUT /v1/sets/groups/k/z", 503, "has left the cluster"},
		{"GET /healthz", 503, "takes no writes"},
		{"GET /v1/sets/groups/k", 200, `{"elements":["x","y"]}`},
	} {
		status, body := call(handler, step.request)
		require.Equal(t, step.status, status, "%.80s: %s", step.request, body)
		require.Contains(t, body, step.answer, "%.80s", step.request)
	}
}

func TestOnlyMetricsAndHealthNeedNoToken(t *testing.T) {
	d, handler := serve(t)
	status := func(path string) int {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
		return response.Code
	}
	assert.Equal(t, http.StatusServiceUnavailable, status("/healthz"), "it started empty, and waits for b")
	assert.Equal(t, http.StatusOK, status("/livez"))
	require.NoError(t, d.WaitReady(t.Context()))
	for path, want := range map[string]int{"/metrics": 200, "/healthz": 200, "/v1/status": 401, "/v1/backup": 401, "/v1/sets/groups/k": 401} {
		assert.Equal(t, want, status(path), path)
	}
	require.NoError(t, d.Close())
	assert.Equal(t, http.StatusServiceUnavailable, status("/healthz"))
	assert.Equal(t, http.StatusOK, status("/livez"))
}

// A recorder, like the writer of some middleware, has no deadlines.
func TestBackupThroughAWriterWithoutDeadlines(t *testing.T) {
	d, err := db.Open(t.TempDir(), db.Options{Name: "a"})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	handler, err := server.Handler(d, token)
	require.NoError(t, err)
	response := record(handler, "GET /v1/backup")
	require.NoError(t, db.SaveBackup(t.TempDir(), response.Body))
}

func TestFrontierGaugeIsThePrefixOfTheHash(t *testing.T) {
	_, handler := serve(t)
	call(handler, "PUT /v1/sets/a=b/k/x")
	_, body := call(handler, "GET /v1/status")
	var status api.Status
	require.NoError(t, json.Unmarshal([]byte(body), &status))
	registry := status.Shards[2]
	assert.Len(t, registry.Frontier, 1)
	assert.NotEqual(t, status.Shards[0].FrontierHash, registry.FrontierHash)

	_, metrics := call(handler, "GET /metrics")
	sample := regexp.MustCompile(`tidemark_oplog_instance_frontier_hash\{instance="registry/0"\} (\S+)`).FindStringSubmatch(metrics)
	gauge, err := strconv.ParseFloat(sample[1], 64)
	require.NoError(t, err)
	prefix, err := strconv.ParseUint(registry.FrontierHash[:13], 16, 64)
	require.NoError(t, err)
	assert.Equal(t, prefix, uint64(math.Round(gauge)))
	assert.Contains(t, metrics, `tidemark_peer_unconfirmed_events{peer="b"} 1`)
}

func TestManualListsExactlyTheMetricsAndAlarms(t *testing.T) {
	_, handler := serve(t)
	_, metrics := call(handler, "GET /metrics")
	manual, err := os.ReadFile("../../docs/configuration.md")
	require.NoError(t, err)
	names := func(text string) map[string]bool {
		found := map[string]bool{}
		for _, name := range regexp.MustCompile(`tidemark_\w+`).FindAllString(text, -1) {
			found[name] = true
		}
		return found
	}
	assert.Equal(t, names(string(manual)), names(metrics))
}

func TestBadTablesAreRefusedAsAWhole(t *testing.T) {
	for says, specs := range map[string][]string{
		"expected NAME=TYPE": {"groups"},
		"1 to 100 bytes":     {"=set"},
		`type "bag"`:         {"a=set", "b=bag"},
		"two types":          {"a=set", "a=set:registry"},
	} {
		_, err := server.ParseTables(specs)
		require.ErrorContains(t, err, says)
	}
}
