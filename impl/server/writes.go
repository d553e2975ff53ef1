package server

import (
	"fmt"
	"net/http"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// writeAll answers with success only if every write succeeded, so that a client
// which looks at nothing but the status cannot miss a failure.
func (s *server) writeAll(w http.ResponseWriter, r *http.Request) error {
	asked, err := httpapi.ReadJSON[[]api.Write](w, r, api.MaxWritesSize)
	if err != nil {
		return err
	}
	if len(asked) > api.MaxWrites {
		return httpapi.Errorf(http.StatusRequestEntityTooLarge, "the body has %d writes, and the limit is %d", len(asked), api.MaxWrites)
	}
	writes, errs := make([]db.Write, 0, len(asked)), make([]error, len(asked))
	for i := range asked {
		var write db.Write
		if write, errs[i] = s.resolve(&asked[i]); errs[i] == nil {
			writes = append(writes, write)
		}
	}
	outcomes, _ := s.db.WriteAll(r.Context(), writes...) // the outcomes have every error
	var failures []httpapi.Failure
	for i, err := range errs {
		if err == nil {
			err, outcomes = withStatus(outcomes[0].Err), outcomes[1:]
		}
		if err != nil {
			failures = append(failures, httpapi.Failure{Index: i, Status: httpapi.StatusOf(err), Message: err.Error()})
		}
	}
	if len(failures) == 0 {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	first := failures[0]
	return &httpapi.Error{
		Status: first.Status, Failures: failures,
		Message: fmt.Sprintf("%d of %d writes failed, the first at index %d: %s", len(failures), len(asked), first.Index, first.Message),
	}
}

func (t *tables) resolve(w *api.Write) (db.Write, error) {
	changes := 0
	for _, present := range []bool{w.Edit != nil, w.Put != nil, w.PutBase64 != nil, w.Delete, w.Delta != nil} {
		if present {
			changes++
		}
	}
	if changes != 1 || w.Table == "" || (w.Key == nil) == (w.KeyBase64 == nil) {
		return db.Write{}, httpapi.Errorf(http.StatusBadRequest,
			`a write needs "table", "key" or "key_base64", and one of "edit", "put", "put_base64", "delete" and "delta"`)
	}
	key := w.Key
	if key == nil {
		key = new(string(*w.KeyBase64))
	}
	table, err := t.find(w.Table)
	switch {
	case err != nil:
		return db.Write{}, err
	case w.Edit != nil && table.set != nil:
		add, remove, err := elementsOf(w.Edit)
		return db.Edit(table.set, *key, add, remove), err
	case w.Put != nil && table.register != nil:
		return db.Put(table.register, *key, []byte(*w.Put)), nil
	case w.PutBase64 != nil && table.register != nil:
		return db.Put(table.register, *key, *w.PutBase64), nil
	case w.Delete && table.register != nil:
		return db.Delete(table.register, *key), nil
	case w.Delta != nil && table.counter != nil:
		return db.Increment(table.counter, *key, *w.Delta), nil
	}
	return db.Write{}, table.mismatch()
}
