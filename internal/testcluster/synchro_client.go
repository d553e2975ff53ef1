package testcluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/synchro/host"
)

var synchroHTTP = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

// SynchroClient calls one Synchro node's API.
type SynchroClient struct{ URL, Token string }

// Refused reports whether err is an answer after which nothing has changed.
func Refused(err error) bool {
	return httpapi.StatusOf(err) < http.StatusInternalServerError
}

// NotFound reports whether err is the answer that a key or a member does not exist.
func NotFound(err error) bool {
	return httpapi.StatusOf(err) == http.StatusNotFound
}

// Call sends any request, and returns the body of the answer. A status of 300 or more is an error.
func (c SynchroClient) Call(ctx context.Context, method, body string, path ...string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+httpapi.Path(path...), strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	response, err := synchroHTTP.Do(request)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(response.Body)
	err = errors.Join(err, response.Body.Close())
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = &httpapi.Error{Status: response.StatusCode, Message: fmt.Sprintf("%s: %s", response.Status, text)}
	}
	return string(text), err
}

// Put sets a key.
func (c SynchroClient) Put(ctx context.Context, key, value string) error {
	_, err := c.Call(ctx, http.MethodPut, value, "v1", "kv", key)
	return err
}

// Get reads a key.
func (c SynchroClient) Get(ctx context.Context, key string) (value string, found bool, err error) {
	value, err = c.Call(ctx, http.MethodGet, "", "v1", "kv", key)
	if NotFound(err) {
		return "", false, nil
	}
	return value, err == nil, err
}

// Failover asks the node to lead.
func (c SynchroClient) Failover(ctx context.Context) error {
	_, err := c.Call(ctx, http.MethodPost, "", "v1", "failover")
	return err
}

// Remove asks the leader to remove a member.
func (c SynchroClient) Remove(ctx context.Context, name string) error {
	_, err := c.Call(ctx, http.MethodDelete, "", "v1", "members", name)
	return err
}

// Ready returns nil if /healthz answers 200.
func (c SynchroClient) Ready(ctx context.Context) error {
	_, err := c.Call(ctx, http.MethodGet, "", "healthz")
	return err
}

// Status returns the node's view of the cluster.
func (c SynchroClient) Status(ctx context.Context) (status host.Status, err error) {
	text, err := c.Call(ctx, http.MethodGet, "", "v1", "status")
	if err == nil {
		err = json.Unmarshal([]byte(text), &status)
	}
	return status, err
}
