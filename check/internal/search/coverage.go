package search

// ActionCount says how often an action fired. A search counts the action's steps
// that it generates, and a simulation those that it takes.
type ActionCount struct {
	Name  string `json:"name"`
	Count int64  `json:"count"`
}

// NeverFired names the actions whose count is zero.
func (r *Result) NeverFired() (names []string) {
	for _, action := range r.Actions {
		if action.Count == 0 {
			names = append(names, action.Name)
		}
	}
	return names
}

// coverage counts steps by action.
type coverage struct {
	counts []ActionCount
	index  map[string]int // into counts
}

func newCoverage(actions []string) *coverage {
	c := &coverage{index: map[string]int{}}
	for _, action := range actions {
		c.entry(action)
	}
	return c
}

func (c *coverage) entry(action string) *ActionCount {
	i, known := c.index[action]
	if !known {
		i = len(c.counts)
		c.index[action] = i
		c.counts = append(c.counts, ActionCount{Name: action})
	}
	return &c.counts[i]
}

func (c *coverage) add(actions ...string) {
	for _, action := range actions {
		c.entry(action).Count++
	}
}

// of returns an action's count. A nil coverage has counted nothing.
func (c *coverage) of(action string) int64 {
	if c == nil {
		return 0
	}
	if i, known := c.index[action]; known {
		return c.counts[i].Count
	}
	return 0
}
