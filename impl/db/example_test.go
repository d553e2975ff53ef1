package db_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tidemark-project/tidemark/impl/db"
)

// Two members replicate a set. db.Open takes a directory instead of memory.
func Example() {
	ctx, key := context.Background(), db.NewKey()

	a := must(db.OpenInMemory(db.Options{Name: "a", Key: key}))
	b := must(db.OpenInMemory(db.Options{Name: "b", Key: key, Members: map[string]string{"a": a.Addr()}}))
	groupsAtA, groupsAtB := must(a.Set("groups")), must(b.Set("groups"))

	write := must(groupsAtB.Add(ctx, "admins", "ada", "grace"))
	if err := b.WaitReplicated(ctx, write); err != nil {
		log.Fatal(err)
	}
	fmt.Println(must(groupsAtA.Get(ctx, "admins")))

	fmt.Println(a.Close(), b.Close())
	// Output:
	// [ada grace]
	// <nil> <nil>
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
