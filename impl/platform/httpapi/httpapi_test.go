package httpapi

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark-project/tidemark/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func call(method, path, token, body string) *httptest.ResponseRecorder {
	rt := NewRouter("secret")
	rt.Mount("GET /healthz", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	rt.Handle("GET /v1/echo/{a}/{b}", func(w http.ResponseWriter, r *http.Request) error {
		return WriteJSON(w, http.StatusOK, []string{r.PathValue("a"), r.PathValue("b")})
	})
	rt.Handle("POST /v1/add", func(w http.ResponseWriter, r *http.Request) error {
		_, err := ReadJSON[struct {
			Delta int `json:"delta"`
		}](w, r, 20)
		return err
	})
	r, w := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	r.ContentLength = -1
	r.Header.Set("Authorization", "Bearer "+token)
	rt.ServeHTTP(w, r)
	return w
}

func TestAnyTextIsASegment(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", ".", "..", "/", "a/../b", "%2F", " ", "+", "?#", "{a}"}))
	rapid.Check(t, func(t *rapid.T) {
		a, b := text.Draw(t, "a"), text.Draw(t, "b")
		var got []string
		require.NoError(t, json.Unmarshal(call("GET", Path("v1", "echo", a, b), "secret", "").Body.Bytes(), &got))
		require.Equal(t, []string{a, b}, got)
	})
	require.JSONEq(t, `["é/", ".."]`, call("GET", "/v1/echo/é%2F/..", "secret", "").Body.String())
}

func TestStatuses(t *testing.T) {
	for _, c := range []struct {
		method, path, token, body string
		want                      int
	}{
		{"GET", "/healthz", "", "", 200},
		{"GET", "/v1/echo/a/b", "", "", 401},
		{"GET", "/%761/echo/a/b", "wrong", "", 401},
		{"GET", "/v1/unknown", "wrong", "", 401},
		{"GET", "/v1/unknown", "secret", "", 404},
		{"GET", "/v1/echo/a/%FF", "secret", "", 400},
		{"PUT", "/v1/echo/a/b", "secret", "", 405},
		{"POST", "/v1/add", "secret", "\ufeff{\"delta\":1}\r\n", 200},
		{"POST", "/v1/add", "secret", `{"detla":1}`, 400},
		{"POST", "/v1/add", "secret", `{}{}`, 400},
		{"POST", "/v1/add", "secret", strings.Repeat(" ", 21), 413},
	} {
		w := call(c.method, c.path, c.token, c.body)
		require.Equal(t, c.want, w.Code, "%+v", c)
		require.Equal(t, c.want != 200, strings.HasPrefix(w.Body.String(), `{"error":"`), "%+v", c)
	}
}

func TestTokenFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "api.token")
	token, err := EnsureToken(path)
	require.NoError(t, err)
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o600), info.Mode())
	require.NoError(t, os.WriteFile(path, []byte("\ufeff"+token+"\r\n"), 0o600))
	again, err := EnsureToken(path)
	require.NoError(t, err)
	require.Equal(t, token, again)
	require.NoError(t, os.WriteFile(path, []byte("\n"), 0o600))
	_, err = EnsureToken(path)
	require.ErrorContains(t, err, path)
}

func TestPlainHTTPIsForLoopbackOnly(t *testing.T) {
	for _, ip := range []net.IP{nil, net.IPv4zero, net.IPv6unspecified} {
		_, err := Config{}.tls(&net.TCPAddr{IP: ip})
		require.ErrorContains(t, err, "needs TLS")
	}
	_, err := Listen(Config{CertFile: "alone.pem"})
	require.ErrorContains(t, err, "--tls-key")
}

func TestShutdownFinishesATLSRequestInFlight(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer donor.Close()
	cert := donor.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(cert.PrivateKey)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "both.pem")
	require.NoError(t, os.WriteFile(file, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))

	s, err := Listen(Config{CertFile: file, KeyFile: file})
	require.NoError(t, err)
	closing := make(chan struct{})
	s.listener = announceClose{s.listener, closing}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served := make(chan error)
	go func() {
		served <- s.Serve(ctx, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			stop()
			<-closing
			w.WriteHeader(http.StatusNoContent)
		}))
	}()
	resp, err := donor.Client().Get(s.URL())
	require.NoError(t, err)
	require.NoError(t, resp.Body.Close())
	require.Equal(t, http.StatusNoContent, resp.StatusCode)
	require.NoError(t, <-served)
}

type announceClose struct {
	net.Listener
	closing chan struct{}
}

func (l announceClose) Close() error {
	close(l.closing)
	return l.Listener.Close()
}
