//go:build !linux && !darwin && !freebsd

package vfs

// Available cannot tell here, so a write finds out.
func (osFS) Available(string) (int64, error) { return Unlimited, nil }
