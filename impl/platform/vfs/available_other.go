//go:build !linux && !darwin && !freebsd

package vfs

// Available reports no limit, since this platform cannot tell. A full disk shows only when a write fails.
func (osFS) Available(string) (int64, error) { return Unlimited, nil }
