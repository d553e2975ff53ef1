// Package secretfile reads and creates files that hold one line of secret text.
package secretfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidemark-project/tidemark/impl/platform/vfs"
)

const maxSize = 4096

// Read returns a file's text without a byte order mark or surrounding space.
func Read(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if err := errors.Join(err, f.Close()); err != nil {
		return "", err
	}
	if len(data) > maxSize {
		return "", fmt.Errorf("%s is longer than %d bytes", path, maxSize)
	}
	return strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff")), nil
}

// Create durably writes a file with mode 0600. It fails with fs.ErrExist rather
// than replace one. A crash may leave the file empty, but never partly written.
func Create(path, text string) error {
	// Create an empty file first, which fails if the name is taken, and then rename over it. A hard link
	// would do both at once, but some file systems have none.
	claim, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(claim.Close(), fill(path, text)); err != nil {
		return errors.Join(fmt.Errorf("create %s: %w", path, err), os.Remove(path))
	}
	return vfs.OS.SyncDir(filepath.Dir(path))
}

func fill(path, text string) error {
	temp, err := os.CreateTemp(filepath.Dir(path), ".secret-*")
	if err != nil {
		return err
	}
	_, err = temp.WriteString(text + "\n")
	err = errors.Join(err, temp.Sync(), temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return nil
}

// RemoveUnfinished removes the empty file, if any, that a crash left of a Create.
func RemoveUnfinished(path string) error {
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		return os.Remove(path)
	}
	return nil
}
