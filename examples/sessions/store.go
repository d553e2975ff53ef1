package main

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/consistency"
	"github.com/tidemark-project/tidemark/impl/db"
)

// A session is a map. Only the login writes the fields user and expires, and the session is open
// while it has them. In an add-wins map a put survives a concurrent remove, so any later put of
// those two could undo a logout. A put of another field can only leave that field behind.
const (
	userField    = "user"
	expiresField = "expires"
	dataPrefix   = "data/"

	lifetime = 24 * time.Hour
)

var errNoSession = errors.New("not logged in")

type store struct{ table *db.Map }

// ticket is what a client holds: its secret, and the token of its last write.
type ticket struct {
	secret string
	seen   *consistency.Session
}

// key is a hash, so that a copy of the data logs nobody in.
func (t ticket) key() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(t.secret))) }

// demands makes a call wait until this instance has the client's last write. A write also waits for a
// second copy, so that neither it nor the token that names it depends on one instance.
func (t ticket) demands(ctx context.Context) context.Context {
	return consistency.With(ctx, consistency.Demands{Session: t.seen, Replicas: 2, Wait: time.Second})
}

type session struct {
	User string            `json:"user"`
	Data map[string]string `json:"data"`
}

func isOpen(fields map[string]db.Element) bool {
	expires, err := time.Parse(time.RFC3339, string(fields[expiresField].Value))
	return err == nil && time.Now().Before(expires)
}

func (s store) login(ctx context.Context, user string) (ticket, error) {
	t := ticket{rand.Text(), &consistency.Session{}}
	expires := time.Now().Add(lifetime).Format(time.RFC3339)
	_, err := s.table.Edit(t.demands(ctx), t.key(), map[string][]byte{userField: []byte(user), expiresField: []byte(expires)}, nil)
	return t, err
}

func (s store) get(ctx context.Context, t ticket) (session, error) {
	fields, err := s.table.Get(t.demands(ctx), t.key())
	if err != nil {
		return session{}, err
	}
	if !isOpen(fields) {
		return session{}, errNoSession
	}
	found := session{User: string(fields[userField].Value), Data: map[string]string{}}
	for name, field := range fields {
		if name, isData := strings.CutPrefix(name, dataPrefix); isData {
			found.Data[name] = string(field.Value)
		}
	}
	return found, nil
}

func (s store) put(ctx context.Context, t ticket, name string, value []byte) error {
	if _, err := s.get(ctx, t); err != nil {
		return err
	}
	_, err := s.table.Put(t.demands(ctx), t.key(), dataPrefix+name, value)
	return err
}

// logout closes the session, and leaves its data to the sweep. Thanks to the token, the remove has
// seen the login, whichever instance took that. It is safe to repeat.
func (s store) logout(ctx context.Context, t ticket) error {
	_, err := s.table.Remove(t.demands(ctx), t.key(), userField, expiresField)
	return err
}

func (s store) sweepEvery(ctx context.Context, interval time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
		if err := s.sweep(ctx); err != nil {
			log.Print("sweep: ", err)
		}
	}
}

// sweep removes what is left of closed and expired sessions. It cannot mistake a new session for
// one of those: writes to a key arrive in causal order, so data never comes before its login.
func (s store) sweep(ctx context.Context) error {
	for entry, err := range s.table.Scan(ctx, "") {
		if err != nil {
			return err
		}
		if isOpen(entry.Value) {
			continue
		}
		const fieldsPerWrite = db.MaxBatchSize / db.MaxElementSize / 2
		for fields := range slices.Chunk(slices.Collect(maps.Keys(entry.Value)), fieldsPerWrite) {
			if _, err := s.table.Remove(ctx, entry.Key, fields...); err != nil {
				return err
			}
		}
	}
	return nil
}
