package testcluster

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// Build compiles this checkout's tidemark command into dir, and returns its path.
func Build(ctx context.Context, dir string) (string, error) {
	binary, err := filepath.Abs(filepath.Join(dir, "tidemark"))
	if err != nil {
		return "", err
	}
	_, err = Go(ctx, "build", "-o", binary, "./cmd/tidemark")
	return binary, err
}

// Go runs the go command at the root of the checkout, and returns what it printed.
// The caller may be in another module, whose versions of the dependencies differ.
func Go(ctx context.Context, args ...string) (string, error) {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/tidemark-project/tidemark").Output()
	if err != nil {
		return "", fmt.Errorf("finding the checkout, which must hold the working directory: %w", err)
	}
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = strings.TrimSpace(string(root))
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return string(output), nil
}
