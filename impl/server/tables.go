package server

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// maxEditBody leaves room for a full batch in which JSON escapes every byte.
const maxEditBody = 8 * db.MaxBatchSize

// tables finds the tables that requests name.
type tables struct {
	source *db.DB
	served sync.Map // from a name to its *servedTable
}

// servedTable is an open table. Of the handles, only that of its type is set.
type servedTable struct {
	api.Table
	set      *db.Set
	register *db.Register
	counter  *db.Counter
}

func newTables() *tables { return &tables{} }

// ParseTables reads a list of NAME=TYPE or NAME=TYPE:registry. A table's type is
// for good, so a list with any mistake in it must open none.
func ParseTables(specs []string) ([]db.TableInfo, error) {
	tables, seen := make([]db.TableInfo, len(specs)), map[string]db.TableInfo{}
	for i, spec := range specs {
		at := strings.LastIndexByte(spec, '=')
		if at < 1 || at > scheduler.MaxNameSize || !utf8.ValidString(spec) {
			return nil, fmt.Errorf("%.120q: expected NAME=TYPE or NAME=TYPE:registry, with a NAME of 1 to %d bytes", spec, scheduler.MaxNameSize)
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

// openAll opens the tables that are asked for, and then the others that d has.
// The first may give a stored table the type that the other members have.
func (t *tables) openAll(d *db.DB, asked []db.TableInfo) error {
	t.source = d
	for _, table := range asked {
		if _, err := t.open(table); err != nil {
			return err
		}
	}
	for _, table := range d.Tables() {
		if _, err := t.open(table); err != nil {
			return err
		}
	}
	return nil
}

func (t *tables) open(table db.TableInfo) (_ *servedTable, err error) {
	var options []db.TableOption
	if table.Registry {
		options = append(options, db.InRegistry)
	}
	served := &servedTable{Table: api.Table{Name: table.Name, Type: table.Type.String(), Registry: table.Registry}}
	switch table.Type {
	case cell.Set:
		served.set, err = t.source.Set(table.Name, options...)
	case cell.Register:
		served.register, err = t.source.Register(table.Name, options...)
	case cell.Counter:
		served.counter, err = t.source.Counter(table.Name, options...)
	}
	if err != nil {
		return nil, err
	}
	t.served.Store(table.Name, served)
	return served, nil
}

// find also sees a table that the program has opened since it made the handler.
func (t *tables) find(name string) (*servedTable, error) {
	if served, found := t.served.Load(name); found {
		return served.(*servedTable), nil
	}
	for _, table := range t.source.Tables() {
		if table.Name == name {
			return t.open(table)
		}
	}
	return nil, httpapi.Errorf(http.StatusNotFound, "this node has no table %.120q; start it with --table NAME=TYPE", name)
}

// These pick a table's handle, which is nil if it has another type.
func (*tables) sets(table *servedTable) *db.Set           { return table.set }
func (*tables) registers(table *servedTable) *db.Register { return table.register }
func (*tables) counters(table *servedTable) *db.Counter   { return table.counter }

func (t *tables) getTable(w http.ResponseWriter, r *http.Request) error {
	table, err := t.find(r.PathValue("table"))
	if err != nil {
		return err
	}
	return httpapi.WriteJSON(w, http.StatusOK, table.Table)
}

// request is a request for one cell of a table of type T.
type request[T any] struct {
	*http.Request
	w     http.ResponseWriter
	table T
	key   string
}

// on finds a request's table, which must have the type that ofType picks.
func on[T any](s *server, ofType func(*servedTable) *T, handle func(request[*T]) error) httpapi.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) error {
		table, err := s.find(r.PathValue("table"))
		if err != nil {
			return err
		}
		if ofType(table) == nil {
			return table.mismatch()
		}
		return handle(request[*T]{r, w, ofType(table), r.PathValue("key")})
	}
}

func (t *servedTable) mismatch() error {
	return httpapi.Errorf(http.StatusBadRequest, "table %q is a %s, and this request is for another type", t.Name, t.Type)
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
	add, remove, err := elementsOf(&edit)
	if err != nil {
		return err
	}
	return r.wrote(r.table.Edit(r.Context(), r.key, add, remove))
}

func elementsOf(edit *api.Edit) (add, remove []string, err error) {
	if add, remove, err = edit.Elements(); err != nil {
		return nil, nil, httpapi.Errorf(http.StatusBadRequest, "%v", err)
	}
	return add, remove, nil
}

func getSet(r request[*db.Set]) error {
	elements, err := r.table.Get(r.Context(), r.key)
	if err != nil {
		return err
	}
	var answer api.Set
	answer.Elements, answer.Encoding = api.Encode(elements)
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
	answer.Siblings, answer.Encoding = api.Encode(siblings)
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
