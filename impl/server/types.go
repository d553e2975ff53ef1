package server

import (
	"errors"
	"net/http"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// typeAPIs has the requests of each type of table, which are in a file named after it.
var typeAPIs = map[db.TableType]typeAPI{db.SetType: setAPI, db.RegisterType: registerAPI, db.CounterType: counterAPI}

// typeAPI is how one type of table is served.
type typeAPI struct {
	open      func(d *db.DB, name string, options ...db.TableOption) (handle, error)
	endpoints []endpoint
}

// endpoint is one kind of request. Its pattern has {table} and {key}.
type endpoint struct {
	pattern string
	route   route
}

// handle is an open table of any type.
type handle interface {
	// resolve turns an item of POST /v1/writes into a write, or returns errOtherType.
	resolve(key string, w *api.Write) (db.Write, error)
}

var errOtherType = errors.New("the write is for another type of table")

// route answers a request for one cell of a table.
type route func(table *servedTable, w http.ResponseWriter, r *http.Request) error

// request is a request for one cell of a table whose handle is an H.
type request[H handle] struct {
	*http.Request
	w     http.ResponseWriter
	table H
	key   string
}

// on returns a route that calls answer, and refuses a table whose type is not the one that answer takes.
func on[H handle](answer func(request[H]) error) route {
	return func(table *servedTable, w http.ResponseWriter, r *http.Request) error {
		typed, fits := table.handle.(H)
		if !fits {
			return table.mismatch()
		}
		return answer(request[H]{r, w, typed, r.PathValue("key")})
	}
}

// wrote answers a request whose write has succeeded, and passes on the error of one that has not.
func (r request[H]) wrote(_ db.Receipt, err error) error {
	if err == nil {
		r.w.WriteHeader(http.StatusNoContent)
	}
	return err
}
