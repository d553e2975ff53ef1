package host

import (
	"errors"
	"io"
	"net/http"

	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
)

// statuses maps errors to answers. After any but a 504, nothing has changed.
var statuses = []struct {
	err    error
	status int
}{
	{ErrUnknown, http.StatusGatewayTimeout},
	{ErrNotLeader, http.StatusMisdirectedRequest},
	{ErrTooLarge, http.StatusRequestEntityTooLarge},
	{ErrNoMember, http.StatusNotFound},
	{ErrNotVoter, http.StatusConflict},
	{ErrIsLeader, http.StatusConflict},
	{ErrLastQuorum, http.StatusConflict},
	{ErrNotReady, http.StatusServiceUnavailable},
	{ErrNoMajority, http.StatusGatewayTimeout},
	{ErrStopped, http.StatusServiceUnavailable},
}

func httpError(err error) error {
	for _, s := range statuses {
		if errors.Is(err, s.err) {
			return httpapi.Errorf(s.status, "%v", err)
		}
	}
	return err
}

func noContent(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return httpError(err)
}

// Handler serves the API in docs/synchro.md to those who hold the token.
func (n *Node) Handler(token string) http.Handler {
	router := httpapi.NewRouter(token)
	router.Handle("PUT /v1/kv/{key}", func(w http.ResponseWriter, r *http.Request) error {
		value, err := httpapi.ReadBody(w, r, MaxValue)
		if err != nil {
			return err
		}
		return noContent(w, n.Put(r.Context(), r.PathValue("key"), string(value)))
	})
	router.Handle("GET /v1/kv/{key}", func(w http.ResponseWriter, r *http.Request) error {
		value, found, err := n.Get(r.Context(), r.PathValue("key"))
		if err != nil {
			return httpError(err)
		}
		if !found {
			return httpapi.Errorf(http.StatusNotFound, "no such key")
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = io.WriteString(w, value) // a write fails only if the client has gone
		return nil
	})
	router.Handle("DELETE /v1/kv/{key}", func(w http.ResponseWriter, r *http.Request) error {
		return noContent(w, n.Delete(r.Context(), r.PathValue("key")))
	})
	router.Handle("POST /v1/failover", func(w http.ResponseWriter, r *http.Request) error {
		return noContent(w, n.Failover(r.Context()))
	})
	router.Handle("DELETE /v1/members/{name}", func(w http.ResponseWriter, r *http.Request) error {
		return noContent(w, n.Remove(r.Context(), r.PathValue("name")))
	})
	router.Handle("GET /v1/status", func(w http.ResponseWriter, r *http.Request) error {
		status, err := n.Status(r.Context())
		if err != nil {
			return httpError(err)
		}
		return httpapi.WriteJSON(w, http.StatusOK, status)
	})
	router.Handle("GET /healthz", func(w http.ResponseWriter, r *http.Request) error {
		if err := n.Ready(r.Context()); err != nil {
			return httpError(err)
		}
		w.WriteHeader(http.StatusOK)
		return nil
	})
	router.Handle("GET /livez", func(w http.ResponseWriter, _ *http.Request) error {
		w.WriteHeader(http.StatusOK)
		return nil
	})
	return router
}
