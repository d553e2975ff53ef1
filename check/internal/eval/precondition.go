package eval

// In most states most moves are disabled, and they stay so from one step to the
// next. So before a move tries the members of an \E, it tests a precondition: the
// guards that come before any variable gets its value. Those read little of the
// state, which makes their result a good one to memoize.

// condition is a test with all that it reads. A nil condition always holds.
type condition struct {
	holds test
	reads
}

func (r *reads) ofCurrentState() bool { return r.level < stepLevel && r.memoizable() }

// precondition returns a condition without which p, as the move takes it, has no successor.
// It evaluates only what a search for all of p's successors would.
func (p *plan) precondition(taken *move) *condition {
	switch p.kind {
	case callPlan:
		return p.parts[0].precondition(taken)
	case allPlan:
		return p.leadingGuards(taken)
	case somePlan:
		return p.witnessed(taken)
	case anyPlan, branchPlan:
		return p.eitherPart(taken)
	}
	return p.guard
}

func (p *plan) leadingGuards(taken *move) *condition {
	var guards []*condition
	for _, part := range p.parts {
		if pre := part.precondition(taken); pre != nil {
			guards = append(guards, pre)
		}
		if part.guard == nil {
			break
		}
	}
	if guards == nil {
		return nil
	}
	tests, r := gathered(guards)
	return &condition{junction(tests, false), r}
}

func (p *plan) eitherPart(taken *move) *condition {
	if p.kind == branchPlan && !p.choice.ofCurrentState() {
		return nil
	}
	var open []*condition
	byPart := make([]test, len(p.parts)) // nil for the parts of other moves
	for i, part := range p.parts {
		if !taken.takes(p, i) {
			continue
		}
		pre := part.precondition(taken)
		if pre == nil && p.kind == anyPlan {
			return nil
		}
		if pre == nil {
			pre = &condition{holds: always}
		}
		open, byPart[i] = append(open, pre), pre.holds
	}
	tests, r := gathered(open)
	if p.kind == anyPlan {
		return &condition{junction(tests, true), r}
	}
	r.add(p.choice)
	return &condition{picked(p.pick, byPart), r}
}

// witnessed is the precondition of an \E: that some member meets its body's.
func (p *plan) witnessed(taken *move) *condition {
	body := p.parts[0].precondition(taken)
	if body == nil || !p.choice.ofCurrentState() {
		return nil
	}
	r := body.outside(p.site)
	r.add(p.choice)
	exists := p.loop.until(true, body.holds)
	return &condition{memoize(exists, r, p.site, uint64(taken.number+1)<<32), r}
}

func gathered(conditions []*condition) (tests []test, r reads) {
	for _, each := range conditions {
		tests = append(tests, each.holds)
		r.add(each.reads)
	}
	return tests, r
}

func always(*Machine) bool { return true }
