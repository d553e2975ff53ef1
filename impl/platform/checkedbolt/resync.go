package checkedbolt

// Resync writes the two meta pages again, and syncs them. After a kill or a failed
// sync the newer one can be readable and yet not be on the disk, and the next
// commit would write over pages that the older one needs.
func (f *File) Resync() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.bolt == nil {
		return errDetached
	}
	v := f.current.Load()
	for _, p := range v.metas {
		if _, err := f.boltFile.WriteAt(p.data, int64(p.id*v.pageSize)); err != nil {
			return err
		}
	}
	return f.boltFile.Sync()
}
