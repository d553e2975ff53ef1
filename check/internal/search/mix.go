package search

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/tidemark-project/tidemark/check/internal/value"
)

// mix makes the choices of a walk. It is an eval.Dice.
//
// With equal weights all walks look alike: what adds and what removes cancel out,
// and a queue never fills. So each walk favours some moves and shuns others, which
// is known as swarm testing. It also neglects some members of the sets that moves
// choose from, so that a process is slow or a message comes late. Some walks draw
// all that anew now and then, so that what was held back is released.
type mix struct {
	random rand.PCG

	weights  []uint64 // by move; one of weight 0 is shunned
	total    uint64
	neglect  uint64 // a member is neglected if its salted hash is below this
	salt     uint64
	perMove  uint64 // 1 if each move neglects other members, and else 0
	lifetime int    // the mean number of steps until the next draw, or 0 if there is none

	// Within one step:
	untried    []uint64 // weights, with 0 for the moves that were tried
	remaining  uint64   // their sum
	lastResort bool     // nothing that the mix allows was enabled, so now all is allowed
	moveSalt   uint64
}

// What a walk draws its mix from.
var (
	weightSpreads   = []float64{0, 3, 6} // weights lie between 1 and 2^spread
	shunnedShares   = []float64{0, 0.1, 0.25, 0.5}
	neglectedShares = []float64{0, 0, 0.1, 0.3}
	lifetimes       = []int{0, 0, 30, 100}
)

// A neglected member is tried once in this many times.
const neglectedOdds = 32

func newMix(moves int) *mix {
	return &mix{weights: make([]uint64, moves), untried: make([]uint64, moves)}
}

func oneOf[T any](m *mix, choices []T) T { return choices[m.intN(len(choices))] }

// startWalk makes all later choices depend on the seed and the walk's number alone.
func (m *mix) startWalk(seed uint64, number int) {
	m.random.Seed(seed, uint64(number))
	m.lifetime = oneOf(m, lifetimes)
	m.draw()
}

func (m *mix) draw() {
	random := rand.New(&m.random)
	spread, shunned := oneOf(m, weightSpreads), oneOf(m, shunnedShares)
	m.total = 0
	for i := range m.weights {
		m.weights[i] = uint64(math.Exp2(4 + spread*random.Float64()))
		if random.Float64() < shunned {
			m.weights[i] = 0
		}
		m.total += m.weights[i]
	}
	m.neglect = uint64(oneOf(m, neglectedShares) * math.MaxUint64)
	m.salt, m.perMove = random.Uint64(), random.Uint64N(2)
}

func (m *mix) startStep() {
	if m.lifetime > 0 && m.intN(m.lifetime) == 0 {
		m.draw()
	}
	copy(m.untried, m.weights)
	m.remaining, m.lastResort = m.total, false
}

// Move draws among the moves that this step has not tried. So the first one that
// is enabled is drawn in proportion to its weight.
func (m *mix) Move() (move int, ok bool) {
	if m.remaining == 0 {
		if m.lastResort {
			return 0, false
		}
		for i := range m.untried {
			m.untried[i] = 1
		}
		m.remaining, m.lastResort = uint64(len(m.untried)), true
	}
	for point := m.below(m.remaining); point >= m.untried[move]; move++ {
		point -= m.untried[move]
	}
	m.remaining -= m.untried[move]
	m.untried[move] = 0
	m.moveSalt = m.salt + m.perMove*uint64(move)
	return move, true
}

func (m *mix) Pick(_ int, _ []value.Value, untried []int32) int { return m.intN(len(untried)) }

func (m *mix) Skips(member value.Value) bool {
	return m.neglect != 0 && !m.lastResort && member.HashAfter(m.moveSalt) < m.neglect && m.intN(neglectedOdds) != 0
}

func (m *mix) intN(n int) int { return int(m.below(uint64(n))) }

// below is rand.Rand.Uint64N without its correction of a bias of n in 2^64.
func (m *mix) below(n uint64) uint64 {
	high, _ := bits.Mul64(m.random.Uint64(), n)
	return high
}
