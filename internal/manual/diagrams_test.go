package manual

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/check/view"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/internal/drawing"
	"github.com/tidemark-project/tidemark/tla"
)

// regenerate checks, or with -update rewrites, each part of a page that lies
// between <!-- KIND: ARGUMENT --> and <!-- end -->.
func regenerate(t *testing.T, kind string, generate func(argument, old string) string) {
	part := regexp.MustCompile(`(?s)<!-- ` + kind + `: ([^\n]*?) -->\n(.*?)<!-- end -->`)
	parts := 0
	for _, p := range pages(t) {
		fresh := part.ReplaceAllStringFunc(p.text, func(old string) string {
			parts++
			match := part.FindStringSubmatch(old)
			return fmt.Sprintf("<!-- %s: %s -->\n%s\n<!-- end -->", kind, match[1], strings.TrimSpace(generate(match[1], match[2])))
		})
		if *update && fresh != p.text {
			require.NoError(t, os.WriteFile(p.path, []byte(fresh), 0o644))
		} else {
			require.Equal(t, fresh, p.text, `%s is out of date: run "make docs"`, p.name())
		}
	}
	require.Positive(t, parts)
}

func TestDiagramsAreTheRealCounterexamples(t *testing.T) {
	regenerate(t, "counterexample", func(name, _ string) string {
		m, err := catalogue.Load(tla.Files, name)
		require.NoError(t, err)
		_, err = m.Check(t.Context(), check.Options{})
		var failure *check.Failure
		require.ErrorAs(t, err, &failure)
		run, err := view.Failure(failure, drawing.Protocols()...)
		require.NoError(t, err)
		diagram, err := run.Mermaid()
		require.NoError(t, err)
		return fmt.Sprintf("The shortest counterexample of `tidemark check %s`:\n\n```mermaid\n%s\n```", name, strings.TrimSpace(diagram))
	})
}
