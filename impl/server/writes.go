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
func (s *server) writeAll(r *request) error {
	asked, err := httpapi.ReadJSON[[]api.Write](r.w, r.Request, api.MaxWritesSize)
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
			failures = append(failures, httpapi.FailureOf(i, err))
		}
	}
	if len(failures) == 0 {
		return r.wrote()
	}
	first := failures[0]
	return &httpapi.Error{
		Status: first.Status, Code: first.Code, Failures: failures,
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
	table, err := t.find(w.Table)
	if err != nil {
		return db.Write{}, err
	}
	key, kind := api.Key{Text: w.Key, Base64: w.KeyBase64}.Decoded(), table.Info().Type
	// An edit fits named elements, and a delta a total. The other changes fit what is left.
	if (w.Edit != nil) != kind.Named() || (w.Delta != nil) != (kind.Holds() == db.HoldsTotal) {
		return db.Write{}, mismatch(table)
	}
	switch {
	case w.Edit != nil:
		return writeOf(table, key, *w.Edit)
	case w.Delta != nil:
		return table.Add(key, *w.Delta), nil
	case w.Put != nil:
		return table.Edit(key, map[string][]byte{"": []byte(*w.Put)}, nil), nil
	case w.PutBase64 != nil:
		return table.Edit(key, map[string][]byte{"": *w.PutBase64}, nil), nil
	}
	return table.Edit(key, nil, []string{""}), nil
}
