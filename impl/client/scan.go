package client

import (
	"context"
	"encoding/json"
	"io"
	"iter"
	"strconv"

	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// Scan yields the cells of a table of any type whose keys start with prefix, in key order, and stops
// after an error. It is no snapshot: each cell is read when its turn comes.
func (c *Client) Scan(ctx context.Context, table, prefix string, page Page) iter.Seq2[api.Entry, error] {
	return c.scan(ctx, table, prefix, page, true)
}

// Keys is Scan without the values.
func (c *Client) Keys(ctx context.Context, table, prefix string, page Page) iter.Seq2[api.Entry, error] {
	return c.scan(ctx, table, prefix, page, false)
}

func (c *Client) scan(ctx context.Context, table, prefix string, page Page, values bool) iter.Seq2[api.Entry, error] {
	return func(yield func(api.Entry, error) bool) {
		described, err := c.Table(ctx, table)
		for rest, more := page, true; more && err == nil; {
			var answer api.Scan
			answer, err = c.scanPage(ctx, described, prefix, rest, values)
			for _, entry := range answer.Cells {
				err = c.completeValue(ctx, described, &entry)
				if err != nil {
					break
				}
				if !yield(entry, nil) || rest.Limit == 1 {
					return
				}
				rest = Page{After: new(entry.Decoded()), Limit: max(rest.Limit-1, 0)}
			}
			more = answer.More
		}
		if err != nil {
			yield(api.Entry{}, err)
		}
	}
}

func (c *Client) scanPage(ctx context.Context, table api.Table, prefix string, page Page, values bool) (api.Scan, error) {
	query := page.query()
	query.Set("prefix", prefix)
	query.Set("values", strconv.FormatBool(values))
	return read[api.Scan](ctx, c, httpapi.Path(table.Type+"s", table.Name), query)
}

// completeValue reads the whole of a cell whose first page is all that the scan gave.
func (c *Client) completeValue(ctx context.Context, table api.Table, entry *api.Entry) error {
	var page struct{ More bool }
	if entry.Value == nil {
		return nil
	}
	if err := json.Unmarshal(entry.Value, &page); err != nil || !page.More {
		return err
	}
	return c.Read(ctx, Cell{table.Type, table.Name, entry.Decoded()}, Page{}, func(body io.Reader) (err error) {
		entry.Value, err = io.ReadAll(body)
		return err
	})
}
