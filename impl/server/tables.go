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
	served sync.Map // from a name to its *db.Table
}

func mismatch(table *db.Table) error {
	return badRequest("table %q is a %s, and this request is for another type", table.Info().Name, table.Info().Type)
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

func (t *tables) open(table db.TableInfo) (*db.Table, error) {
	var options []db.TableOption
	if table.Registry {
		options = append(options, db.InRegistry)
	}
	opened, err := t.source.Table(table.Name, table.Type, options...)
	if err != nil {
		return nil, err
	}
	t.served.Store(table.Name, opened)
	return opened, nil
}

// find also sees a table that the program has opened since it made the handler.
func (t *tables) find(name string) (*db.Table, error) {
	if served, found := t.served.Load(name); found {
		return served.(*db.Table), nil
	}
	for _, table := range t.source.Tables() {
		if table.Name == name {
			return t.open(table)
		}
	}
	return nil, httpapi.Errorf(http.StatusNotFound, "this node has no table %.120q; start it with --table NAME=TYPE", name)
}

// withTable finds the table that a request names, before answer replies to it.
func (t *tables) withTable(answer func(*request) error) func(*request) error {
	return func(r *request) (err error) {
		r.table, err = t.find(r.PathValue("table"))
		if err != nil {
			return err
		}
		return answer(r)
	}
}

// ofType refuses a request whose table has another type.
func ofType(kind db.TableType, answer func(*request) error) func(*request) error {
	return func(r *request) error {
		if r.table.Info().Type != kind {
			return mismatch(r.table)
		}
		return answer(r)
	}
}

func (t *tables) describeTable(w http.ResponseWriter, r *http.Request) error {
	table, err := t.find(r.PathValue("table"))
	if err != nil {
		return err
	}
	info := table.Info()
	return httpapi.WriteJSON(w, http.StatusOK, api.Table{Name: info.Name, Type: info.Type.String(), Registry: info.Registry})
}
