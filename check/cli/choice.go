package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tidemark-project/tidemark/check"
)

// choice is a flag that takes one of a few words.
type choice[S ~string] struct {
	value   *S
	allowed []string
}

// OneOf returns a flag that sets value to one of the allowed words.
func OneOf[S ~string](value *S, allowed ...S) pflag.Value {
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

// EngineFlag adds --engine to a command. It sets engine to "embedded" or "tlc".
func EngineFlag[E ~string](cmd *cobra.Command, engine *E) {
	*engine = E(check.Embedded)
	cmd.Flags().Var(OneOf(engine, E(check.Embedded), E(check.TLC)), "engine", "the checker; tlc needs Java")
}
