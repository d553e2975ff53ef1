package httpapi

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTokenGuardsWhatIsRoutedBehindMiddlewareThatCleansPaths(t *testing.T) {
	rt := NewRouter("secret")
	rt.Mount("PUT /v1/sets/{table}/{key}/{element}", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNoContent)
	}))
	for _, target := range []string{"/v1/sets/t/k/x", "/v1/sets/t/k/..%2F..%2F..%2F..%2Fx", "/v1/sets/t/%2E%2E%2F%2E%2E/%2E%2E"} {
		r, w := httptest.NewRequest(http.MethodPut, target, nil), httptest.NewRecorder()
		r.URL.Path = path.Clean(r.URL.Path)
		rt.ServeHTTP(w, r)
		require.Equal(t, http.StatusUnauthorized, w.Code, target)
	}
}

func TestTokenFileThatACrashLeftEmptyIsMadeAgain(t *testing.T) {
	file := filepath.Join(t.TempDir(), "api.token")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	token, err := EnsureToken(file)
	require.NoError(t, err)
	require.NotEmpty(t, token)
}
