package server

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidemark-project/tidemark/impl/cell"
	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/node"
	"github.com/tidemark-project/tidemark/impl/server/api"
	"github.com/tidemark-project/tidemark/impl/server/httpapi"
)

// maxEditBody leaves room for a full batch in which JSON escapes every byte.
const maxEditBody = 8 * db.MaxBatchSize

type tables struct {
	described map[string]api.Table
	sets      map[string]*db.Set
	registers map[string]*db.Register
	counters  map[string]*db.Counter
}

func newTables() tables {
	return tables{map[string]api.Table{}, map[string]*db.Set{}, map[string]*db.Register{}, map[string]*db.Counter{}}
}

// ParseTables reads a list of NAME=TYPE or NAME=TYPE:registry. A table's type is
// for good, so a list with any mistake in it must open none.
func ParseTables(specs []string) ([]db.TableInfo, error) {
	tables, seen := make([]db.TableInfo, len(specs)), map[string]db.TableInfo{}
	for i, spec := range specs {
		at := strings.LastIndexByte(spec, '=')
		if at < 1 || at > node.MaxNameSize || !utf8.ValidString(spec) {
			return nil, fmt.Errorf("%.120q: expected NAME=TYPE or NAME=TYPE:registry, with a NAME of 1 to %d bytes", spec, node.MaxNameSize)
		}
		name, registry := strings.CutSuffix(spec[at+1:], ":registry")
		kind, err := cell.ParseType(name)
		if err != nil {
			return nil, err
		}
		tables[i] = db.TableInfo{Name: spec[:at], Type: kind, Registry: registry}
		if first, again := seen[spec[:at]]; again && first != tables[i] {
			return nil, fmt.Errorf("table %s is given two types", first.Name)
		}
		seen[spec[:at]] = tables[i]
	}
	return tables, nil
}

// openAll opens the tables that are asked for, and the others that d has. The
// first may give a stored table the type that the other members have.
func (t *tables) openAll(d *db.DB, asked []db.TableInfo) error {
	stored := slices.DeleteFunc(d.Tables(), func(table db.TableInfo) bool {
		return slices.ContainsFunc(asked, func(other db.TableInfo) bool { return other.Name == table.Name })
	})
	for _, table := range slices.Concat(stored, asked) {
		if err := t.open(d, table); err != nil {
			return err
		}
	}
	return nil
}

func (t *tables) open(d *db.DB, table db.TableInfo) (err error) {
	var options []db.TableOption
	if table.Registry {
		options = append(options, db.InRegistry)
	}
	t.described[table.Name] = api.Table{Name: table.Name, Type: table.Type.String(), Registry: table.Registry}
	switch table.Type {
	case cell.Set:
		t.sets[table.Name], err = d.Set(table.Name, options...)
	case cell.Register:
		t.registers[table.Name], err = d.Register(table.Name, options...)
	case cell.Counter:
		t.counters[table.Name], err = d.Counter(table.Name, options...)
	}
	return err
}

func (t *tables) describe(name string) (api.Table, error) {
	table, found := t.described[name]
	if !found {
		return table, httpapi.Errorf(http.StatusNotFound, "this node has no table %.120q; start it with --table NAME=TYPE", name)
	}
	return table, nil
}

func (t *tables) getTable(w http.ResponseWriter, r *http.Request) error {
	table, err := t.describe(r.PathValue("table"))
	if err != nil {
		return err
	}
	return httpapi.WriteJSON(w, http.StatusOK, table)
}

// request is a request for one cell of a table of type T.
type request[T any] struct {
	*http.Request
	w     http.ResponseWriter
	table T
	key   string
}

// on finds a request's table among those of one type.
func on[T any](s *server, ofType map[string]T, handle func(request[T]) error) httpapi.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) error {
		if table, found := ofType[r.PathValue("table")]; found {
			return handle(request[T]{r, w, table, r.PathValue("key")})
		}
		return s.mismatch(r.PathValue("table"))
	}
}

// mismatch says why a table is not among those of the type that a request needs.
func (t *tables) mismatch(name string) error {
	other, err := t.describe(name)
	if err != nil {
		return err
	}
	return httpapi.Errorf(http.StatusBadRequest, "table %q is a %s, and this request is for another type", other.Name, other.Type)
}

func (r request[T]) wrote(_ db.Receipt, err error) error {
	if err == nil {
		r.w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func addElement(r request[*db.Set]) error {
	return r.wrote(r.table.Add(r.Context(), r.key, r.PathValue("element")))
}

func removeElement(r request[*db.Set]) error {
	return r.wrote(r.table.Remove(r.Context(), r.key, r.PathValue("element")))
}

func editSet(r request[*db.Set]) error {
	edit, err := httpapi.ReadJSON[api.Edit](r.w, r.Request, maxEditBody)
	if err != nil {
		return err
	}
	return r.wrote(r.table.Edit(r.Context(), r.key, edit.Add, edit.Remove))
}

func getSet(r request[*db.Set]) error {
	elements, err := r.table.Get(r.Context(), r.key)
	if err != nil {
		return err
	}
	var answer api.Set
	answer.Elements, answer.Encoding = asText(elements)
	return httpapi.WriteJSON(r.w, http.StatusOK, answer)
}

func putRegister(r request[*db.Register]) error {
	value, err := httpapi.ReadBody(r.w, r.Request, db.MaxValueSize)
	if err != nil {
		return err
	}
	return r.wrote(r.table.Put(r.Context(), r.key, value))
}

func deleteRegister(r request[*db.Register]) error {
	return r.wrote(r.table.Delete(r.Context(), r.key))
}

func getRegister(r request[*db.Register]) error {
	siblings, err := r.table.Siblings(r.Context(), r.key)
	if err != nil {
		return err
	}
	if len(siblings) == 0 {
		return db.ErrNotFound
	}
	var answer api.Register
	answer.Siblings, answer.Encoding = asText(siblings)
	answer.Value = answer.Siblings[len(siblings)-1]
	return httpapi.WriteJSON(r.w, http.StatusOK, answer)
}

func increment(r request[*db.Counter]) error {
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

func getCounter(r request[*db.Counter]) error {
	value, err := r.table.Get(r.Context(), r.key)
	if err != nil {
		return err
	}
	return httpapi.WriteJSON(r.w, http.StatusOK, api.Counter{Value: value})
}

// asText keeps JSON from replacing the bytes that are not UTF-8.
func asText[V string | []byte](values []V) (texts []string, encoding string) {
	texts = make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	if !slices.ContainsFunc(texts, func(text string) bool { return !utf8.ValidString(text) }) {
		return texts, ""
	}
	for i, value := range values {
		texts[i] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	return texts, api.Base64
}
