// Package tla embeds the specifications, their models and the manifest, so that
// the tools work outside a checkout.
package tla

import "embed"

// Files holds this directory's folders, one for each protocol.
//
//go:embed convergence synchro
var Files embed.FS
