// Package synchro checks that Synchro's store is linearizable: it records
// what clients of real processes see through joins, kill -9 and failovers, and
// gives that to porcupine.
package synchro

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// Op is a put or a get, as its client saw it. Each put of a key has a value of
// its own, and a get of a missing key has the empty one. Calls that were
// refused, and gets that failed, are left out: they had no effect.
type Op struct {
	Client       int
	Put          bool
	Key, Value   string
	Call, Return time.Duration
	Unknown      bool // a put that may take effect at any time after its call, or never
}

// Model is a register for each key.
var Model = porcupine.Model{
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		byKey := map[string][]porcupine.Operation{}
		for _, op := range history {
			key := op.Input.(Op).Key
			byKey[key] = append(byKey[key], op)
		}
		return slices.Collect(maps.Values(byKey))
	},
	Init: func() any { return "" },
	Step: func(state, input, _ any) (bool, any) {
		op := input.(Op)
		return op.Put || op.Value == state, op.Value
	},
	DescribeOperation: func(input, _ any) string {
		op := input.(Op)
		if op.Put {
			return fmt.Sprintf("put(%s, %s)", op.Key, op.Value)
		}
		return fmt.Sprintf("get(%s) = %s", op.Key, op.Value)
	},
}

// Check searches for a linearization. Only porcupine.Ok is a pass.
func Check(history []Op, timeout time.Duration) (porcupine.CheckResult, porcupine.LinearizationInfo) {
	read := map[[2]string]bool{}
	for _, op := range history {
		if !op.Put {
			read[[2]string{op.Key, op.Value}] = true
		}
	}
	var operations []porcupine.Operation
	for _, op := range history {
		end := int64(op.Return)
		if op.Unknown {
			// Such a put, if nobody read its value, can always be linearized last, so it is left out.
			if !read[[2]string{op.Key, op.Value}] {
				continue
			}
			end = math.MaxInt64
		}
		operations = append(operations, porcupine.Operation{ClientId: op.Client, Input: op, Call: int64(op.Call), Return: end})
	}
	return porcupine.CheckOperationsVerbose(Model, operations, timeout)
}
