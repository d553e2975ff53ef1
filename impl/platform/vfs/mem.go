package vfs

import (
	"io"
	"io/fs"
	"path/filepath"
	"slices"
)

// Op is a kind of call that changes a Mem.
type Op string

// The calls that a fault can fail.
const (
	OpCreate  Op = "create"
	OpRemove  Op = "remove"
	OpRename  Op = "rename"
	OpWrite   Op = "write"
	OpSync    Op = "sync"
	OpSyncDir Op = "syncdir"
)

// Mem is a file system in memory that knows what is durable. It is
// deterministic, and not safe for concurrent use.
type Mem struct {
	// Fault, if set, is asked before each change; an error fails the call. A
	// failed write stores its first half. A failed sync behaves as on Linux:
	// the data stays readable, and no later sync writes it.
	Fault func(op Op, name string) error
	// Capacity, if positive, is the most bytes that all files may hold. A
	// write past it stores what fits and fails with syscall.ENOSPC.
	Capacity int64

	dirs    map[string]bool
	locked  map[string]bool
	files   map[string]*inode // as processes see them
	durable map[string]*inode // as the disk has them
	links   []link            // changes of names that await SyncDir
	boot    int               // counts the restarts; a handle opened before the last one no longer works
}

// link is one atomic change of names: from is removed and to is added.
type link struct {
	dir, from, to string
	node          *inode
}

func (l link) apply(names map[string]*inode) {
	delete(names, l.from)
	if l.to != "" {
		names[l.to] = l.node
	}
}

// NewMem returns an empty file system.
func NewMem() *Mem {
	return &Mem{
		dirs:    map[string]bool{".": true, "/": true},
		locked:  map[string]bool{},
		files:   map[string]*inode{},
		durable: map[string]*inode{},
	}
}

func (m *Mem) fault(op Op, name string) error {
	if m.Fault != nil {
		if err := m.Fault(op, name); err != nil {
			return pathError(string(op), name, err)
		}
	}
	return nil
}

func (m *Mem) relink(op Op, name string, l link) error {
	if err := m.fault(op, name); err != nil {
		return err
	}
	l.dir = filepath.Dir(name)
	l.apply(m.files)
	m.links = append(m.links, l)
	return nil
}

// Used returns the bytes that all files hold.
func (m *Mem) Used() int64 {
	var used int64
	for _, node := range m.files {
		used += int64(len(node.cached))
	}
	return used
}

// Available implements FS.
func (m *Mem) Available(string) (int64, error) {
	if m.Capacity <= 0 {
		return Unlimited, nil
	}
	return max(0, m.Capacity-m.Used()), nil
}

// Create implements FS.
func (m *Mem) Create(name string) (File, error) {
	name = filepath.Clean(name)
	if !m.dirs[filepath.Dir(name)] {
		return nil, pathError("create", name, fs.ErrNotExist)
	}
	if m.files[name] != nil || m.dirs[name] {
		return nil, pathError("create", name, fs.ErrExist)
	}
	if err := m.relink(OpCreate, name, link{to: name, node: &inode{}}); err != nil {
		return nil, err
	}
	return m.Open(name)
}

// Open implements FS.
func (m *Mem) Open(name string) (File, error) {
	name = filepath.Clean(name)
	node := m.files[name]
	if node == nil {
		return nil, pathError("open", name, fs.ErrNotExist)
	}
	return &memFile{fs: m, node: node, name: name, boot: m.boot}, nil
}

// Remove implements FS.
func (m *Mem) Remove(name string) error {
	name = filepath.Clean(name)
	if m.files[name] == nil {
		return pathError("remove", name, fs.ErrNotExist)
	}
	return m.relink(OpRemove, name, link{from: name})
}

// Rename implements FS.
func (m *Mem) Rename(from, to string) error {
	from, to = filepath.Clean(from), filepath.Clean(to)
	if m.files[from] == nil {
		return pathError("rename", from, fs.ErrNotExist)
	}
	if filepath.Dir(from) != filepath.Dir(to) {
		return pathError("rename", to, fs.ErrInvalid)
	}
	return m.relink(OpRename, to, link{from: from, to: to, node: m.files[from]})
}

// MkdirAll implements FS.
func (m *Mem) MkdirAll(dir string) error {
	for dir = filepath.Clean(dir); !m.dirs[dir]; dir = filepath.Dir(dir) {
		m.dirs[dir] = true
	}
	return nil
}

// List implements FS.
func (m *Mem) List(dir string) ([]string, error) {
	dir = filepath.Clean(dir)
	if !m.dirs[dir] {
		return nil, pathError("list", dir, fs.ErrNotExist)
	}
	var names []string
	for name := range m.files {
		if filepath.Dir(name) == dir {
			names = append(names, filepath.Base(name))
		}
	}
	slices.Sort(names)
	return names, nil
}

// SyncDir implements FS.
func (m *Mem) SyncDir(dir string) error {
	dir = filepath.Clean(dir)
	if err := m.fault(OpSyncDir, dir); err != nil {
		return err
	}
	for _, l := range m.links {
		if l.dir == dir {
			l.apply(m.durable)
		}
	}
	m.links = slices.DeleteFunc(m.links, func(l link) bool { return l.dir == dir })
	return nil
}

// Lock implements FS.
func (m *Mem) Lock(dir string) (io.Closer, error) {
	dir = filepath.Clean(dir)
	if !m.dirs[dir] {
		return nil, pathError("lock", dir, fs.ErrNotExist)
	}
	if m.locked[dir] {
		return nil, pathError("lock", dir, ErrLocked)
	}
	m.locked[dir] = true
	return &memLock{held: m.locked, dir: dir}, nil
}

type memLock struct {
	held map[string]bool // replaced at a crash, so that an owner from before it cannot release a newer lock
	dir  string
}

func (l *memLock) Close() error {
	delete(l.held, l.dir)
	l.held = nil
	return nil
}
