package server

import (
	"net/http"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

var setAPI = typeAPI{
	open: func(d *db.DB, name string, options ...db.TableOption) (handle, error) {
		set, err := d.Set(name, options...)
		return setHandle{set}, err
	},
	endpoints: []endpoint{
		{"PUT /v1/sets/{table}/{key}/{element}", on(addElement)},
		{"DELETE /v1/sets/{table}/{key}/{element}", on(removeElement)},
		{"POST /v1/sets/{table}/{key}", on(editSet)},
		{"GET /v1/sets/{table}/{key}", on(getSet)},
	},
}

// maxEditBody leaves room for a full batch in which JSON escapes every byte.
const maxEditBody = 8 * db.MaxBatchSize

type setHandle struct{ *db.Set }

func (h setHandle) resolve(key string, w *api.Write) (db.Write, error) {
	if w.Edit == nil {
		return db.Write{}, errOtherType
	}
	add, remove, err := elementsOf(w.Edit)
	return db.Edit(h.Set, key, add, remove), err
}

func addElement(r request[setHandle]) error {
	return r.wrote(r.table.Add(r.Context(), r.key, r.PathValue("element")))
}

func removeElement(r request[setHandle]) error {
	return r.wrote(r.table.Remove(r.Context(), r.key, r.PathValue("element")))
}

func editSet(r request[setHandle]) error {
	edit, err := httpapi.ReadJSON[api.Edit](r.w, r.Request, maxEditBody)
	if err != nil {
		return err
	}
	add, remove, err := elementsOf(&edit)
	if err != nil {
		return err
	}
	return r.wrote(r.table.Edit(r.Context(), r.key, add, remove))
}

func elementsOf(edit *api.Edit) (add, remove []string, err error) {
	add, remove, err = edit.Elements()
	if err != nil {
		return nil, nil, httpapi.Errorf(http.StatusBadRequest, "%v", err)
	}
	return add, remove, nil
}

func getSet(r request[setHandle]) error {
	elements, err := r.table.Get(r.Context(), r.key)
	if err != nil {
		return err
	}
	var answer api.Set
	answer.Elements, answer.Encoding = api.Encode(elements)
	return httpapi.WriteJSON(r.w, http.StatusOK, answer)
}
