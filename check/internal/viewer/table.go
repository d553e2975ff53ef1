package viewer

import (
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/internal/tla/value"
)

// compare records how the latest step changed a variable, or a part of one. A
// function on the replicas is spread over their lanes, and a record over rows.
func (b *builder) compare(name string, before, after value.Value) {
	switch {
	case value.Equal(before, after):
	case b.isPerLane(before) && b.isPerLane(after):
		for lane, replica := range b.Lanes {
			if was, is := ofReplica(before, replica), ofReplica(after, replica); !value.Equal(was, is) {
				b.compareLane(lane, name, was, is)
			}
		}
	case isRecord(before) && isRecord(after):
		for _, f := range fieldNames(before, after) {
			b.compare(name+"."+f, field(before, f), field(after, f))
		}
	default:
		b.compareItems(noLane, name, before, after)
	}
}

func (b *builder) compareLane(lane int, name string, before, after value.Value) {
	if !isRecord(before) || !isRecord(after) {
		b.compareItems(lane, name, before, after)
		return
	}
	prefix := name + "."
	if name == b.protocol.variable {
		prefix = ""
		if present := b.protocol.present; present != nil {
			before, after = b.shown[lane], present(after)
			b.shown[lane] = after
		}
	}
	for _, f := range fieldNames(before, after) {
		b.compareItems(lane, prefix+f, field(before, f), field(after, f))
	}
}

func (b *builder) compareItems(lane int, row string, before, after value.Value) {
	if value.Equal(before, after) {
		return
	}
	change := Change{Lane: lane, Row: b.row(row), Add: b.only(row, after, before), Remove: b.only(row, before, after)}
	if len(change.Add)+len(change.Remove) > 0 {
		step := &b.Steps[len(b.Steps)-1]
		step.Changes = append(step.Changes, change)
	}
}

// only returns the items of v that other lacks.
func (b *builder) only(row string, v, other value.Value) (items []int) {
	name := lastField(row)
	switch {
	case v.IsZero():
	case v.Kind() == value.KindSet:
		if other.Kind() == value.KindSet {
			v = value.Difference(v, other)
		}
		for _, member := range v.Sorted() {
			items = append(items, b.item(b.spell.member(name, member), b.spell.hint(member)))
		}
	case v.Kind() == value.KindFunc && !isKey(name, v):
		for i, result := range v.Elems() {
			if same, _ := other.Get(v.KeyAt(i)); isKey(name, other) || !value.Equal(same, result) {
				items = append(items, b.item(b.spell.pair(name, v.KeyAt(i), result), ""))
			}
		}
	default:
		items = append(items, b.item(b.spell.value(name, v), ""))
	}
	return items
}

func (b *builder) row(name string) int {
	if _, known := b.rows[name]; !known {
		b.rows[name], b.Rows = len(b.Rows), append(b.Rows, Row{Name: name, Main: b.protocol.rows == nil})
	}
	return b.rows[name]
}

func (b *builder) item(text, hint string) int {
	item := Item{text, hint}
	if _, known := b.items[item]; !known {
		b.items[item], b.Items = len(b.Items), append(b.Items, item)
	}
	return b.items[item]
}

func (b *builder) isPerLane(v value.Value) bool {
	return v.IsZero() || v.Kind() == value.KindFunc &&
		!slices.ContainsFunc(v.Keys(), func(key value.Value) bool { return b.lane(key.Text()) == noLane })
}

// ofReplica applies a function to a name, which is a string or a model value.
func ofReplica(v value.Value, name string) value.Value {
	if result, found := v.Get(value.Model(name)); found {
		return result
	}
	return field(v, name)
}

func isRecord(v value.Value) bool { return v.IsZero() || v.IsRecord() }

func fieldNames(records ...value.Value) []string {
	names := map[string]bool{}
	for _, record := range records {
		for _, p := range pairs(record) {
			names[p.Key.Text()] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}
