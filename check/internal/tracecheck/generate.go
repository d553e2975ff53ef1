package tracecheck

import (
	_ "embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/tlc"
	"github.com/tidemark-project/tidemark/check/internal/tracecheck/convert"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// TLC 1.7.4 cannot read JSON, so traces reach it as a module.
//
//go:embed follow.tla.tmpl
var moduleText string

var moduleTemplate = template.Must(template.New("module").Parse(moduleText))

const (
	whenDuePrefix = "tr_WhenDue_"
	// A module can name a model value only through a constant.
	modelValuePrefix = "tr_Model_"
	chunkSize        = 256 // steps in one tuple
)

type moduleData struct {
	Module, Init, Definitions, Traces, Lengths, WhenDue string
	Net                                                 string            // empty if there is no network
	Whole                                               []string          // the variables that are logged whole
	Partial                                             map[string]string // the others, with their sets of field paths
	Invariants                                          map[string]bool   // true if periodic
	Actions                                             []actionFormula
	ModelValues                                         []string
	Chunk                                               int
	Remarks                                             []string // the definitions to print at the end of each trace
}

// actionFormula is the steps of Next that go by a name.
type actionFormula struct{ Name, Formula string }

// generate makes the job for probes that share a specification and its constants.
func generate(probes []*probe) (tlc.Job, error) {
	first := probes[0]
	spec, literals := first.spec, &literals{names: map[uint64]string{}}
	routes := &routeWriter{literals: literals, copies: map[*syntax.Decl][]string{}}
	routes.partialFunctions(spec.model)
	config := first.config(literals)
	data := moduleData{
		Module: spec.modules[0].Name(), Init: routes.join(spec.relation.Initial, `/\`), WhenDue: whenDuePrefix, Chunk: chunkSize,
		Partial: map[string]string{}, Invariants: map[string]bool{},
	}
	traces, lengths := make([]string, len(probes)), make([]string, len(probes))
	taken := map[string]bool{}
	for i, p := range probes {
		traces[i], lengths[i] = p.literal(literals), strconv.Itoa(p.length)
		data.Remarks = sorted(append(data.Remarks, p.remarkDefinitions()...))
		for _, s := range p.steps[:p.length] {
			if s.action != nil {
				taken[s.Action] = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(taken)) {
		data.Actions = append(data.Actions, actionFormula{name, routes.join(spec.relation.Routes(name), `\/`)})
	}
	if len(data.Remarks) > 0 {
		config.Invariants = append(config.Invariants, syntax.Name{Text: "tr_PrintRemarks"})
	}
	if first.net != noNetwork {
		data.Net = spec.model.Variables[first.net]
	}
	for _, l := range first.logged {
		if l.fields == nil {
			data.Whole = append(data.Whole, l.name)
		} else {
			data.Partial[l.name] = literals.of(l.fieldSet())
		}
	}
	for _, name := range texts(spec.model.Config.Invariants) {
		data.Invariants[name] = slices.Contains(first.periodic, name)
	}
	for _, name := range slices.Sorted(maps.Keys(spec.modelValues)) {
		data.ModelValues = append(data.ModelValues, modelValuePrefix+name)
		config.Constants = append(config.Constants, syntax.Constant{Name: syntax.Name{Text: modelValuePrefix + name}, Value: value.Model(name)})
	}
	config.Constants = append(config.Constants, routes.overrides...)
	data.Definitions, data.Traces, data.Lengths = literals.text.String(), tuple(traces), tuple(lengths)
	var module strings.Builder
	_ = moduleTemplate.Execute(&module, data) // the template is fixed, and a Builder never fails
	return tlc.Job{
		Modules: append([]tlc.Source{{Path: "TidemarkTraces.tla", Text: module.String()}}, routes.insertCopies(spec.modules)...),
		Config:  tlc.Source{Path: config.File, Text: config.String()},
	}, routes.err
}

// fieldSet writes each field path as a tuple of sets: {key}, or {} for every key.
func (l *loggedVariable) fieldSet() value.Value {
	var paths []value.Value
	for _, path := range l.fields {
		keys := make([]value.Value, len(path))
		for i, key := range path {
			keys[i] = value.Set()
			if !key.IsZero() {
				keys[i] = value.Set(key)
			}
		}
		paths = append(paths, value.Seq(keys...))
	}
	return value.Seq(paths...)
}

// config keeps the specification's constants and safety properties, for TLC itself to check.
func (a attempt) config(l *literals) *syntax.Config {
	own := a.spec.model.Config
	config := &syntax.Config{File: own.File, Init: syntax.Name{Text: "tr_Init"}, Next: syntax.Name{Text: "tr_Next"}}
	for _, c := range own.Constants {
		if a.constants[c.Name.Text].IsZero() {
			config.Constants = append(config.Constants, c)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.constants)) {
		definition := l.define(l.of(a.constants[name]))
		config.Constants = append(config.Constants, syntax.Constant{Name: syntax.Name{Text: name}, Override: syntax.Name{Text: definition}})
	}
	if !a.properties {
		return config
	}
	config.Properties = slices.DeleteFunc(slices.Clone(own.Properties), func(name syntax.Name) bool { return slices.Contains(a.liveness, name.Text) })
	for _, invariant := range own.Invariants {
		invariant.Text = whenDuePrefix + invariant.Text
		config.Invariants = append(config.Invariants, invariant)
	}
	return config
}

func (a attempt) literal(l *literals) string {
	steps := make([]string, a.length)
	for i := range steps {
		s := &a.steps[i]
		action := ""
		if s.action != nil {
			action = s.Action
		}
		var given []value.Pair
		for j, arg := range s.args {
			if !arg.IsZero() {
				given = append(given, value.Pair{Key: value.Int(j + 1), Value: arg})
			}
		}
		changes := make([]value.Value, len(s.changes))
		for j := range s.changes {
			changes[j] = s.changes[j].record(a.spec.model.Variables)
		}
		steps[i] = fmt.Sprintf("[action |-> %q, args |-> %s, consume |-> %s, send |-> %s, changes |-> %s, due |-> %s]",
			action, l.format(value.Func(given...)), l.format(value.Set(s.consumed...)), l.format(value.Set(s.send...)),
			l.format(value.Seq(changes...)), value.Bool(a.properties && a.isDue(i+1)))
	}
	var chunks []string
	for chunk := range slices.Chunk(steps, chunkSize) {
		chunks = append(chunks, l.define("<<"+strings.Join(chunk, ",\n  ")+">>"))
	}
	return l.define(tuple(chunks))
}

func (c *change) record(variables []string) value.Value {
	fields := map[string]value.Value{
		"variable": value.String(variables[c.variable]), "keys": value.Seq(c.Keys...), "edit": value.String(string(c.Edit)),
	}
	switch c.Edit {
	case convert.Put:
		fields["to"] = c.To
	case convert.EditSet:
		fields["add"], fields["remove"] = value.Set(c.Add...), value.Set(c.Remove...)
	}
	return value.Record(fields)
}

// literals formats values in TLA+. Each compound one is defined once and then named, since a large
// value often recurs on many lines.
type literals struct {
	text  strings.Builder
	names map[uint64]string
	count int
}

func (l *literals) define(expression string) string {
	l.count++
	name := "tr_" + strconv.Itoa(l.count)
	l.text.WriteString(name + " == " + expression + "\n")
	return name
}

func (l *literals) of(v value.Value) string {
	if v.Len() == 0 {
		return l.format(v)
	}
	name, known := l.names[v.Hash()]
	if !known {
		name = l.define(l.format(v))
		l.names[v.Hash()] = name
	}
	return name
}

var (
	plainField = regexp.MustCompile(`^[a-z]\w*$`) // keywords are in capitals
	plainText  = regexp.MustCompile(`^[ -~]*$`)
)

func (l *literals) format(v value.Value) string {
	if v.Kind() == value.KindString && !plainText.MatchString(v.Text()) {
		// TLC keeps strings as single bytes. It only compares them, so any distinct spelling will do.
		return value.String(strconv.QuoteToASCII(v.Text())).String()
	}
	if v.Kind() == value.KindModel {
		return modelValuePrefix + v.Text()
	}
	if v.Len() == 0 {
		return v.String()
	}
	parts := make([]string, v.Len())
	for i, element := range v.Elems() {
		parts[i] = l.of(element)
	}
	switch {
	case v.Kind() == value.KindSet:
		return "{" + strings.Join(parts, ", ") + "}"
	case v.IsSeq():
		return tuple(parts)
	case !slices.ContainsFunc(v.Keys(), func(key value.Value) bool { return !isFieldName(key) }):
		for i := range parts {
			parts[i] = v.KeyAt(i).Text() + " |-> " + parts[i]
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	for i := range parts {
		parts[i] = l.of(v.KeyAt(i)) + " :> " + parts[i]
	}
	return "(" + strings.Join(parts, " @@ ") + ")"
}

func isFieldName(key value.Value) bool {
	return key.Kind() == value.KindString && plainField.MatchString(key.Text())
}

func tuple(parts []string) string { return "<<" + strings.Join(parts, ", ") + ">>" }
