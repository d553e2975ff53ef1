package db

import (
	"context"
	"fmt"
	"io"

	"github.com/tidemark-project/tidemark/impl/store"
)

// Backup copies the database, while it runs, into a directory that is empty or
// absent. The copy is a data directory, as of one moment, with every write
// that was acknowledged before the call. The registry is not in it.
func (d *DB) Backup(ctx context.Context, dir string) error {
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(d.WriteBackup(ctx, writer)) }()
	defer reader.CloseWithError(context.Canceled)
	return SaveBackup(dir, reader)
}

// WriteBackup is the first half of Backup, for a copy that goes elsewhere.
func (d *DB) WriteBackup(ctx context.Context, w io.Writer) error {
	if d.store == nil {
		return fmt.Errorf("%w: it has no backups", ErrInMemory)
	}
	failures := d.Status().Traffic.StorageFailures
	if err := d.untilServing(ctx, d.mainShards()); err != nil {
		return err
	}
	if err := d.checkpoint(ctx); err != nil {
		return err
	}
	if err := d.store.WriteBackup(interruptible{w, ctx, d.life}); err != nil {
		return err
	}
	if d.Status().Traffic.StorageFailures != failures {
		return fmt.Errorf("%w during the backup", ErrStorage)
	}
	return nil
}

// SaveBackup is the second half: it checks what WriteBackup wrote, and makes a data directory of it.
func SaveBackup(dir string, backup io.Reader) error { return store.SaveBackup(dir, backup) }

// interruptible keeps a long copy from holding up its caller, or Close.
type interruptible struct {
	w          io.Writer
	call, life context.Context
}

func (i interruptible) Write(data []byte) (int, error) {
	if err := i.call.Err(); err != nil {
		return 0, err
	}
	if i.life.Err() != nil {
		return 0, ErrClosed
	}
	return i.w.Write(data)
}
