package server

import (
	"errors"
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
		write, errs[i] = s.resolve(&asked[i])
		if errs[i] == nil {
			writes = append(writes, write)
		}
	}
	outcomes, _ := s.db.WriteAll(r.Context(), writes...) // the outcomes have every error
	var failures []httpapi.Failure
	for i, err := range errs {
		if err == nil { // it was passed on, so the next outcome is its own
			err = withStatus(outcomes[0].Err)
			outcomes = outcomes[1:]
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
	if err != nil {
		return db.Write{}, err
	}
	write, err := table.handle.resolve(*key, w)
	if errors.Is(err, errOtherType) {
		return db.Write{}, table.mismatch()
	}
	return write, err
}
