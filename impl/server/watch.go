package server

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// watch streams a line for each change, until the client goes or the node stops.
func watch(r *request) error {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	changes := r.table.Watch(ctx, r.query.Get("prefix"))
	heartbeat := time.NewTicker(api.WatchHeartbeat)
	defer heartbeat.Stop()
	return sendStream(r.w, "application/x-ndjson", func(body io.Writer) error {
		lines := json.NewEncoder(body)
		// The client cannot know what it missed before the watch began.
		err := lines.Encode(api.Change{All: true})
		for err == nil && r.Method != http.MethodHead {
			if len(changes) == 0 {
				if err := http.NewResponseController(r.w).Flush(); err != nil {
					return err
				}
			}
			select {
			case change, open := <-changes:
				if !open {
					return nil
				}
				line := api.Change{All: change.All}
				if !change.All {
					line.Key = api.NewKey(change.Key)
				}
				err = lines.Encode(line)
			case <-heartbeat.C:
				_, err = io.WriteString(body, "\n")
			case <-httpapi.Stopping(r.Request):
				return nil
			}
		}
		return err
	})
}
