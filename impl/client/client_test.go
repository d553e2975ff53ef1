package client

import (
	"crypto/x509"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/server/api"
)

// New opens no connection, so these addresses are only text.
func TestTokenLeavesLoopbackOnlyOverTLS(t *testing.T) {
	for address, want := range map[string]string{
		"127.0.0.1:8001":         "http://127.0.0.1:8001",
		"localhost:8001":         "http://localhost:8001",
		"https://[::1]:8001/":    "https://[::1]:8001",
		"node.invalid:8001":      "https://node.invalid:8001",
		"http://node.invalid:80": "",
		"ftp://localhost":        "",
		"":                       "",
	} {
		c, err := New(address, "token", nil)
		if want == "" {
			require.Error(t, err, address)
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, want, c.URL())
	}
	c, err := New("127.0.0.1:8001", "token", x509.NewCertPool())
	require.NoError(t, err)
	assert.Equal(t, "https://127.0.0.1:8001", c.URL())
}

func clientOf(t *testing.T, handle http.HandlerFunc) *Client {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	c, err := New(server.URL, "token", nil)
	require.NoError(t, err)
	return c
}

func TestNodeThatDiesWithinItsAnswerIsUnreachable(t *testing.T) {
	c := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, `{"name":`)
	})
	survey, err := TakeSurvey(t.Context(), []*Client{c})
	require.NoError(t, err)
	assert.Len(t, survey.Unreachable, 1)
}

func TestRedirectedWriteIsNoSuccess(t *testing.T) {
	c := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			http.Redirect(w, r, r.URL.Path, http.StatusMovedPermanently)
		}
	})
	require.ErrorContains(t, c.Increment(t.Context(), "hits", "k", 1), "301")
}

func TestTwoNodesCanEachBeBehind(t *testing.T) {
	survey := compare([]api.Status{
		{Name: "a", FrontierHash: "1", Peers: []api.Peer{{Name: "b"}, {Name: "c", Unconfirmed: 2}}, Shards: []api.Shard{
			{Instance: "main/0", Frontier: map[string]uint64{"x": 5, "y": 1}},
		}},
		{Name: "b", FrontierHash: "2", Peers: []api.Peer{{Name: "a"}, {Name: "c", Unconfirmed: 7}}, Shards: []api.Shard{
			{Instance: "main/0", Frontier: map[string]uint64{"x": 2, "y": 2, "z": 9}, Repair: "installing"},
		}},
	})
	assert.False(t, survey.Converged)
	assert.Equal(t, []Node{{Name: "a", FrontierHash: "1", Behind: 10}, {Name: "b", FrontierHash: "2", Behind: 3, Repairing: 1}}, survey.Nodes)
	assert.Equal(t, []Holdback{{"b", api.Peer{Name: "c", Unconfirmed: 7}}}, survey.Holding)
	assert.Equal(t, []string{"c"}, survey.Unseen)
}

func TestOneMemberAloneIsNoComparison(t *testing.T) {
	assert.False(t, compare([]api.Status{{Name: "a", Peers: []api.Peer{{Name: "b"}}}}).Converged)
	assert.True(t, compare([]api.Status{{Name: "standalone"}}).Converged)
}
