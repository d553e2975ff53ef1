package sim

import "github.com/tidemark-project/tidemark/impl/convergence/internal/guard"

// Without returns the guards for a replica that a model drives step by step,
// with the named ones off.
func Without(off ...string) (guard.Set, error) { return guard.Without(off...) }
