package server

import (
	"net/http"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

var counterAPI = typeAPI{
	open: func(d *db.DB, name string, options ...db.TableOption) (handle, error) {
		counter, err := d.Counter(name, options...)
		return counterHandle{counter}, err
	},
	endpoints: []endpoint{
		{"POST /v1/counters/{table}/{key}", on(increment)},
		{"GET /v1/counters/{table}/{key}", on(getCounter)},
	},
}

type counterHandle struct{ *db.Counter }

func (h counterHandle) resolve(key string, w *api.Write) (db.Write, error) {
	if w.Delta == nil {
		return db.Write{}, errOtherType
	}
	return db.Increment(h.Counter, key, *w.Delta), nil
}

func increment(r request[counterHandle]) error {
	const maxBody = 1 << 10
	body, err := httpapi.ReadJSON[api.Increment](r.w, r.Request, maxBody)
	if err != nil {
		return err
	}
	if body.Delta == nil {
		return httpapi.Errorf(http.StatusBadRequest, `the body has no "delta"`)
	}
	return r.wrote(r.table.Add(r.Context(), r.key, *body.Delta))
}

func getCounter(r request[counterHandle]) error {
	value, err := r.table.Get(r.Context(), r.key)
	if err != nil {
		return err
	}
	return httpapi.WriteJSON(r.w, http.StatusOK, api.Counter{Value: value})
}
