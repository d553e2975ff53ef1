package db

import "github.com/tidemark-project/tidemark/impl/platform/vfs"

// OpenOn is Open with the log on another file system.
func OpenOn(fsys vfs.FS, dir string, options Options) (*DB, error) {
	return openDir(fsys, dir, options)
}
