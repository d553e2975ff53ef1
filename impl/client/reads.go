package client

import (
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"

	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// ErrAbsent comes with status 404 from a read of a register, a field or an element that has no value.
var ErrAbsent = api.ErrAbsent

// Cell names a cell of a table of any type.
type Cell struct {
	Type       string // as Client.Table gives it
	Table, Key string
}

func (c Cell) path(element ...string) string {
	return httpapi.Path(append([]string{c.Type + "s", c.Table, c.Key}, element...)...)
}

// Page selects a run of a cell's elements, or of a table's keys. The zero value is all of them.
type Page struct {
	After *string // only the names that sort after this one
	Limit int     // at most so many, unless it is 0
}

func (p Page) query() url.Values {
	query := url.Values{}
	if p.After != nil {
		query.Set("after", *p.After)
	}
	if p.Limit != 0 {
		query.Set("limit", strconv.Itoa(p.Limit))
	}
	return query
}

// Read hands use the JSON of a cell of any type, as it arrives. Only a cell with named elements has pages.
func (c *Client) Read(ctx context.Context, cell Cell, page Page, use func(io.Reader) error) error {
	return c.access(ctx, http.MethodGet, cell.path(), page.query(), nil, func(body io.Reader) error { return use(answerReader{c, body}) })
}

// ReadElement is Read for one of a cell's named elements.
func (c *Client) ReadElement(ctx context.Context, cell Cell, name string, use func(io.Reader) error) error {
	return c.access(ctx, http.MethodGet, cell.path(name), url.Values{}, nil, use)
}

// answerReader reports a body that is cut off as ErrUnreachable.
type answerReader struct {
	client *Client
	body   io.Reader
}

func (r answerReader) Read(into []byte) (int, error) {
	n, err := r.body.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		err = r.client.unreachable(err)
	}
	return n, err
}

func read[T any](ctx context.Context, c *Client, path string, query url.Values) (answer T, err error) {
	err = c.access(ctx, http.MethodGet, path, query, nil, decodeInto(c, &answer))
	return answer, err
}

// Set reads a set. Its Members are the elements as they were written.
func (c *Client) Set(ctx context.Context, table, key string) (api.Set, error) {
	return read[api.Set](ctx, c, Cell{"set", table, key}.path(), url.Values{})
}

// Contains reports whether a set holds an element.
func (c *Client) Contains(ctx context.Context, table, key, element string) (bool, error) {
	answer, err := read[api.Member](ctx, c, Cell{"set", table, key}.path(element), url.Values{})
	if errors.Is(err, ErrAbsent) {
		return false, nil
	}
	return answer.Member, err
}

// Register reads a register. Its Values are the siblings as they were written.
// A register with no value is ErrAbsent.
func (c *Client) Register(ctx context.Context, table, key string) (api.Register, error) {
	return read[api.Register](ctx, c, Cell{"register", table, key}.path(), url.Values{})
}

// Counter reads a counter.
func (c *Client) Counter(ctx context.Context, table, key string) (api.Counter, error) {
	return read[api.Counter](ctx, c, Cell{"counter", table, key}.path(), url.Values{})
}

// Map reads a map's fields, with their names and values as they were written.
func (c *Client) Map(ctx context.Context, table, key string) (map[string]api.Register, error) {
	fields := map[string]api.Register{}
	for item, err := range c.Items(ctx, Cell{"map", table, key}, Page{}) {
		if err != nil {
			return nil, err
		}
		fields[item.Name] = item.Register
	}
	return fields, nil
}

// Field reads one field of a map, as Register does a register.
func (c *Client) Field(ctx context.Context, table, key, field string) (api.Register, error) {
	return read[api.Register](ctx, c, Cell{"map", table, key}.path(field), url.Values{})
}

// Items yields a set's elements or a map's fields in order, as they were written, and stops after an
// error. They are of one moment, and only a few are in memory at a time.
func (c *Client) Items(ctx context.Context, cell Cell, page Page) iter.Seq2[api.Item, error] {
	return func(yield func(api.Item, error) bool) {
		err := c.Read(ctx, cell, page, func(body io.Reader) error {
			for item, err := range api.Items(body) {
				if err == nil {
					item, err = item.Decoded()
				}
				if err != nil || !yield(item, nil) {
					return err
				}
			}
			return nil
		})
		if err != nil {
			yield(api.Item{}, err)
		}
	}
}
