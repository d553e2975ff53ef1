package study

import (
	"errors"

	"github.com/tidemark-project/tidemark/bench/internal/workload"
	"github.com/tidemark-project/tidemark/impl/mst"
)

// Tidemark's ways to reconcile.
var (
	// Diff compares two trees in memory. Its pages are those that only the source has.
	Diff = Method{"Diff", func(Case, bool) bool { return true }, prepareDiff}

	// PagePull is the rounds of two replicas with the guided pull switched off.
	PagePull = Method{
		"PagePull",
		func(c Case, mainFanout bool) bool { return mainFanout || c.N <= maxBootsAtEveryFanout },
		func(p *Pair) (Trial, error) { return preparePull(p, false) },
	}

	// GuidedPull is the same rounds with default settings. It skips Scatter, since a frontier cannot
	// describe scattered gaps.
	GuidedPull = Method{
		"GuidedPull",
		func(c Case, mainFanout bool) bool { return mainFanout && c.Shape != workload.Scatter },
		func(p *Pair) (Trial, error) { return preparePull(p, true) },
	}
)

// maxBootsAtEveryFanout is the largest tree whose pulls are measured at every fan-out. The limit
// keeps a sweep short: each pull boots a replica, which reads its whole tree.
const maxBootsAtEveryFanout = 1_000_000

// Methods lists Tidemark's ways to reconcile.
func Methods() []Method { return []Method{Diff, PagePull, GuidedPull} }

func prepareDiff(p *Pair) (Trial, error) {
	return Trial{Repeatable: true, Run: func() (Counts, error) {
		found := 0
		err := mst.Diff(p.laggard, p.source.tree, func(mst.Change) bool { found++; return true })
		return Counts{Pages: len(p.pages.absent)}, errors.Join(err, p.Found(found))
	}}, nil
}

// preparePull boots the lagging replica. With the shape Scatter, most of its operations wait for
// the missing ones, so the pull's time includes applying them.
func preparePull(p *Pair, guided bool) (Trial, error) {
	source, err := p.source.member()
	if err != nil {
		return Trial{}, err
	}
	laggard, err := boot(setup{
		name: laggardName, peer: sourceName, tree: p.source.opts, guided: guided,
		pages: p.pages, root: p.laggard.Root(), applied: p.applied(),
	})
	return Trial{Run: func() (Counts, error) {
		counts, err := laggard.catchUp(source)
		counts.Payload = p.payload
		return counts, err
	}}, err
}
