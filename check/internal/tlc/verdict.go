package tlc

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/search"
)

// conclude gives the verdict of a run that has ended. A fault counts however the run ended. A pass
// requires that TLC reported that it finished, with no states left in its queue.
func (o *output) conclude(end ending) (*Result, error) {
	r := &o.result
	switch {
	case len(o.errors) > 0:
		return nil, o.failure()
	case o.faulted():
		if !o.finished && !o.job.StopAtFault {
			r.Trace, r.Loop = nil, nil
			o.warn(search.NoCounterexample)
		}
	case o.job.StopAfterInit && o.initDone:
		r.Verdict = search.OK
	case !o.finished && end.interrupted:
		r.Verdict = search.Incomplete
	case !o.finished, end.exit != nil && !end.interrupted:
		return nil, o.unexplained(end)
	case o.job.Walks != nil: // the simulator has no message for success
		workers, each := o.job.walkShares()
		r.Verdict, r.Walks = search.OK, int64(workers)*int64(each)
	case r.Verdict != search.OK:
		return nil, o.unexplained(end)
	case o.statesLost:
		r.Verdict = search.Incomplete
	case r.Queued > 0: // TLC reports success after TLCSet("exit", TRUE) too
		r.Verdict = search.Incomplete
		o.warn(fmt.Sprintf("TLC was told to stop with %d states still to explore", r.Queued))
	}
	return r, nil
}

func (o *output) unexplained(end ending) error {
	printed := strings.Join(o.loose, "\n")
	if strings.Contains(printed, "jdk.compiler") {
		return errors.New("TLC's distributed mode needs a JDK, and this Java has no compiler (on Debian: apt install default-jdk-headless)")
	}
	return fmt.Errorf("TLC ended without a verdict (%s):\n%s", fmt.Sprint(end.exit), printed)
}
