package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// cellCommands has what add, remove and get do with each type of table, by the name that a node gives the type.
var cellCommands = map[string]typeCommands{
	db.SetType.String():      {add: addToSet, remove: removeFromSet, get: getSet},
	db.RegisterType.String(): {add: putRegister, remove: deleteRegister, get: getRegister},
	db.CounterType.String():  {add: addToCounter, remove: removeCounter, get: getCounter},
}

type typeCommands struct {
	add, remove func(context.Context, cellArgs) error
	get         func(context.Context, *app, cellArgs) error
}

func addToSet(ctx context.Context, c cellArgs) error {
	return c.node.Edit(ctx, c.table, c.key, api.Edit{Add: c.rest})
}

func removeFromSet(ctx context.Context, c cellArgs) error {
	if len(c.rest) == 0 {
		return fmt.Errorf("%s is a set: name the elements to remove", c.table)
	}
	return c.node.Edit(ctx, c.table, c.key, api.Edit{Remove: c.rest})
}

func getSet(ctx context.Context, a *app, c cellArgs) error {
	set, err := c.node.Set(ctx, c.table, c.key)
	return a.printCell(set, set.Elements, set.Encoding, err)
}

// soleValue returns the argument of a command that takes only one after the key.
func (c cellArgs) soleValue() (string, error) {
	if len(c.rest) > 1 {
		return "", fmt.Errorf("%s is a %s, which takes one value", c.table, c.kind)
	}
	return c.rest[0], nil
}

func putRegister(ctx context.Context, c cellArgs) error {
	value, err := c.soleValue()
	if err != nil {
		return err
	}
	return c.node.Put(ctx, c.table, c.key, []byte(value))
}

func deleteRegister(ctx context.Context, c cellArgs) error {
	if len(c.rest) > 0 {
		return fmt.Errorf("%s is a register, which has no elements: give only its key", c.table)
	}
	return c.node.Delete(ctx, c.table, c.key)
}

func getRegister(ctx context.Context, a *app, c cellArgs) error {
	register, err := c.node.Register(ctx, c.table, c.key)
	values := slices.Clone(register.Siblings)
	slices.Reverse(values)
	return a.printCell(register, values, register.Encoding, err)
}

func addToCounter(ctx context.Context, c cellArgs) error {
	value, err := c.soleValue()
	if err != nil {
		return err
	}
	delta, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return fmt.Errorf("%s is a counter, and %q is no 64-bit integer", c.table, value)
	}
	return c.node.Increment(ctx, c.table, c.key, delta)
}

func removeCounter(_ context.Context, c cellArgs) error {
	return fmt.Errorf("%s is a counter, which cannot be removed: add a negative number", c.table)
}

func getCounter(ctx context.Context, a *app, c cellArgs) error {
	counter, err := c.node.Counter(ctx, c.table, c.key)
	return a.printCell(counter, []string{fmt.Sprint(counter.Value)}, "", err)
}
