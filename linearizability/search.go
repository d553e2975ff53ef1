package linearizability

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/anishathalye/porcupine"
)

// SearchMemory is about how many bytes of states one search may make before it gives up.
const SearchMemory = 512 << 20

// budget ends a search that takes too much time or memory. Porcupine has no such limits
// of its own, so once the budget is exhausted the model refuses every step.
type budget struct {
	ctx      context.Context
	bytes    int // still to spend
	perState int // what porcupine itself keeps for each state
}

func (b *budget) spend(bytes int) bool {
	b.bytes -= bytes + b.perState
	return !b.exhausted()
}

func (b *budget) exhausted() bool { return b.bytes < 0 || b.ctx.Err() != nil }

// search is one question for porcupine: do these steps have an order that the model allows?
type search struct {
	check string
	shard *shard
	steps []porcupine.Operation
	model func(*budget) porcupine.Model
}

// step is the input of a porcupine.Operation. Its source may be nil.
type step interface{ source() *Op }

// during gives a step the times of its line. A call that never returned may take effect at any later time.
func during(op *Op, s step) porcupine.Operation {
	return porcupine.Operation{
		Input: s, Call: *cmp.Or(op.Call, op.At), Return: *cmp.Or(op.Return, op.At, new(int64(math.MaxInt64))),
	}
}

func (s search) budget(ctx context.Context) *budget {
	const cacheEntry = 64
	return &budget{ctx: ctx, bytes: SearchMemory, perState: cacheEntry + len(s.steps)/8}
}

func (s search) run(ctx context.Context) porcupine.CheckResult {
	b := s.budget(ctx)
	switch {
	case porcupine.CheckOperations(s.model(b), s.steps):
		return porcupine.Ok
	case b.exhausted():
		return porcupine.Unknown
	}
	return porcupine.Illegal
}

// explain blames the step that returns first among those that the longest legal order leaves out.
// It repeats a search that has finished, so it needs no deadline.
func (s search) explain() *Fault {
	ctx := context.Background()
	_, info := porcupine.CheckOperationsVerbose(s.model(s.budget(ctx)), s.steps, 0)
	var longest []int
	if partials := info.PartialLinearizations()[0]; len(partials) > 0 {
		longest = slices.MaxFunc(partials, func(a, b []int) int { return cmp.Or(cmp.Compare(len(a), len(b)), slices.Compare(a, b)) })
	}
	model, placed := s.model(s.budget(ctx)), map[int]bool{}
	state := model.Init()
	for _, i := range longest {
		_, state = model.Step(state, s.steps[i].Input, nil)
		placed[i] = true
	}
	var stuck *porcupine.Operation
	for i, candidate := range s.steps {
		if !placed[i] && candidate.Input.(step).source() != nil && (stuck == nil || candidate.Return < stuck.Return) {
			stuck = &s.steps[i]
		}
	}
	fault := newFault(s.check, stuck.Input.(step).source(), s.shard,
		"fits no order; the longest legal one ends with: %s", model.DescribeState(state))
	fault.drawn = s
	return fault
}

// draw writes porcupine's page, with the fault marked on it.
func (s search) draw(ctx context.Context, fault *Fault, path string) error {
	_, info := porcupine.CheckOperationsVerbose(s.model(s.budget(ctx)), inLanes(s.steps), 0)
	culprit := during(fault.op, nil)
	info.AddAnnotations([]porcupine.Annotation{{
		Tag: fault.Check, Start: culprit.Call, End: culprit.Return,
		Description: fault.op.String(), Details: fault.String(), BackgroundColor: "#f8c8c8",
	}})
	return porcupine.VisualizePath(s.model(&budget{ctx: context.WithoutCancel(ctx), bytes: math.MaxInt}), info, path)
}

// inLanes gives each step the first row of the picture that is free at its call.
func inLanes(steps []porcupine.Operation) []porcupine.Operation {
	steps = slices.Clone(steps)
	slices.SortStableFunc(steps, func(a, b porcupine.Operation) int { return cmp.Compare(a.Call, b.Call) })
	var busyUntil []int64
	for i, s := range steps {
		lane := slices.IndexFunc(busyUntil, func(until int64) bool { return until < s.Call })
		if lane < 0 {
			lane = len(busyUntil)
			busyUntil = append(busyUntil, 0)
		}
		steps[i].ClientId = lane
		busyUntil[lane] = s.Return
	}
	return steps
}
