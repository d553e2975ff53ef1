package server

import (
	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// endpoint is one kind of request to a table. Its pattern has {table}.
type endpoint struct {
	pattern    string
	parameters []string
	answer     func(*request) error
}

// endpointsOf derives a type's requests from its definition.
func (s *server) endpointsOf(kind db.TableType) []endpoint {
	table := "/v1/" + kind.String() + "s/{table}"
	cell := table + "/{key}"
	endpoints := []endpoint{{"GET " + table, scanParameters, scan}}
	if kind.Holds() == db.HoldsTotal {
		return append(endpoints,
			endpoint{"GET " + cell, readParameters, getTotal},
			endpoint{"POST " + cell, writeParameters, s.writing(addToTotal)})
	}
	element := cell // the only one, whose name is empty
	if kind.Named() {
		element += "/{element}"
		endpoints = append(endpoints,
			endpoint{"GET " + cell, pageParameters, getElements},
			endpoint{"POST " + cell, writeParameters, s.writing(editCell)})
	}
	return append(endpoints,
		endpoint{"GET " + element, readParameters, getElement},
		endpoint{"PUT " + element, writeParameters, s.writing(putElement)},
		endpoint{"DELETE " + element, writeParameters, s.writing(removeElement)})
}

func (r *request) key() string     { return r.PathValue("key") }
func (r *request) element() string { return r.PathValue("element") }

// writing returns the answer to a request for one write, which parse finds in it.
func (s *server) writing(parse func(*request) (db.Write, error)) func(*request) error {
	return func(r *request) error {
		write, err := parse(r)
		if err != nil {
			return err
		}
		if _, err := s.db.WriteAll(r.Context(), write); err != nil {
			return err
		}
		return r.wrote()
	}
}

func putElement(r *request) (_ db.Write, err error) {
	var value []byte
	if r.table.Info().Type.Holds() == db.HoldsBytes {
		value, err = httpapi.ReadBody(r.w, r.Request, db.MaxValueSize)
	}
	return r.table.Edit(r.key(), map[string][]byte{r.element(): value}, nil), err
}

func removeElement(r *request) (db.Write, error) {
	return r.table.Edit(r.key(), nil, []string{r.element()}), nil
}

func editCell(r *request) (db.Write, error) {
	const maxBody = 8 * db.MaxBatchSize // room for a full batch in which JSON escapes every byte
	edit, err := httpapi.ReadJSON[api.Edit](r.w, r.Request, maxBody)
	if err != nil {
		return db.Write{}, err
	}
	return writeOf(r.table, r.key(), edit)
}

// writeOf returns the write that makes an edit to a cell with named elements.
func writeOf(table *db.Table, key string, edit api.Edit) (db.Write, error) {
	edit, err := edit.Decoded()
	if err != nil {
		return db.Write{}, badRequest("%v", err)
	}
	hasValues := table.Info().Type.Holds() == db.HoldsBytes
	if (hasValues && len(edit.Add) > 0) || (!hasValues && len(edit.Put) > 0) {
		return db.Write{}, mismatch(table)
	}
	put := make(map[string][]byte, len(edit.Add)+len(edit.Put))
	for _, name := range edit.Add {
		put[name] = nil
	}
	for name, value := range edit.Put {
		put[name] = []byte(value)
	}
	return table.Edit(key, put, edit.Remove), nil
}

func addToTotal(r *request) (db.Write, error) {
	const maxBody = 1 << 10
	body, err := httpapi.ReadJSON[api.Increment](r.w, r.Request, maxBody)
	if err != nil {
		return db.Write{}, err
	}
	if body.Delta == nil {
		return db.Write{}, badRequest(`the body has no "delta"`)
	}
	return r.table.Add(r.key(), *body.Delta), nil
}

func getTotal(r *request) error {
	cell, err := r.table.Get(r.Context(), r.key())
	if err != nil {
		return err
	}
	return r.reply(api.Counter{Value: cell.Total})
}

func getElement(r *request) error {
	element, err := r.table.Element(r.Context(), r.key(), r.element())
	if err != nil {
		return err
	}
	if r.table.Info().Type.Holds() == db.HoldsNothing {
		return r.reply(api.Member{Member: true})
	}
	return r.reply(registerOf(element))
}

func registerOf(element db.Element) api.Register {
	texts, encoding := api.Encode(append([][]byte{element.Value}, element.Siblings...))
	return api.Register{Value: texts[0], Siblings: texts[1:], Encoding: encoding}
}
