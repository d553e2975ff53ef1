package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/platform/transport"
	"github.com/tidemark-project/tidemark/internal/proxy"
)

const asService = "RUN_AS_SESSION_SERVICE"

// TestMain lets the test binary run as the service, which saves building that.
func TestMain(m *testing.M) {
	if os.Getenv(asService) != "" {
		main()
		return
	}
	m.Run()
}

var names = []string{"a", "b", "c"}

// cluster is three processes, with a proxy on every link.
type cluster struct {
	t         *testing.T
	dir       string
	links     map[[2]string]*proxy.Link // by who dials, and whom
	processes map[string]*exec.Cmd
	urls      sync.Map // of the instances that are up, by name
}

func startCluster(t *testing.T) *cluster {
	c := &cluster{t: t, dir: t.TempDir(), links: map[[2]string]*proxy.Link{}, processes: map[string]*exec.Cmd{}}
	require.NoError(t, transport.GenerateKeyFile(filepath.Join(c.dir, "key")))
	for _, from := range names {
		for _, to := range names {
			if from != to {
				link, err := proxy.Listen("127.0.0.1:0", proxy.Nowhere)
				require.NoError(t, err)
				t.Cleanup(func() { assert.NoError(t, link.Close()) })
				c.links[[2]string{from, to}] = link
			}
		}
	}
	t.Cleanup(func() {
		for name := range c.processes {
			c.stop(name, os.Kill)
		}
	})
	c.start(names...)
	return c
}

// start returns once the instances are healthy.
func (c *cluster) start(names ...string) {
	for _, name := range names {
		cmd := exec.Command(os.Args[0], "-name", name, "-data", filepath.Join(c.dir, name), "-key", filepath.Join(c.dir, "key"))
		for ends, link := range c.links {
			if ends[0] == name {
				cmd.Args = append(cmd.Args, "-member", ends[1]+"="+link.Addr())
			}
		}
		cmd.Env, cmd.Stderr = append(os.Environ(), asService+"=1"), c.t.Output()
		stdout, err := cmd.StdoutPipe()
		require.NoError(c.t, err)
		require.NoError(c.t, cmd.Start())
		c.processes[name] = cmd
		var url, address string
		_, err = fmt.Fscanf(stdout, "clients: %s members: %s\n", &url, &address)
		require.NoError(c.t, err)
		c.route(name, address)
		c.urls.Store(name, url)
	}
	for _, name := range names {
		healthy := func() bool { return c.call(name, "GET /healthz", "").status == http.StatusOK }
		require.Eventually(c.t, healthy, time.Minute, 20*time.Millisecond)
	}
}

func (c *cluster) route(name, address string) {
	for ends, link := range c.links {
		if ends[1] == name {
			link.Retarget(address)
		}
	}
}

func (c *cluster) stop(name string, signal os.Signal) {
	c.urls.Delete(name)
	c.route(name, proxy.Nowhere)
	cmd := c.processes[name]
	delete(c.processes, name)
	require.NoError(c.t, cmd.Process.Signal(signal))
	if err := cmd.Wait(); signal == syscall.SIGTERM {
		assert.NoError(c.t, err)
	}
}

func (c *cluster) isolate(name string) {
	for ends, link := range c.links {
		if ends[0] == name || ends[1] == name {
			link.Cut()
		}
	}
}

func (c *cluster) heal() {
	for _, link := range c.links {
		link.Heal()
	}
}

type answer struct {
	status       int
	body, cookie string // the cookie is the one to send next
}

// call makes a request such as "PUT /session/colour red". No answer counts as 503.
func (c *cluster) call(name, line, cookie string) answer {
	unavailable := answer{status: http.StatusServiceUnavailable, cookie: cookie}
	url, up := c.urls.Load(name)
	if !up {
		return unavailable
	}
	words := append(strings.Fields(line), "")
	request, err := http.NewRequestWithContext(context.Background(), words[0], url.(string)+words[1], strings.NewReader(words[2]))
	if err != nil {
		c.t.Error(err)
		return unavailable
	}
	request.AddCookie(&http.Cookie{Name: cookieName, Value: cookie})
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return unavailable
	}
	defer response.Body.Close() //nolint:errcheck // it was only read
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return unavailable
	}
	for _, set := range response.Cookies() {
		cookie = set.Value
	}
	return answer{response.StatusCode, strings.TrimSpace(string(body)), cookie}
}

// balance tries the instances in turn until one is available, as a load balancer does.
func (c *cluster) balance(among []string, line, cookie string) (got answer) {
	for i, deadline := 0, time.Now().Add(time.Minute); time.Now().Before(deadline); i++ {
		got = c.call(among[i%len(among)], line, cookie)
		if got.status != http.StatusServiceUnavailable {
			break
		}
		time.Sleep(5 * time.Millisecond)
	}
	return got
}
