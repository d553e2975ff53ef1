package db_test

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/db"
)

const module = "github.com/tidemark-project/tidemark/"

// exportedBy returns a package as the compiler shows it to its importers.
func exportedBy(path string) *types.Package {
	open := func(path string) (io.ReadCloser, error) {
		return os.Open(strings.TrimSpace(string(must(exec.Command("go", "list", "-export", "-f", "{{.Export}}", path).Output()))))
	}
	return must(importer.ForCompiler(token.NewFileSet(), "gc", open).Import(path))
}

// foreignTypes lists the exported names, fields and methods of a package whose
// types mention another package of this module.
func foreignTypes(pkg *types.Package) (found []string) {
	inspect := func(name string, t types.Type) {
		types.TypeString(t, func(other *types.Package) string {
			if other != pkg && strings.HasPrefix(other.Path(), module) {
				found = append(found, name+" shows "+other.Name())
			}
			return other.Name()
		})
	}
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		inspect(name, types.Unalias(object.Type()))
		if _, isType := object.(*types.TypeName); !isType {
			continue
		}
		for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
			if method.Obj().Exported() {
				inspect(name+"."+method.Obj().Name(), method.Type())
			}
		}
		structure, isStruct := object.Type().Underlying().(*types.Struct)
		if !isStruct {
			inspect(name, object.Type().Underlying())
			continue
		}
		for field := range structure.Fields() {
			if field.Exported() {
				inspect(name+"."+field.Name(), field.Type())
			}
		}
	}
	return found
}

func TestAPIShowsNoLowerLayer(t *testing.T) {
	assert.Empty(t, foreignTypes(exportedBy(module+"impl/db")))
	// A control: the scheduler's API does expose lower layers, so the check must find them there.
	assert.Subset(t, foreignTypes(exportedBy(module+"impl/convergence/scheduler")),
		[]string{"Receipt.Dot shows frontier", "Scheduler.Shard shows replica"})
}

func TestServerKnowsTheProtocolOnlyThroughThisPackage(t *testing.T) {
	imports := string(must(exec.Command("go", "list", "-f", `{{join .Imports " "}}`, module+"impl/server/...").Output()))
	require.Contains(t, imports, module+"impl/db")
	assert.NotContains(t, imports, module+"impl/convergence")
}

// fieldNames includes the fields of an embedded struct, in place of its own name.
func fieldNames[T any]() (names []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if !field.Anonymous {
			names = append(names, field.Name)
		}
	}
	return names
}

func TestStatusHasEveryFieldThatTheSchedulerReports(t *testing.T) {
	assert.Subset(t, fieldNames[db.Status](), fieldNames[scheduler.Status]())
	assert.ElementsMatch(t, fieldNames[db.ShardStatus](), fieldNames[scheduler.ShardStatus]())
	assert.ElementsMatch(t, fieldNames[db.PeerStatus](), fieldNames[replica.PeerStatus]())
	assert.ElementsMatch(t, fieldNames[db.Hole](), fieldNames[replica.Hole]())
	assert.ElementsMatch(t, fieldNames[db.Watermark](), fieldNames[oplog.Key]())
}

func TestReceiptCanBeLookedUpInTheStatus(t *testing.T) {
	d := must(db.OpenInMemory(db.Options{Name: "a"}))
	defer func() { assert.NoError(t, d.Close()) }()
	receipt := must(must(d.Set("s")).Add(t.Context(), "k", "x"))
	shard := d.Status().Shards[receipt.Shard.Index]
	assert.Equal(t, receipt.Shard, shard.ID)
	assert.Equal(t, db.Frontier{{Origin: shard.Origin, Seq: 1}}, shard.Frontier)
	assert.True(t, shard.Frontier.Covers(receipt.Dot))

	next := db.Dot{Origin: shard.Origin, Seq: 2}
	raised := shard.Frontier.Raise(next)
	assert.False(t, shard.Frontier.CoversAll(raised))
	assert.EqualValues(t, 2, raised.Bound(shard.Origin))
	assert.Equal(t, []db.TableInfo{{Name: "s", Type: db.SetType}}, d.Tables())
}
