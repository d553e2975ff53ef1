package check_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/tidemark-project/tidemark/check"
)

func loadQueue(constants map[string]any) *check.Model {
	model, err := check.Load(os.DirFS("testdata"), "Queue.tla", check.Config{Constants: constants})
	if err != nil {
		log.Fatal(err)
	}
	return model
}

// queue implements testdata/Queue.tla. Its exported fields are the variables.
type queue struct {
	Items []string
	Taken int

	lastInFirstOut bool // a bug
}

func (q *queue) Step(step check.Step) error {
	switch {
	case step.Action == "Put":
		q.Items = append(q.Items, step.Args[0].Text())
	case q.lastInFirstOut:
		q.Items, q.Taken = q.Items[:len(q.Items)-1], q.Taken+1
	default:
		q.Items, q.Taken = q.Items[1:], q.Taken+1
	}
	return nil
}

func (q *queue) State() any { return q }

func ExampleModel_Check() {
	result, err := loadQueue(nil).Check(context.Background(), check.Options{Coverage: true})
	fmt.Println(result.States, "states; never taken:", result.Actions.Never(), "error:", err)

	_, err = loadQueue(map[string]any{"Capacity": 3, "Producers": check.Set[string]{"a"}}).Check(context.Background(), check.Options{})
	fmt.Println(err)
	// Output:
	// 35 states; never taken: [] error: <nil>
	// Queue: Short is violated
	//   1. Initial state
	//        items = <<>>
	//        taken = 0
	//   2. Put(a)
	//        items[1] = a
	//   3. Put(a)
	//        items[2] = a
	//   4. Put(a)
	//        items[3] = a
}

func ExampleModel_Check_walks() {
	_, err := loadQueue(map[string]any{"Capacity": 1000}).Check(context.Background(), check.Options{Walks: 100, Seed: 1})
	failure := check.AsFailure(err)
	fmt.Println(failure.Cause, failure.Property, "after", len(failure.Steps), "steps")
	// Output: invariant Short after 3 steps
}

func ExampleModel_Drive() {
	start := func(check.Value) (check.Program, error) { return &queue{lastInFirstOut: true}, nil }
	_, err := loadQueue(nil).Drive(context.Background(), start, check.Options{})
	failure := check.AsFailure(err)
	fmt.Println(len(failure.Steps), "steps; shortest:", failure.Shortest)
	fmt.Println(failure.Action, "leaves a wrong", failure.Differences[0].Path)
	// Output:
	// 3 steps; shortest: true
	// Take leaves a wrong items[1]
}

func ExampleFailure_WriteHTML() {
	_, err := loadQueue(map[string]any{"Capacity": 3}).Check(context.Background(), check.Options{})
	var page strings.Builder // in a test, a file in t.ArtifactDir()
	if err := check.AsFailure(err).WriteHTML(&page); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(page.String(), "Short is violated"))
	// Output: true
}

func ExampleValueOf() {
	type node struct {
		Term  int
		Votes check.Set[string]
		Log   []bool `tla:"entries"`
	}
	v := check.ValueOf(map[int]node{7: {Term: 2, Votes: []string{"b", "a"}, Log: []bool{true}}})
	fmt.Println(v)
	fmt.Println(v.Get(7, "term").Int(), v.Get(7, "votes").Has("a"))

	var decoded map[int]node
	fmt.Println(v.Decode(&decoded), decoded)
	// Output:
	// (7 :> [entries |-> <<TRUE>>, term |-> 2, votes |-> {"a", "b"}])
	// 2 true
	// <nil> map[7:{2 [a b] [true]}]
}
