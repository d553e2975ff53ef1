package eval

import (
	"math"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

func naturals() []builtin {
	return []builtin{
		unlistable("Nat", 0),
		binary("+", func(m *Machine, a, b operand) value.Value { return checked(a.expr, a.integer(m)+b.integer(m)) }),
		binary("-", func(m *Machine, a, b operand) value.Value { return checked(a.expr, a.integer(m)-b.integer(m)) }),
		binary("*", func(m *Machine, a, b operand) value.Value { return checked(a.expr, a.integer(m)*b.integer(m)) }),
		binary("..", func(m *Machine, a, b operand) value.Value { return interval(a.expr.Pos, a.integer(m), b.integer(m)) }),
		binary(`\div`, quotient),
		binary("%", remainder),
		binary("^", power),
		comparison("<", false, 0),
		comparison("<=", false, 1),
		comparison(">", true, 0),
		comparison(">=", true, 1),
	}
}

// comparison compiles a < b + slack, perhaps with its sides swapped.
func comparison(name string, swap bool, slack int) builtin {
	return predicate(name, 2, func(c *compiler, e *syntax.Expr, en env) test {
		a, b := c.operand(e.Args[0], en), c.operand(e.Args[1], en)
		if swap {
			a, b = b, a
		}
		return func(m *Machine) bool { return a.integer(m) < b.integer(m)+slack }
	})
}

func checked(e *syntax.Expr, n int) value.Value {
	if n != int(int32(n)) { //nolint:gosec // the conversion is the test for overflow
		return checkedAt(e.Pos, int64(n))
	}
	return value.Int(n)
}

func checkedAt(pos syntax.Pos, n int64) value.Value {
	v, err := value.CheckedInt(n)
	if err != nil {
		syntax.Fail(pos, "%v", err)
	}
	return v
}

// quotient rounds down, where Go rounds towards zero.
func quotient(m *Machine, a, b operand) value.Value {
	x, y := a.integer(m), b.integer(m)
	if y == 0 {
		syntax.Fail(b.expr.Pos, "division by zero")
	}
	q := x / y
	if x%y != 0 && (x < 0) != (y < 0) {
		q--
	}
	return checked(a.expr, q)
}

func remainder(m *Machine, a, b operand) value.Value {
	x, y := a.integer(m), b.integer(m)
	if y <= 0 {
		mismatch(b.expr, value.Int(y), "a positive modulus")
	}
	return value.Int((x%y + y) % y)
}

func power(m *Machine, a, b operand) value.Value {
	x, y := a.integer(m), b.integer(m)
	if y < 0 || (x == 0 && y == 0) {
		syntax.Fail(a.expr.Pos, "%d^%d is undefined", x, y)
	}
	result := math.Round(math.Pow(float64(x), float64(y))) // exact for all that fit
	if result < math.MinInt32 || result > math.MaxInt32 {
		syntax.Fail(a.expr.Pos, "overflow: %d^%d does not fit a 32-bit integer", x, y)
	}
	return value.Int(int(result))
}
