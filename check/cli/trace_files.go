package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidemark-project/tidemark/check/trace"
)

func (a *App) readTraces(paths []string) ([]trace.File, error) {
	files := make([]trace.File, len(paths))
	for i, path := range paths {
		if slices.ContainsFunc(paths[:i], func(other string) bool { return filepath.Clean(other) == filepath.Clean(path) }) {
			return nil, fmt.Errorf("%s is given twice", path)
		}
		file, err := trace.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if a.UpgradeTrace != nil {
			a.UpgradeTrace(file)
		}
		files[i] = file
	}
	return files, nil
}

// WriteTrace writes a trace to a file.
func WriteTrace(path string, t trace.File) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(trace.Write(file, t), file.Close())
}
