package tlc

import (
	"fmt"
	"strconv"
	"strings"
)

// TLC's simulator counts every successor that it looks at, and not the steps
// that it takes. It evaluates the last action constraint once for each step
// taken, so we add one that prints a line, with the level of the step's source.
const (
	stepLine       = `<<"tidemark step", `
	stepDefinition = `TidemarkTLC == INSTANCE TLC
TidemarkStep == TidemarkTLC!PrintT(` + stepLine + `TidemarkTLC!TLCGet("level")>>)`
)

func (job Job) printingSteps() Job {
	return job.Extended(stepDefinition, "ACTION_CONSTRAINT TidemarkStep")
}

// walkShares returns the number of workers, and the walks that each takes. The
// default is one worker, because with more a seed does not fix the result.
func (job Job) walkShares() (workers, each int) {
	workers = max(job.Workers, 1)
	walks := job.Walks.WithDefaults()
	if walks.Steps > 0 { // TLC can only count walks, so they are taken to be of full length
		walks.Count = int(min(int64(walks.Count), (walks.Steps-1)/int64(walks.Depth)+1))
	}
	return workers, (walks.Count-1)/workers + 1
}

func (job Job) simulationOptions() []string {
	workers, each := job.walkShares()
	return []string{
		"-simulate", fmt.Sprint("num=", each), "-depth", strconv.Itoa(job.Walks.WithDefaults().Depth),
		"-seed", strconv.FormatInt(int64(job.Walks.Seed), 10), "-workers", strconv.Itoa(workers),
	}
}

// countStep reports whether the line marks a step of a walk.
func (o *output) countStep(line string) bool {
	rest, isStep := strings.CutPrefix(line, stepLine)
	if !isStep || o.job.Walks == nil {
		return false
	}
	stats := &o.result.Stats
	level := int(number(strings.TrimSuffix(rest, ">>")))
	stats.Generated++
	stats.Depth = max(stats.Depth, level+1)
	if level == 1 {
		stats.Walks++
	}
	o.reportProgress()
	return true
}
