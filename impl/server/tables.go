package server

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// tables finds the tables that requests name.
type tables struct {
	source *db.DB
	served sync.Map // from a name to its *servedTable
}

// servedTable is an open table.
type servedTable struct {
	api.Table
	handle handle
}

func (t *servedTable) mismatch() error {
	return httpapi.Errorf(http.StatusBadRequest, "table %q is a %s, and this request is for another type", t.Name, t.Type)
}

// ParseTables reads a list of NAME=TYPE or NAME=TYPE:registry. It checks the whole
// list first, since a table that has been opened keeps its type for good.
func ParseTables(specs []string) ([]db.TableInfo, error) {
	tables, seen := make([]db.TableInfo, len(specs)), map[string]db.TableInfo{}
	for i, spec := range specs {
		at := strings.LastIndexByte(spec, '=')
		if at < 1 || at > db.MaxNameSize || !utf8.ValidString(spec) {
			return nil, fmt.Errorf("%.120q: expected NAME=TYPE or NAME=TYPE:registry, with a NAME of 1 to %d bytes", spec, db.MaxNameSize)
		}
		name, registry := strings.CutSuffix(spec[at+1:], ":registry")
		kind, err := db.ParseTableType(name)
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

// openAll opens the tables that are asked for, and then the others that the database has.
// In that order, a stored table can be given the type that the other members have for it.
func (t *tables) openAll(asked []db.TableInfo) error {
	for _, table := range asked {
		if _, err := t.open(table); err != nil {
			return err
		}
	}
	for _, table := range t.source.Tables() {
		if _, err := t.open(table); err != nil {
			return err
		}
	}
	return nil
}

func (t *tables) open(table db.TableInfo) (*servedTable, error) {
	ofType, known := typeAPIs[table.Type]
	if !known {
		return nil, fmt.Errorf("%w: %s is given the unknown type %d", db.ErrTableType, table.Name, table.Type)
	}
	var options []db.TableOption
	if table.Registry {
		options = append(options, db.InRegistry)
	}
	opened, err := ofType.open(t.source, table.Name, options...)
	if err != nil {
		return nil, err
	}
	served := &servedTable{api.Table{Name: table.Name, Type: table.Type.String(), Registry: table.Registry}, opened}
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

// withTable finds the table that a request names, and hands the request to a route.
func (t *tables) withTable(answer route) httpapi.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) error {
		table, err := t.find(r.PathValue("table"))
		if err != nil {
			return err
		}
		return answer(table, w, r)
	}
}

func describeTable(table *servedTable, w http.ResponseWriter, _ *http.Request) error {
	return httpapi.WriteJSON(w, http.StatusOK, table.Table)
}
