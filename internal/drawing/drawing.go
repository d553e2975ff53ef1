// Package drawing tells the toolkit's viewer how to draw Tidemark's two protocols.
package drawing

import "github.com/tidemark-project/tidemark/check/view"

// Protocols describes Convergence and Synchro.
func Protocols() []view.Protocol { return []view.Protocol{convergence, synchro} }
