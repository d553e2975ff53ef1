package server

import (
	"fmt"
	"net/http"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/server/api"
	"github.com/tidemark-project/tidemark/impl/server/httpapi"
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
	if changes != 1 || w.Table == "" || w.Key == nil {
		return db.Write{}, httpapi.Errorf(http.StatusBadRequest,
			`a write needs "table", "key", and one of "edit", "put", "put_base64", "delete" and "delta"`)
	}
	set, register, counter := t.sets[w.Table], t.registers[w.Table], t.counters[w.Table]
	switch {
	case w.Edit != nil && set != nil:
		return db.Edit(set, *w.Key, w.Edit.Add, w.Edit.Remove), nil
	case w.Put != nil && register != nil:
		return db.Put(register, *w.Key, []byte(*w.Put)), nil
	case w.PutBase64 != nil && register != nil:
		return db.Put(register, *w.Key, *w.PutBase64), nil
	case w.Delete && register != nil:
		return db.Delete(register, *w.Key), nil
	case w.Delta != nil && counter != nil:
		return db.Increment(counter, *w.Key, *w.Delta), nil
	}
	return db.Write{}, t.mismatch(w.Table)
}
