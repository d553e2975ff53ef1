// Package tlc runs TLC, the TLA+ model checker, and reads what it prints.
package tlc

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// JarVariable is the environment variable that names a jar to use in place of
// the pinned release.
const JarVariable = "TLA2TOOLS_JAR"

const (
	maxJarBytes     = 64 << 20
	downloadTimeout = 5 * time.Minute
)

type release struct{ version, url, sha256 string }

var pinned = release{
	version: "1.7.4",
	url:     "https://github.com/tlaplus/tlaplus/releases/download/v1.7.4/tla2tools.jar",
	sha256:  "936a262061c914694dfd669a543be24573c45d5aa0ff20a8b96b23d01e050e88",
}

// Tool is an installed TLC.
type Tool struct{ java, jar string }

// Find locates Java and the jar: the one that TLA2TOOLS_JAR names, or else the
// pinned release, which it downloads to the user's cache the first time.
func Find(ctx context.Context) (*Tool, error) {
	java, err := exec.LookPath("java")
	if err != nil {
		return nil, errors.New("TLC needs Java, and there is no java on the PATH: install a Java runtime, " +
			"version 11 or later (on Debian: apt install default-jre-headless), or use --engine embedded")
	}
	jar, err := pinned.jar(ctx)
	if err != nil {
		return nil, fmt.Errorf("TLC needs tla2tools.jar: %w\nGet it from %s and set %s to its path",
			err, pinned.url, JarVariable)
	}
	return &Tool{java: java, jar: jar}, nil
}

func (r release) jar(ctx context.Context) (string, error) {
	if named := os.Getenv(JarVariable); named != "" {
		if _, err := os.Stat(named); err != nil {
			return "", fmt.Errorf("%s: %w", JarVariable, err)
		}
		return filepath.Abs(named)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "tidemark", "tla2tools-"+r.version+".jar")
	// The hash is checked on every use, so a torn or altered copy is fetched again.
	if cached, err := os.ReadFile(path); err == nil && r.verify(cached) == nil {
		return path, nil
	}
	content, err := r.download(ctx)
	if err != nil {
		return "", err
	}
	return path, install(path, content)
}

func (r release) verify(content []byte) error {
	if sum := fmt.Sprintf("%x", sha256.Sum256(content)); sum != r.sha256 {
		return fmt.Errorf("the download has SHA-256 %s, and release %s has %s", sum, r.version, r.sha256)
	}
	return nil
}

func (r release) download(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the download failed: %s", response.Status)
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, maxJarBytes))
	if err != nil {
		return nil, err
	}
	return content, r.verify(content)
}

// install renames the jar into place, since another process may be reading it.
func install(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "download-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

var versionNumber = regexp.MustCompile(`Version (\d+)\.(\d+)`)

// requireVersion refuses a TLC older than release 1.7.4, which calls itself 2.19.
// Those before it can miss a violation of liveness when they run several workers.
func requireVersion(banner string) error {
	if n := versionNumber.FindStringSubmatch(banner); n != nil {
		if slices.Compare([]int64{number(n[1]), number(n[2])}, []int64{2, 19}) >= 0 {
			return nil
		}
	}
	return fmt.Errorf("the jar holds %q, and release 1.7.4 (version 2.19) or later is needed, since older ones can miss "+
		"violations of liveness; get it from %s and set %s to its path", banner, pinned.url, JarVariable)
}
