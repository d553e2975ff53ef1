package testcluster

import (
	"context"
	"net/http"
	"time"

	"github.com/tidemark-project/tidemark/impl/client"
)

// Node is one run of a Convergence node, with a client of it.
type Node struct {
	*client.Client
	// Life ends with the process. Calls made under it cannot reach a later one.
	Life context.Context

	process *Process
	token   string
}

func connect(ctx context.Context, p *Process, token string) (n *Node, err error) {
	n = &Node{process: p, token: token}
	n.Client, err = n.NewClient()
	if err != nil {
		return nil, err
	}
	life, endLife := context.WithCancel(ctx)
	n.Life = life
	p.disconnect = func() {
		endLife()
		n.Close()
	}
	return n, nil
}

// NewClient returns another client of the node. Tests need several to make writes overlap, since one
// client sends its writes one request at a time.
func (n *Node) NewClient() (*client.Client, error) {
	return client.New(n.process.started.HTTP, n.token, nil)
}

// AwaitHealthy waits until GET /healthz answers 200.
func (n *Node) AwaitHealthy() error {
	ctx, cancel := context.WithTimeout(n.Life, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, n.process.started.HTTP+"/healthz", nil)
	if err != nil {
		return err
	}
	request.Close = true // an idle connection would outlive the process
	err = Poll(ctx, 10*time.Millisecond, func() (bool, error) {
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return false, err
		}
		return response.StatusCode == http.StatusOK, response.Body.Close()
	})
	if err != nil {
		return n.process.failure("did not become healthy", err)
	}
	return nil
}
