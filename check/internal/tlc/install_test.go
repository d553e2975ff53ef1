package tlc

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const jarContent = "a jar"

// serve offers a release on loopback, to a user whose cache is empty.
func serve(t *testing.T, status int, body string) (release, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	t.Setenv(JarVariable, "")
	return release{"0.0", server.URL, fmt.Sprintf("%x", sha256.Sum256([]byte(jarContent)))}, &requests
}

func TestTheJarIsDownloadedOnceAndAgainIfDamaged(t *testing.T) {
	r, requests := serve(t, http.StatusOK, jarContent)
	fetch := func() string {
		path, err := r.jar(t.Context())
		require.NoError(t, err)
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, jarContent, string(content))
		return path
	}
	fetch()
	path := fetch()
	assert.EqualValues(t, 1, requests.Load())

	require.NoError(t, os.WriteFile(path, []byte("torn"), 0o600))
	fetch()
	assert.EqualValues(t, 2, requests.Load())
}

func TestABadDownloadIsNotKept(t *testing.T) {
	for want, status := range map[string]int{"the download has SHA-256": http.StatusOK, "404 Not Found": http.StatusNotFound} {
		r, _ := serve(t, status, "something else")
		_, err := r.jar(t.Context())
		require.ErrorContains(t, err, want)
		cache, err := os.UserCacheDir()
		require.NoError(t, err)
		assert.NoDirExists(t, filepath.Join(cache, "tidemark"))
	}
}

func TestANamedJarIsNeverReplacedByADownload(t *testing.T) {
	r, requests := serve(t, http.StatusOK, jarContent)
	named := filepath.Join(t.TempDir(), "mine.jar")
	t.Setenv(JarVariable, named)
	_, err := r.jar(t.Context())
	require.ErrorContains(t, err, JarVariable)

	require.NoError(t, os.WriteFile(named, nil, 0o600))
	path, err := r.jar(t.Context())
	require.NoError(t, err)
	assert.Equal(t, named, path)
	assert.Zero(t, requests.Load())
}

func TestMissingJavaSaysHowToGetIt(t *testing.T) {
	t.Setenv(JarVariable, filepath.Join(t.TempDir(), "unused.jar"))
	t.Setenv("PATH", t.TempDir())
	_, err := Find(t.Context())
	assert.ErrorContains(t, err, "install a Java runtime")
}
