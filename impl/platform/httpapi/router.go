package httpapi

import (
	"crypto/sha256"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

// HandlerFunc answers a request, or returns an error before it has written anything.
type HandlerFunc func(w http.ResponseWriter, r *http.Request) error

// Router matches paths segment by segment, as they were sent. http.ServeMux
// will not do: it redirects paths that hold ".", ".." or an empty segment, and
// those are keys here.
type Router struct {
	// AnyBytes lets a wildcard match a segment that is not UTF-8.
	AnyBytes bool

	token  [sha256.Size]byte
	routes []route
}

type route struct {
	method   string
	segments []string
	handle   HandlerFunc
}

// NewRouter returns a router that demands the bearer token for everything under /v1.
func NewRouter(token string) *Router { return &Router{token: sha256.Sum256([]byte(token))} }

// Handle adds a route such as "GET /v1/sets/{table}/{key}". A wildcard matches
// one segment, even an empty one, and r.PathValue returns it decoded. The
// first route that matches wins.
func (rt *Router) Handle(pattern string, handle HandlerFunc) {
	method, path, _ := strings.Cut(pattern, " ")
	rt.routes = append(rt.routes, route{method, strings.Split(path, "/"), handle})
}

// Mount adds a route served by a plain handler.
func (rt *Router) Mount(pattern string, h http.Handler) {
	rt.Handle(pattern, func(w http.ResponseWriter, r *http.Request) error {
		h.ServeHTTP(w, r)
		return nil
	})
}

func (rt *Router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err := rt.dispatch(w, r); err != nil {
		writeError(w, err)
	}
}

func (rt *Router) dispatch(w http.ResponseWriter, r *http.Request) error {
	segments, err := splitPath(r.URL)
	if err != nil {
		return err
	}
	// Decide on the same segments that are routed. URL.Path may differ from them, if middleware has rewritten it.
	protected := len(segments) > 1 && segments[1] == "v1"
	if protected && !hasToken(r, rt.token) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		return Errorf(http.StatusUnauthorized, "missing or wrong token: send the header Authorization: Bearer TOKEN")
	}
	if i := slices.IndexFunc(segments, func(s string) bool { return !utf8.ValidString(s) }); i >= 0 && !rt.AnyBytes {
		return Errorf(http.StatusBadRequest, "segment %d of the path is not percent-encoded UTF-8", i)
	}
	var allowed []string
	for _, route := range rt.routes {
		if !slices.EqualFunc(route.segments, segments, func(want, got string) bool { return isWildcard(want) || want == got }) {
			continue
		}
		if route.method != r.Method && (route.method != http.MethodGet || r.Method != http.MethodHead) {
			allowed = append(allowed, route.method)
			continue
		}
		for i, s := range route.segments {
			if isWildcard(s) {
				r.SetPathValue(s[1:len(s)-1], segments[i])
			}
		}
		return route.handle(w, r)
	}
	if allowed == nil {
		return Errorf(http.StatusNotFound, "no such endpoint; a \"/\" inside a name is written %%2F")
	}
	methods := strings.Join(allowed, ", ")
	w.Header().Set("Allow", methods)
	return Errorf(http.StatusMethodNotAllowed, "this endpoint takes %s, not %s", methods, r.Method)
}

func isWildcard(segment string) bool { return strings.HasPrefix(segment, "{") }

func splitPath(u *url.URL) ([]string, error) {
	// EscapedPath alone would turn %2F into a separator whenever the client
	// left some other character, such as "é", unescaped.
	raw := u.RawPath
	if raw == "" {
		raw = u.EscapedPath()
	}
	segments := strings.Split(raw, "/")
	for i, s := range segments {
		text, err := url.PathUnescape(s)
		if err != nil {
			return nil, Errorf(http.StatusBadRequest, "segment %d of the path is not percent-encoded", i)
		}
		segments[i] = text
	}
	return segments, nil
}

// Path builds the path that a Router splits into exactly these segments.
func Path(segments ...string) string {
	var b strings.Builder
	for _, s := range segments {
		b.WriteByte('/')
		if s == "." || s == ".." {
			b.WriteString(strings.Repeat("%2E", len(s)))
		} else {
			b.WriteString(url.PathEscape(s))
		}
	}
	return b.String()
}
