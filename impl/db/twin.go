package db

import (
	"context"
	"time"
)

// Stopped is closed when the database has stopped by itself, because it has turned
// out to be a twin: a second process under one member's name. Err then says so, and
// the database must still be closed.
func (d *DB) Stopped() <-chan struct{} { return d.net.stopped }

func (d *DB) stopAsTwin(cause error) {
	d.lock()
	defer d.unlock()
	d.net.twin = cause
	close(d.net.stopped)
	d.abandonWaits(cause)
	d.announceProgress()
}

// probeHeadStart is how long this node looks for an older process of its name before
// it dials the members. A twin that finds that process in time never speaks to them.
const probeHeadStart = 500 * time.Millisecond

// checkForTwin runs before Open returns, and so before the first write.
func (d *DB) checkForTwin() error {
	if d.net.transport == nil {
		return nil
	}
	d.lock()
	addresses := d.scheduler.OwnAddresses()
	d.unlock()
	headStart, cancel := context.WithTimeout(d.life, probeHeadStart)
	defer cancel()
	if err := d.net.transport.CheckForTwin(headStart, addresses...); err != nil {
		return err
	}
	if headStart.Err() == nil {
		addresses = nil // they have all been tried
	}
	d.lock()
	d.net.dialling = true
	d.dialMembers()
	d.unlock()
	if err := d.net.transport.CheckForTwin(d.life, addresses...); err != nil {
		return err
	}
	d.step(func() error {
		d.scheduler.ForgetFormerAddress()
		return nil
	})
	return nil
}
