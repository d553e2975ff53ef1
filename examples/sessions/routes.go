package main

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/tidemark-project/tidemark/impl/consistency"
	"github.com/tidemark-project/tidemark/impl/db"
)

// The cookie holds SECRET.TOKEN.
const cookieName = "session"

var errNoUser = errors.New("give the form field user")

func routes(s store, ready func() error) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, answer func(http.ResponseWriter, *http.Request) error) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := answer(w, r); err != nil {
				http.Error(w, err.Error(), statusOf(err))
			}
		})
	}
	handleSession := func(pattern string, answer func(http.ResponseWriter, *http.Request, ticket) error) {
		handle(pattern, func(w http.ResponseWriter, r *http.Request) error {
			t, err := ticketOf(r)
			if err != nil {
				return err
			}
			return answer(w, r, t)
		})
	}
	handle("GET /healthz", func(http.ResponseWriter, *http.Request) error { return ready() })
	handle("POST /login", func(w http.ResponseWriter, r *http.Request) error {
		user := r.FormValue("user") // a real service would check a password here
		if user == "" {
			return errNoUser
		}
		t, err := s.login(r.Context(), user)
		return wrote(w, t, err)
	})
	handleSession("GET /session", func(w http.ResponseWriter, r *http.Request, t ticket) error {
		found, err := s.get(r.Context(), t)
		if err != nil {
			return err
		}
		w.Header().Set("Content-Type", "application/json")
		return json.NewEncoder(w).Encode(found)
	})
	handleSession("PUT /session/{name}", func(w http.ResponseWriter, r *http.Request, t ticket) error {
		value, err := io.ReadAll(io.LimitReader(r.Body, db.MaxValueSize+1)) // the database refuses one that long
		if err != nil {
			return err
		}
		return wrote(w, t, s.put(r.Context(), t, r.PathValue("name"), value))
	})
	handleSession("POST /logout", func(w http.ResponseWriter, r *http.Request, t ticket) error {
		return wrote(w, t, s.logout(r.Context(), t))
	})
	return mux
}

func ticketOf(r *http.Request) (ticket, error) {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return ticket{}, errNoSession
	}
	secret, token, _ := strings.Cut(cookie.Value, ".")
	seen, err := consistency.Resume(token)
	if err != nil || token == "" {
		return ticket{}, errNoSession
	}
	return ticket{secret, seen}, nil
}

// wrote gives the client the token of a write that has its two copies. The token of a read, or of
// a failed write, could name something that only this instance has, and would tie the client to it.
func wrote(w http.ResponseWriter, t ticket, err error) error {
	if err != nil {
		return err
	}
	value := t.secret + "." + t.seen.Token().String()
	http.SetCookie(w, &http.Cookie{Name: cookieName, Value: value, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, errNoSession), errors.Is(err, db.ErrBadToken):
		return http.StatusUnauthorized
	case errors.Is(err, errNoUser):
		return http.StatusBadRequest
	case errors.Is(err, db.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	}
	return http.StatusServiceUnavailable // another instance may do better
}
