package client

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// maxLine has room for the longest key, even if JSON escapes all of it.
const maxLine = 16 << 10

var (
	errWatchEnded  = errors.New("the node has ended the watch")
	errWatchSilent = errors.New("the watch has missed three heartbeats")
)

// Watch yields a change for every later write, from any member, to the keys of a table that start with
// prefix. The first has All set, and says that the watch has begun. It ends with an error, which is
// ErrUnreachable if ctx ends or the node goes. Watch again, and nothing is missed.
func (c *Client) Watch(ctx context.Context, table, prefix string) iter.Seq2[api.Change, error] {
	return func(yield func(api.Change, error) bool) {
		ctx, giveUp := context.WithCancelCause(ctx)
		defer giveUp(nil)
		path := httpapi.Path("watch", table) + "?" + url.Values{"prefix": {prefix}}.Encode()
		err := c.do(ctx, http.MethodGet, path, nil, func(body io.Reader) error {
			for lines := bufio.NewReaderSize(body, maxLine); ; {
				silence := time.AfterFunc(3*api.WatchHeartbeat, func() { giveUp(errWatchSilent) })
				line, err := lines.ReadSlice('\n')
				silence.Stop()
				if errors.Is(err, io.EOF) {
					err = errWatchEnded
				}
				if err != nil {
					return c.unreachable(cmp.Or(context.Cause(ctx), err))
				}
				if len(line) == 1 {
					continue
				}
				var change api.Change
				if err := json.Unmarshal(line, &change); err != nil || !yield(change, nil) {
					return err
				}
			}
		})
		if err != nil {
			yield(api.Change{}, err)
		}
	}
}
