package wire

import "github.com/tidemark-project/tidemark/impl/convergence/frontier"

// Prompt says that a caller waits for the receiver to confirm an operation. It only hurries a
// checkpoint and an Ask that would come anyway, so it is no step of the protocol (rule M9).
type Prompt struct{ Dot frontier.Dot }

func (Prompt) kind() kind { return kindPrompt }
