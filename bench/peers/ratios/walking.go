package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/internal/testcluster"
)

// walkedModel is the free model of middle size.
const walkedModel = "free-three"

// walk takes at least that many steps on one worker, and returns how many it took and the CPU seconds of all its processes.
func walk(binary string, engine check.Engine, steps int) (taken, seconds float64, err error) {
	cmd := exec.Command(binary, "check", walkedModel, "--simulate", "--json", "--workers", "1",
		"--engine", string(engine), "--steps", strconv.Itoa(steps))
	cmd.Env = append(os.Environ(), "GOMAXPROCS=1")
	text, err := output(cmd)
	if err != nil {
		return 0, 0, err
	}
	var report struct{ Generated float64 }
	err = json.Unmarshal([]byte(text), &report)
	return report.Generated, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), err
}

// walkRate returns the steps for each CPU second that a long run takes beyond a short one
// with the same seed. So the start counts on neither side, nor does the JVM's warm-up.
func walkRate(binary string, engine check.Engine, short int) (float64, error) {
	firstSteps, firstSeconds, err := walk(binary, engine, short)
	if err != nil {
		return 0, err
	}
	steps, seconds, err := walk(binary, engine, 3*short)
	if err != nil {
		return 0, err
	}
	if steps <= firstSteps || seconds <= firstSeconds {
		return 0, fmt.Errorf("on the engine %s, the long run was no longer than the short one", engine)
	}
	return (steps - firstSteps) / (seconds - firstSeconds), nil
}

func measureWalks(s *settings) ([]row, error) {
	if err := requireTLC(); err != nil {
		return nil, err
	}
	binary, err := testcluster.Build(ctx, s.dir)
	if err != nil {
		return nil, err
	}
	ours, err := walkRate(binary, check.Embedded, 100_000)
	if err != nil {
		return nil, err
	}
	peer, err := walkRate(binary, check.TLC, 600)
	if err != nil {
		return nil, err
	}
	const target = 30_000
	return []row{
		{
			work: fmt.Sprintf("Walking `%s`, steps on one core, by CPU time", walkedModel),
			ours: perSecond(ours), target: perSecond(target), verdict: metIf(ours >= target),
		},
		row{work: "The same, beside `-simulate`", ours: perSecond(ours), peer: "TLC " + perSecond(peer), ratio: ours / peer}.atLeast(10),
	}, nil
}
