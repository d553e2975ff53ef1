package manual

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tidemark-project/tidemark/internal/guards"
)

func TestTheTableOfGuardsHasEachOnce(t *testing.T) {
	table := regexp.MustCompile(`(?s)## The guards\n.*?\n## `).FindString(read(t, root+"/docs/guards.md"))
	var listed []string
	for _, firstColumn := range regexp.MustCompile(`(?m)^\| [^|]*`).FindAllString(table, -1) {
		for _, name := range regexp.MustCompile("`(.+?)`").FindAllStringSubmatch(firstColumn, -1) {
			listed = append(listed, name[1])
		}
	}
	assert.ElementsMatch(t, guards.Names(), listed)
}
