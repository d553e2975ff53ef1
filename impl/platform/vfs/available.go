//go:build linux || darwin || freebsd

package vfs

import "syscall"

func (osFS) Available(dir string) (int64, error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); err != nil {
		return 0, pathError("statfs", dir, err)
	}
	return int64(stat.Bavail) * int64(stat.Bsize), nil //nolint:unconvert // the fields' types vary with the platform
}
