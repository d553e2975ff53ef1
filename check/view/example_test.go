package view_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/check/view"
)

func ExampleFailure() {
	constants := map[string]any{"Capacity": 3, "Producers": check.Set[string]{"a"}}
	model, err := check.Load(os.DirFS("../testdata"), "Queue.tla", check.Config{Constants: constants})
	if err != nil {
		log.Fatal(err)
	}
	_, err = model.Check(context.Background(), check.Options{})

	queue := view.Protocol{
		Module: "Queue",
		Narrate: func(steps []view.Step, n int, _ bool) string {
			return steps[n].Label + " changes " + steps[n].Changes[0].Row
		},
	}
	drawing, err := view.Failure(check.AsFailure(err), queue)
	if err != nil {
		log.Fatal(err)
	}
	diagram, err := drawing.Mermaid()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(diagram)
	// Output:
	// sequenceDiagram
	//     participant model
	//     Note over model: Put(a) changes items<br/>Put(a) changes items<br/>Put(a) changes items
	//     Note over model: Short is violated
}
