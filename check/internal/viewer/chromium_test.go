//go:build browser

package viewer_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// browser is a headless Chromium with one tab, driven by the DevTools protocol over pipes.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
	loaded   bool
}

type params = map[string]any

func startBrowser(t *testing.T) *browser {
	program, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	require.NoError(t, err, "install Chromium, or name it in CHROMIUM")
	cmd := exec.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+t.TempDir(), "--window-size=1280,800",
		"--no-first-run", "--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // Chromium does not start as root without it
	}
	theirCommands, commands, err := os.Pipe()
	require.NoError(t, err)
	replies, theirReplies, err := os.Pipe()
	require.NoError(t, err)
	cmd.ExtraFiles = []*os.File{theirCommands, theirReplies}
	require.NoError(t, cmd.Start())
	require.NoError(t, cmp.Or(theirCommands.Close(), theirReplies.Close(), replies.SetReadDeadline(time.Now().Add(5*time.Minute))))
	// Chromium exits when its pipe closes.
	t.Cleanup(func() { require.NoError(t, cmp.Or(commands.Close(), cmd.Wait(), replies.Close())) })

	br := &browser{t: t, commands: commands, replies: bufio.NewReader(replies)}
	var target struct{ TargetID, SessionID string }
	br.call("Target.createTarget", params{"url": "about:blank"}, &target)
	br.call("Target.attachToTarget", params{"targetId": target.TargetID, "flatten": true}, &target)
	br.session = target.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		br.call(domain+".enable", params{}, &struct{}{})
	}
	return br
}

// read returns the next message. An exception or a refused load fails the test.
func (br *browser) read() (id int, result json.RawMessage) {
	text, err := br.replies.ReadBytes(0)
	require.NoError(br.t, err)
	var message struct {
		ID            int
		Method        string
		Result, Error json.RawMessage
	}
	require.NoError(br.t, json.Unmarshal(text[:len(text)-1], &message))
	require.Empty(br.t, string(message.Error))
	require.NotContains(br.t, []string{"Runtime.exceptionThrown", "Log.entryAdded"}, message.Method, "%s", text)
	br.loaded = br.loaded || message.Method == "Page.loadEventFired"
	return message.ID, message.Result
}

func (br *browser) call(method string, args params, result any) {
	br.lastID++
	command := params{"id": br.lastID, "method": method, "params": args}
	if br.session != "" {
		command["sessionId"] = br.session
	}
	text, err := json.Marshal(command)
	require.NoError(br.t, err)
	_, err = br.commands.Write(append(text, 0))
	require.NoError(br.t, err)
	for {
		if id, reply := br.read(); id == br.lastID {
			require.NoError(br.t, json.Unmarshal(reply, result))
			return
		}
	}
}

func (br *browser) open(run *Run, fragment string) {
	file, err := os.Create(filepath.Join(br.t.TempDir(), "run.html"))
	require.NoError(br.t, err)
	require.NoError(br.t, cmp.Or(run.WriteHTML(file), file.Close()))
	br.loaded = false
	address := url.URL{Scheme: "file", Path: file.Name(), Fragment: fragment}
	br.call("Page.navigate", params{"url": address.String()}, &struct{}{})
	for !br.loaded {
		br.read()
	}
}

func (br *browser) press(keys ...string) {
	for _, key := range keys {
		event := params{"type": "keyDown", "key": key}
		if len(key) == 1 {
			event["text"] = key
		}
		br.call("Input.dispatchKeyEvent", event, &struct{}{})
	}
}

// texts returns the text of each element that a selector matches.
func (br *browser) texts(selector string) []string {
	var reply struct{ Result struct{ Value []string } }
	br.call("Runtime.evaluate", params{
		"expression": "[...document.querySelectorAll(`" + selector + "`)].map((e) => e.textContent)", "returnByValue": true,
	}, &reply)
	require.NotNil(br.t, reply.Result.Value, selector)
	return reply.Result.Value
}
