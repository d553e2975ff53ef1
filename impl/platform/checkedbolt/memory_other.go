//go:build !unix

package checkedbolt

import "os"

// memoryMap is the plain file where no node runs, and the package need only compile.
type memoryMap struct{ *os.File }

func newMemoryMap(file *os.File) *memoryMap { return &memoryMap{file} }

func (*memoryMap) close() error { return nil }
