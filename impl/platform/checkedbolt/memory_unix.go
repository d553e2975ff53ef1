//go:build unix

package checkedbolt

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"

	"golang.org/x/sys/unix"
)

// windowSize is how much of the file one mapping covers. The file grows by more
// windows, so that no mapping moves under a reader.
const windowSize = 32 << 20

// memoryMap reads a file without a system call for each page, of which a scattered
// write would need three. It hands out copies only.
type memoryMap struct {
	file    *os.File
	mu      sync.RWMutex
	windows map[int64][]byte // by offset; nil once closed
}

func newMemoryMap(file *os.File) *memoryMap {
	return &memoryMap{file: file, windows: map[int64][]byte{}}
}

// ReadAt implements io.ReaderAt. Where the file has shrunk or the disk fails, the
// copy causes a memory fault, which ReadAt returns as an error.
func (m *memoryMap) ReadAt(buffer []byte, offset int64) (n int, err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the file has shrunk, or the disk has failed: %v", fault)
		}
	}()
	for n < len(buffer) {
		at := offset + int64(n)
		window, err := m.window(at - at%windowSize)
		if err != nil { // no address space is left
			return m.file.ReadAt(buffer, offset)
		}
		n += copy(buffer[n:], window[at%windowSize:])
	}
	return n, nil
}

func (m *memoryMap) window(offset int64) (window []byte, err error) {
	m.mu.RLock()
	window = m.windows[offset]
	m.mu.RUnlock()
	if window != nil {
		return window, nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.windows == nil {
		return nil, os.ErrClosed
	}
	if m.windows[offset] == nil {
		window, err = unix.Mmap(int(m.file.Fd()), offset, windowSize, unix.PROT_READ, unix.MAP_SHARED)
		if err != nil {
			return nil, err
		}
		m.windows[offset] = window
		_ = unix.Madvise(window, unix.MADV_RANDOM) // only a hint, against reading ahead
	}
	return m.windows[offset], nil
}

func (m *memoryMap) close() (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, window := range m.windows {
		err = errors.Join(err, unix.Munmap(window))
	}
	m.windows = nil
	return err
}
