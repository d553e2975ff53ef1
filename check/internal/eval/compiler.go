package eval

import (
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Limits on a specification once its definitions are substituted.
const (
	maxNesting = 5_000
	maxWork    = 3_000_000
)

type (
	code func(*Machine) value.Value
	test func(*Machine) bool
)

// level says which states an expression reads.
type level uint8

const (
	constantLevel level = iota
	stateLevel
	stepLevel
	levels
)

// binder is a bound variable. An inner variable has a higher slot than those around it.
type binder struct {
	slot  int
	frame *frame
	alone []*binder // just this one, for reads
}

// reads is all that the value of an expression depends on. Its slices are shared, and never changed in place.
type reads struct {
	level   level
	binders []*binder // ascending
	inputs  []input
	loops   bool // it has a loop, so its cost grows with the values that it reads
	builds  bool // it makes a set
	opaque  bool // it changes which states are current and next, so inputs do not say what it reads
	effects effects
}

// effects are the ways in which a value depends on more than states and bound variables.
type effects uint8

const (
	drawsRandom    effects = 1 << iota
	readsSearch            // through TLCGet or TLCSet
	needsOneWorker         // its value depends on what was evaluated before
)

// lifetime returns the level at which a cached value expires: it is valid until that level's clock advances.
func (r *reads) lifetime() level {
	switch {
	case r.effects&readsSearch != 0:
		return stepLevel
	case r.effects != 0:
		return max(r.level, stateLevel)
	}
	return r.level
}

func (r *reads) add(other reads) {
	r.level, r.loops, r.builds = max(r.level, other.level), r.loops || other.loops, r.builds || other.builds
	r.opaque = r.opaque || other.opaque
	r.effects |= other.effects
	if len(r.inputs) == 0 {
		r.inputs = other.inputs
	} else {
		for _, in := range other.inputs {
			r.inputs = addInput(r.inputs, in)
		}
	}
	if len(r.binders) == 0 {
		r.binders = other.binders
		return
	}
	for _, b := range other.binders {
		if i, found := r.findBinder(b.slot); !found {
			r.binders = slices.Concat(r.binders[:i], []*binder{b}, r.binders[i:])
		}
	}
}

func (r *reads) findBinder(slot int) (place int, found bool) {
	return slices.BinarySearchFunc(r.binders, slot, func(b *binder, slot int) int { return b.slot - slot })
}

// outside returns what is read from beyond the scope of the bound variables from slot first on.
func (r *reads) outside(first int) reads {
	free := *r
	if inner, _ := r.findBinder(first); inner < len(r.binders) {
		free.binders, free.inputs = r.binders[:inner], widen(r.inputs, first)
	}
	if free.constant() {
		free.loops, free.builds = false, false
	}
	return free
}

func (r *reads) constant() bool { return r.lifetime() == constantLevel && len(r.binders) == 0 }

// innermost returns the innermost bound variable that is read. It is bound anew after
// any outer one is, so its stamp alone tells whether a cached value is still valid.
// If none is read, the result has slot 0, whose stamp never changes.
func (r *reads) innermost() *binder {
	if len(r.binders) == 0 {
		return &binder{}
	}
	return r.binders[len(r.binders)-1]
}

type compiled struct {
	run code
	reads
}

// placed is an expression with its environment.
type placed struct {
	expr *syntax.Expr
	env  env
}

type compiler struct {
	model    *Model
	dirs     []Dir // the root module's, then the library path
	rootText []byte

	sources   map[string]*source
	standards map[string]*scope
	core      *scope // the operators of the language itself
	root      env
	declared  []*symbol // the root's constants
	assumed   []placed
	overrides overrides

	slots       int
	reads       reads // of the expression being compiled, so far
	depth, work int
	drawn       syntax.Pos // the first random operator that was compiled, if any
	assignments int        // to primed variables, compiled so far
}

func newCompiler(m *Model, dirs []Dir) *compiler {
	return &compiler{
		model: m, dirs: dirs, slots: 1,
		sources: map[string]*source{}, standards: map[string]*scope{}, core: builtinScope(""),
		overrides: newOverrides(),
	}
}

func (c *compiler) warn(pos syntax.Pos, text string) {
	c.model.Warnings = append(c.model.Warnings, pos.String()+": "+text)
}

// spend counts one step of compilation against the limit.
func (c *compiler) spend(pos syntax.Pos) {
	c.work++
	if c.work > maxWork {
		syntax.Refuse(pos, "a specification that grows this large when its definitions are substituted")
	}
}

// enter counts one level of nesting against the limits. Call leave when done with e.
func (c *compiler) enter(e *syntax.Expr) (leave func()) {
	c.spend(e.Pos)
	c.depth++
	if c.depth > maxNesting {
		syntax.Refuse(e.Pos, "expressions and definitions nested this deep")
	}
	return func() { c.depth-- }
}

// newSlot reserves a slot, which a recursive call of f must save.
func (c *compiler) newSlot(f *frame) int {
	if f != nil {
		f.slots = append(f.slots, c.slots)
	}
	c.slots++
	return c.slots - 1
}

func (c *compiler) newBinder(en env) *symbol {
	b := &binder{slot: c.newSlot(en.frame), frame: en.frame}
	b.alone = []*binder{b}
	return &symbol{kind: boundSymbol, binder: b}
}

// measure runs compile, and returns the free variables and the state that its code depends on.
func (c *compiler) measure(compile func()) reads {
	outer, first := c.reads, c.slots
	c.reads = reads{}
	compile()
	r := c.reads.outside(first)
	c.reads = outer
	c.reads.add(r)
	return r
}

// cached makes run keep its value until something it reads changes. This
// one mechanism gives lazy arguments and LETs, constant folding, and the
// hoisting of what a loop does not change.
func (c *compiler) cached(run code, r reads) code {
	key := r.innermost()
	own, bound, level := c.newSlot(key.frame), key.slot, r.lifetime()
	return func(m *Machine) value.Value {
		s, stamp := &m.slots[own], m.slots[bound].stamp
		if s.stamp != stamp || s.clock != m.clock[level] {
			s.value = run(m)
			s.stamp, s.clock = stamp, m.clock[level]
		}
		return s.value
	}
}

// cachedTest is cached for a test.
func (c *compiler) cachedTest(t test, r reads) test {
	key := r.innermost()
	own, bound, level := c.newSlot(key.frame), key.slot, r.lifetime()
	return func(m *Machine) bool {
		s, stamp := &m.slots[own], m.slots[bound].stamp
		if s.stamp != stamp || s.clock != m.clock[level] {
			s.value = value.Bool(t(m))
			s.stamp, s.clock = stamp, m.clock[level]
		}
		return s.value.Bool()
	}
}

// worthCaching reports whether e is likely to be asked for the same value again.
func worthCaching(e *syntax.Expr, r reads, en env) bool {
	switch {
	case isAtom(e), e.Kind == syntax.Let, e.Is("'"), r.effects != 0:
		return false
	case r.constant():
		return true
	}
	return en.loop != nil && r.innermost().slot < en.loop.slot
}

// shared compiles a definition without parameters, or an argument, once, and caches
// its value. Caching changes the result of code with effects, so there it follows
// TLC: an argument, or a LET in an expression, is evaluated once each time it is
// reached; a random constant once in all; and any other definition at every use.
func (c *compiler) shared(s *symbol, how mode) code {
	if done := s.shared[how]; done != nil {
		c.reads.add(done.reads)
		return done.run
	}
	en, done := s.env, &compiled{}
	en.mode = how
	outer := c.reads
	c.reads = reads{}
	done.reads = c.measure(func() { done.run = c.definitionValue(s, en) })
	c.reads = outer
	inModule := s.decl != nil && s.env.scope.parent == c.core
	switch {
	case done.effects == 0:
	case s.decl == nil || (!inModule && !s.env.scope.ofAction):
		if en.loop != nil {
			done.add(reads{binders: []*binder{en.loop}})
		}
	case inModule && done.effects == drawsRandom && done.level == constantLevel && len(done.binders) == 0:
		done.run, done.effects = drawnOnce(s.decl.Name.Text, done.run), 0
	default:
		c.reads.add(done.reads)
		return done.run
	}
	if !isAtom(s.body) || done.effects != 0 {
		done.run = c.cached(done.run, done.reads)
	}
	if s.shared == nil {
		s.shared = map[mode]*compiled{}
	}
	s.shared[how] = done
	c.reads.add(done.reads)
	return done.run
}

// definitionValue compiles the body of s, whose parameters en has replaced.
func (c *compiler) definitionValue(s *symbol, en env) code {
	if s.decl == nil || s.env.scope.parent != c.core { // an argument or a LET is part of some definition
		return c.uncachedValue(s.body, en)
	}
	return c.memoizedValue(func() code { return c.uncachedValue(s.body, en) })
}

func isAtom(e *syntax.Expr) bool {
	return e.Kind == syntax.Literal || (e.Kind == syntax.Apply && e.Args == nil)
}

// refused is code for what cannot be evaluated. It fails only if it is run,
// since specifications often hold such text in branches that a model never takes.
func refused(pos syntax.Pos, what string) code {
	return func(*Machine) value.Value {
		syntax.Refuse(pos, what)
		return value.Value{}
	}
}

func mismatch(e *syntax.Expr, v value.Value, want string) {
	syntax.Fail(e.Pos, "expected %s, but this is %s", want, v.Brief())
}
