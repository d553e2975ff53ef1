// Package client talks to nodes over their HTTP API, and says what their
// statuses mean when taken together.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/consistency"
	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// ErrUnreachable says that a node gave no answer, or part of one. A write may
// have reached it all the same. An answer that is an error is an *httpapi.Error.
var ErrUnreachable = errors.New("no answer")

const (
	dialTimeout   = 5 * time.Second
	answerTimeout = time.Minute
)

// Client is the client of one node. It is safe for concurrent use, and
// concurrent writes share requests, so one that waits at the node delays the others.
// Reads and writes follow the demands that package consistency puts in their context.
type Client struct {
	url string
	// authorize adds the token to a request. The token is inside this closure, so that printing a Client
	// cannot show it.
	authorize func(*http.Request)
	http      *http.Client
	outbox    outbox
}

// New returns a client of the node at a URL, or at HOST:PORT: by plain HTTP on
// loopback, and by HTTPS elsewhere or if roots are given. Nil roots are the system's.
func New(address, token string, roots *x509.CertPool) (*Client, error) {
	full, bare := address, !strings.Contains(address, "://")
	if bare {
		full = "https://" + address
	}
	u, err := url.Parse(full)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, fmt.Errorf("%q is neither HOST:PORT nor an HTTP URL", address)
	}
	loopback := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	if bare && loopback && roots == nil {
		u.Scheme = "http"
	}
	if u.Scheme == "http" && !loopback {
		return nil, fmt.Errorf("%s would send the token in the clear; beyond loopback a node serves https", address)
	}
	transport := &http.Transport{
		DialContext:           (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig:       &tls.Config{RootCAs: roots},
		TLSHandshakeTimeout:   dialTimeout,
		ResponseHeaderTimeout: answerTimeout,
		MaxIdleConnsPerHost:   256,
		IdleConnTimeout:       30 * time.Second,
	}
	// A redirect can turn a write into a GET, whose success would pass for the write's.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	u.User = nil // the token takes its place, and errors show the URL
	return &Client{
		url:       strings.TrimSuffix(u.String(), "/"),
		authorize: func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+token) },
		http:      &http.Client{Transport: transport, CheckRedirect: stay},
	}, nil
}

// URL returns where the node is.
func (c *Client) URL() string { return c.url }

// Close frees the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// do makes a request. If it succeeds and use is not nil, the answer's body is passed to use.
func (c *Client) do(ctx context.Context, method, path string, body []byte, use func(io.Reader) error) error {
	return c.doIn(ctx, nil, method, path, body, use)
}

// access is do for a read or a write, which passes on the context's demands.
func (c *Client) access(ctx context.Context, method, path string, query url.Values, body []byte, use func(io.Reader) error) error {
	demands := consistency.Of(ctx)
	if demands.Wait != consistency.DefaultWait {
		query.Set("wait", demands.Wait.String())
	}
	if demands.Replicas != 0 && method != http.MethodGet {
		query.Set("replicas", strconv.Itoa(demands.Replicas))
	}
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	return c.doIn(ctx, demands.Session, method, path, body, use)
}

// doIn is do within a session, which may be nil.
func (c *Client) doIn(ctx context.Context, session *consistency.Session, method, path string, body []byte, use func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, method, c.url+"/v1"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	c.authorize(request)
	sent := session.Token()
	if session != nil {
		request.Header.Set(api.SeenHeader, sent.String())
	}
	response, err := c.http.Do(request)
	if err != nil {
		return c.unreachable(errors.Unwrap(err))
	}
	defer response.Body.Close() //nolint:errcheck // it was only read
	succeeded := response.StatusCode/100 == 2
	if session != nil {
		received, err := consistency.ParseToken(response.Header.Get(api.SeenHeader))
		if err == nil {
			session.Advance(sent, received)
		} else if succeeded {
			return c.unreachable(fmt.Errorf("the answer has no valid %s, so an older node or a proxy may have ignored the session", api.SeenHeader))
		}
	}
	if !succeeded {
		return c.refusal(response)
	}
	if use == nil {
		return nil
	}
	return use(response.Body)
}

// readAll reads a whole body. One that is cut off counts as no answer: the
// missing part may have said that some writes succeeded.
func (c *Client) readAll(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, c.unreachable(err)
	}
	return data, nil
}

// refusal returns the error that a failed answer stands for.
func (c *Client) refusal(response *http.Response) error {
	const maxBody = 4 << 20 // room for a failure of every write
	body, err := c.readAll(io.LimitReader(response.Body, maxBody))
	if err != nil {
		return err
	}
	failure := &httpapi.Error{Status: response.StatusCode}
	if json.Unmarshal(body, failure) != nil || failure.Message == "" {
		return c.unreachable(fmt.Errorf("%s, with a body that is not a node's", response.Status)) // a proxy may have replaced it
	}
	return c.refused(failure)
}

// refusedError is a node's answer, which also matches the error that its code stands for.
type refusedError struct {
	url    string
	answer *httpapi.Error
}

func (e refusedError) Error() string        { return e.url + ": " + e.answer.Message }
func (e refusedError) Unwrap() error        { return e.answer }
func (e refusedError) Is(target error) bool { return errors.Is(api.ErrorOf(e.answer.Code), target) }

func (c *Client) refused(answer *httpapi.Error) error { return refusedError{c.url, answer} }

func (c *Client) unreachable(cause error) error {
	return fmt.Errorf("%w from %s: %w", ErrUnreachable, c.url, cause)
}

// ask makes a request without a body, and decodes the answer.
func ask[T any](ctx context.Context, c *Client, method, path string) (answer T, err error) {
	err = c.do(ctx, method, path, nil, decodeInto(c, &answer))
	return answer, err
}

func decodeInto[T any](c *Client, answer *T) func(io.Reader) error {
	return func(body io.Reader) error {
		data, err := c.readAll(body)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(data, answer); err != nil {
			return fmt.Errorf("%s does not answer as a node does: %w", c.url, err)
		}
		return nil
	}
}

// Table describes a table.
func (c *Client) Table(ctx context.Context, name string) (api.Table, error) {
	return ask[api.Table](ctx, c, http.MethodGet, httpapi.Path("tables", name))
}

// Status describes the node.
func (c *Client) Status(ctx context.Context) (api.Status, error) {
	return ask[api.Status](ctx, c, http.MethodGet, "/status")
}

// Leave takes a member out of the cluster, or says what that would do.
func (c *Client) Leave(ctx context.Context, member string, dryRun bool) (api.Leave, error) {
	return ask[api.Leave](ctx, c, http.MethodDelete, fmt.Sprintf("%s?dry_run=%t", httpapi.Path("members", member), dryRun))
}

// Backup hands save the stream of a backup, as for db.SaveBackup.
func (c *Client) Backup(ctx context.Context, save func(io.Reader) error) error {
	return c.do(ctx, http.MethodGet, "/backup", nil, save)
}
