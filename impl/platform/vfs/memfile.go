package vfs

import (
	"io"
	"io/fs"
	"syscall"
)

type inode struct {
	cached []byte // what reads return
	disk   []byte
	dirty  []span // written to cached and not yet to disk
}

type span struct{ from, to int }

func grown(b []byte, size int) []byte {
	return append(b, make([]byte, max(0, size-len(b)))...)
}

func (n *inode) flush(s span) {
	n.disk = grown(n.disk, s.to)
	copy(n.disk[s.from:], n.cached[s.from:s.to])
}

type memFile struct {
	fs     *Mem
	node   *inode
	name   string
	boot   int
	closed bool
}

func (f *memFile) check(op string, offset int64) error {
	if f.closed || f.boot != f.fs.boot {
		return pathError(op, f.name, fs.ErrClosed)
	}
	if offset < 0 {
		return pathError(op, f.name, fs.ErrInvalid)
	}
	return nil
}

func (f *memFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.check("read", offset); err != nil {
		return 0, err
	}
	n := copy(p, f.node.cached[min(offset, int64(len(f.node.cached))):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (f *memFile) WriteAt(p []byte, offset int64) (int, error) {
	if err := f.check("write", offset); err != nil {
		return 0, err
	}
	err := f.fs.fault(OpWrite, f.name)
	if err != nil {
		p = p[:len(p)/2]
	}
	if f.fs.Capacity > 0 {
		free := max(0, f.fs.Capacity-f.fs.Used())
		if fits := max(0, int64(len(f.node.cached))+free-offset); fits < int64(len(p)) {
			p, err = p[:fits], pathError("write", f.name, syscall.ENOSPC)
		}
	}
	if len(p) > 0 {
		s := span{int(offset), int(offset) + len(p)}
		f.node.cached = grown(f.node.cached, s.to)
		copy(f.node.cached[s.from:], p)
		f.node.dirty = append(f.node.dirty, s)
	}
	return len(p), err
}

func (f *memFile) Size() (int64, error) {
	return int64(len(f.node.cached)), f.check("stat", 0)
}

func (f *memFile) Sync() error {
	if err := f.check("sync", 0); err != nil {
		return err
	}
	err := f.fs.fault(OpSync, f.name)
	if err == nil {
		for _, s := range f.node.dirty {
			f.node.flush(s)
		}
	}
	f.node.dirty = f.node.dirty[:0]
	return err
}

func (f *memFile) Close() error {
	err := f.check("close", 0)
	f.closed = true
	return err
}
