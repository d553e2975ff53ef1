package source

import (
	"fmt"
	"os"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func repository(t *testing.T) *Tree {
	tree, err := Parse(os.DirFS("../.."))
	require.NoError(t, err)
	require.Contains(t, tree.paths, "impl/db/db.go")
	return tree
}

func oneFile(t *testing.T, name, text string) *Tree {
	tree, err := Parse(fstest.MapFS{name: {Data: []byte("package p\n" + text)}})
	require.NoError(t, err)
	return tree
}

func TestImportsRunOneWay(t *testing.T) {
	for _, finding := range repository(t).LayerFindings() {
		t.Error(finding)
	}
}

func TestAnImportThatRunsTheWrongWayIsFound(t *testing.T) {
	for from, forbidden := range map[string]string{
		"check/cli":                  "impl/trace internal/catalogue tla",
		"check/trace":                "check",
		"impl/platform/wal":          "impl/convergence/frontier impl/synchro/replica impl/platform/world check",
		"impl/convergence/cell":      "impl/convergence/replica",
		"impl/convergence/replica":   "impl/convergence/scheduler impl/synchro/replica",
		"impl/convergence/scheduler": "impl/convergence/datadir",
		"impl/convergence/datadir":   "impl/db",
		"impl/db":                    "impl/server impl/convergence/sim impl/platform/world internal/proxy check tla",
		"impl/client":                "impl/db",
		"impl/synchro/replica":       "impl/synchro/scheduler impl/convergence/hlc",
		"impl/synchro/scheduler":     "impl/synchro/datadir",
		"impl/synchro/datadir":       "impl/synchro/host",
		"impl/synchro/host":          "impl/synchro/sim impl/db check",
		"linearizability":            "impl/db internal/testcluster",
		"internal/verify":            "cmd/tidemark bench/joinpause",
		"examples/fencing":           "internal/catalogue",
	} {
		for imported := range strings.FieldsSeq(forbidden) {
			text := fmt.Sprintf("import %q", module+imported)
			findings := oneFile(t, from+"/x.go", text).LayerFindings()
			require.Len(t, findings, 1, "%s imports %s", from, imported)
			assert.Contains(t, findings[0], "may not import "+imported)
			assert.Empty(t, oneFile(t, from+"/x_test.go", text).LayerFindings())
		}
	}
	assert.Equal(t, []string{"impl/new/x.go:1:1: impl/new is in no layer"}, oneFile(t, "impl/new/x.go", "var x int").LayerFindings())
}

func TestOtherCodeThatSwitchesGuardsOffIsFound(t *testing.T) {
	tree := repository(t)
	for _, s := range switchesOff {
		offender := "impl/convergence/scheduler"
		if strings.HasPrefix(s.folder, "impl/synchro") {
			offender = "impl/synchro/host"
		}
		text := fmt.Sprintf("import alias %q\nvar _ = alias.%s", module+s.folder, s.function)
		assert.Equal(t, []string{offender + "/x.go:3:9: " + offender + " may not switch guards off"}, oneFile(t, offender+"/x.go", text).LayerFindings())
		assert.Empty(t, oneFile(t, s.callers[0]+"/x.go", text).LayerFindings())

		// After a rename the rule would watch nothing, so require that it sees the real use.
		var uses []string
		for name, file := range tree.files {
			for _, spec := range file.Imports {
				if path.Dir(name) == s.callers[0] && spec.Path.Value == `"`+module+s.folder+`"` {
					uses = append(uses, tree.switchFindings(file, offender, spec, s.folder)...)
				}
			}
		}
		assert.NotEmpty(t, uses, "%s does not use %s", s.callers[0], s.function)
	}
}

func TestNoStatementHidesAnEffectOrAPrecedence(t *testing.T) {
	for _, finding := range repository(t).StyleFindings() {
		t.Error(finding)
	}
}

func TestEachRuleOfStyleFires(t *testing.T) {
	const hidden, mixed = "put this statement on a line of its own", "bracket && inside ||"
	for statement, want := range map[string]string{
		"if x = 1; a {}":                  hidden,
		"if x, y = y, x; a {}":            hidden,
		"if a {} else if x += 1; b {}":    hidden,
		"if x++; a {}":                    hidden,
		"if f(); a {}":                    hidden,
		"switch x = 1; {}":                hidden,
		"switch x = 1; y.(type) {}":       hidden,
		"_ = a && b || c":                 mixed,
		"_ = a || b && c":                 mixed,
		"if err := f(); err != nil {}":    "",
		"switch x := f(); x {}":           "",
		"_ = (a && b) || (c && (d || e))": "",
		"for x = 0; a && b && c; x++ {}":  "",
	} {
		findings := oneFile(t, "x.go", "func _() { "+statement+" }").StyleFindings()
		if want == "" {
			assert.Empty(t, findings, statement)
		} else if assert.Len(t, findings, 1, statement) {
			assert.Contains(t, findings[0], want)
		}
	}
}
