package server

import (
	"net/http"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

var registerAPI = typeAPI{
	open: func(d *db.DB, name string, options ...db.TableOption) (handle, error) {
		register, err := d.Register(name, options...)
		return registerHandle{register}, err
	},
	endpoints: []endpoint{
		{"PUT /v1/registers/{table}/{key}", on(putRegister)},
		{"DELETE /v1/registers/{table}/{key}", on(deleteRegister)},
		{"GET /v1/registers/{table}/{key}", on(getRegister)},
	},
}

type registerHandle struct{ *db.Register }

func (h registerHandle) resolve(key string, w *api.Write) (db.Write, error) {
	switch {
	case w.Put != nil:
		return db.Put(h.Register, key, []byte(*w.Put)), nil
	case w.PutBase64 != nil:
		return db.Put(h.Register, key, *w.PutBase64), nil
	case w.Delete:
		return db.Delete(h.Register, key), nil
	}
	return db.Write{}, errOtherType
}

func putRegister(r request[registerHandle]) error {
	value, err := httpapi.ReadBody(r.w, r.Request, db.MaxValueSize)
	if err != nil {
		return err
	}
	return r.wrote(r.table.Put(r.Context(), r.key, value))
}

func deleteRegister(r request[registerHandle]) error {
	return r.wrote(r.table.Delete(r.Context(), r.key))
}

func getRegister(r request[registerHandle]) error {
	siblings, err := r.table.Siblings(r.Context(), r.key)
	if err != nil {
		return err
	}
	if len(siblings) == 0 {
		return db.ErrNotFound
	}
	var answer api.Register
	answer.Siblings, answer.Encoding = api.Encode(siblings)
	answer.Value = answer.Siblings[len(siblings)-1]
	return httpapi.WriteJSON(r.w, http.StatusOK, answer)
}
