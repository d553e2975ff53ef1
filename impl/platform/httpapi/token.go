package httpapi

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/tidemark-project/tidemark/impl/platform/secretfile"
)

// LoadToken reads a bearer token from a file.
func LoadToken(path string) (string, error) {
	token, err := secretfile.Read(path)
	if err != nil {
		return "", fmt.Errorf("API token: %w", err)
	}
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s is not an API token: want one word of printable ASCII", path)
	}
	return token, nil
}

// EnsureToken is LoadToken, but first writes a random token with mode 0600 if
// the file is absent. The caller must be the only one to use the directory.
func EnsureToken(path string) (string, error) {
	if err := secretfile.RemoveUnfinished(path); err != nil {
		return "", fmt.Errorf("API token: %w", err)
	}
	token, err := LoadToken(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return token, err
	}
	if err := secretfile.Create(path, rand.Text()); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("API token: %w", err)
	}
	return LoadToken(path)
}

// hasToken reports whether a request has the bearer token. It compares digests,
// so that the time taken reveals not even the length.
func hasToken(r *http.Request, want [sha256.Size]byte) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	got := sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1 && token != "" && strings.EqualFold(scheme, "Bearer")
}
