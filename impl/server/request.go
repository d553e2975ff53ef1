package server

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/consistency"
	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// request is a read or a write. Its context has the demands of its header and its query.
type request struct {
	*http.Request
	w       http.ResponseWriter
	query   url.Values
	session *consistency.Session
	table   *db.Table // nil unless the path names one
}

// The parameters that each kind of request takes. Any other is refused, since a mistyped
// "replicas" would otherwise pass for a write that has its copies.
var (
	readParameters  = []string{"wait"}
	pageParameters  = []string{"wait", "after", "limit"}
	scanParameters  = []string{"wait", "after", "limit", "prefix", "values"}
	watchParameters = []string{"prefix"}
	writeParameters = []string{"wait", "replicas"}
)

func badRequest(format string, args ...any) error {
	return httpapi.Errorf(http.StatusBadRequest, format, args...)
}

// withDemands returns a handler that reads a request's demands, and then has answer reply to it.
func withDemands(parameters []string, answer func(*request) error) httpapi.HandlerFunc {
	return func(w http.ResponseWriter, plain *http.Request) (err error) {
		r := &request{Request: plain, w: w}
		r.query, err = parseQuery(plain.URL.RawQuery, parameters)
		if err != nil {
			return err
		}
		demands, err := r.demands()
		if err != nil {
			return err
		}
		r.session, r.Request = demands.Session, plain.WithContext(consistency.With(plain.Context(), demands))
		err = answer(r)
		if err != nil {
			r.setToken() // an absent value was read all the same, and a write that lacks copies was made
		}
		return err
	}
}

func parseQuery(text string, parameters []string) (url.Values, error) {
	query, err := url.ParseQuery(text)
	if err != nil {
		return nil, badRequest("the query is not percent-encoded: %.200v", err)
	}
	for name, values := range query {
		if !slices.Contains(parameters, name) {
			return nil, badRequest("this request has no parameter %.40q; it takes %s", name, strings.Join(parameters, ", "))
		}
		if len(values) > 1 {
			return nil, badRequest("the parameter %s is given %d times", name, len(values))
		}
	}
	return query, nil
}

func (r *request) demands() (demands consistency.Demands, err error) {
	// HTTP lets a proxy join the lines of a header with commas.
	tokens := strings.Fields(strings.ReplaceAll(strings.Join(r.Header.Values(api.SeenHeader), " "), ",", " "))
	demands.Session, err = consistency.Resume(tokens...)
	if err != nil {
		return demands, err
	}
	demands.Wait = consistency.DefaultWait
	if r.query.Has("wait") {
		demands.Wait, err = time.ParseDuration(r.query.Get("wait"))
		if err != nil || demands.Wait < 0 || demands.Wait > api.MaxWait {
			return demands, badRequest("wait must be a time from 0s to %s, such as 500ms, not %.40q", api.MaxWait, r.query.Get("wait"))
		}
	}
	demands.Replicas, err = r.count("replicas", 0)
	return demands, err
}

// count returns a parameter that is a positive number.
func (r *request) count(name string, ifAbsent int) (int, error) {
	if !r.query.Has(name) {
		return ifAbsent, nil
	}
	n, err := strconv.Atoi(r.query.Get(name))
	if err != nil || n < 1 {
		return 0, badRequest("%s must be a whole number from 1, not %.40q", name, r.query.Get(name))
	}
	return n, nil
}

// from returns the first name that the parameter "after" allows.
func (r *request) from() string {
	if !r.query.Has("after") {
		return ""
	}
	return r.query.Get("after") + "\x00"
}

// setToken puts what the request has seen so far in the answer's header.
func (r *request) setToken() { r.w.Header().Set(api.SeenHeader, r.session.Token().String()) }

// reply answers with a body that is complete.
func (r *request) reply(body any) error {
	r.setToken()
	return httpapi.WriteJSON(r.w, http.StatusOK, body)
}

// wrote answers that every write has succeeded.
func (r *request) wrote() error {
	r.setToken()
	r.w.WriteHeader(http.StatusNoContent)
	return nil
}
