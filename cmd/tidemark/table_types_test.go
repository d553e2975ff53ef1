package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tidemark-project/tidemark/impl/db"
)

func TestEveryTableTypeHasItsCommands(t *testing.T) {
	for _, tableType := range db.TableTypes() {
		assert.Contains(t, cellCommands, tableType.String())
	}
}
