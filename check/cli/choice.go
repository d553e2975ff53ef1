package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/internal/model"
)

// choice is a flag that takes one of a few words.
type choice[S ~string] struct {
	value   *S
	allowed []string
}

func oneOf[S ~string](value *S, allowed ...S) choice[S] {
	c := choice[S]{value: value}
	for _, word := range allowed {
		c.allowed = append(c.allowed, string(word))
	}
	return c
}

func (c choice[S]) String() string { return string(*c.value) }

func (c choice[S]) Type() string { return strings.Join(c.allowed, "|") }

func (c choice[S]) Set(word string) error {
	if !slices.Contains(c.allowed, word) {
		return fmt.Errorf("it must be %s", strings.Join(c.allowed, " or "))
	}
	*c.value = S(word)
	return nil
}

func engineFlag(cmd *cobra.Command, engine *model.Engine) {
	*engine = model.Embedded
	cmd.Flags().Var(oneOf(engine, model.Embedded, model.TLC), "engine", "the checker; tlc needs Java")
}
