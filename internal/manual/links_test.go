package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/tla"
)

var (
	link        = regexp.MustCompile(`\[([^\[\]]*)\]\(([^()\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\p{L}\p{N}_ -]`)
	symbol      = regexp.MustCompile("^`(?:\\w+[.!])*(\\w+)`$")
	// How a file defines a name, by its extension.
	definition = map[string]string{
		".go":  `(?m)^(func (\([^)]*\) )?|type |var |const |\t)%s\b`,
		".tla": `(?m)^%s(\(.*\))? *==`,
	}
)

// dangling says what is wrong with a link, or nothing. A link whose text is a
// name in backticks, to a Go or TLA+ file, promises that the file defines it.
func dangling(from page, text, target string) string {
	file, anchor, _ := strings.Cut(target, "#")
	path := from.path
	if file != "" {
		path = filepath.Join(filepath.Dir(from.path), file)
	}
	content, err := os.ReadFile(path)
	if info, statErr := os.Stat(path); err != nil && (statErr != nil || !info.IsDir()) {
		return "no such file"
	}
	isAnchor := func(h []string) bool {
		return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
	}
	if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(page{text: string(content)}.prose(), -1), isAnchor) {
		return "no such heading"
	}
	name, pattern := symbol.FindStringSubmatch(text), definition[filepath.Ext(path)]
	if name != nil && pattern != "" && text != "`"+filepath.Base(path)+"`" &&
		!regexp.MustCompile(fmt.Sprintf(pattern, name[1])).Match(content) {
		return "no such definition"
	}
	return ""
}

func TestNoLinkDangles(t *testing.T) {
	for _, p := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(p.prose(), -1) {
			if !strings.Contains(match[2], "://") {
				assert.Empty(t, dangling(p, match[1], match[2]), "%s: %s", p.name(), match[0])
			}
		}
	}
}

func TestDanglingLinksAreNoticed(t *testing.T) {
	from := page{path: root + "/spec/README.md"}
	assert.Equal(t, "no such file", dangling(from, "x", "nowhere.md"))
	assert.Equal(t, "no such heading", dangling(from, "x", "convergence/cells.md#c99"))
	assert.Equal(t, "no such definition", dangling(from, "`Unfold`", "../tla/convergence/PrefixClosure.tla"))
	assert.Equal(t, "no such definition", dangling(from, "`Compact`", "../impl/convergence/replica/fold.go"))
}

var rule = regexp.MustCompile(`^[A-Z]+\d+\. `)

// rules returns the text of each rule on a page of spec/, by its number.
func (p page) rules() map[string]string {
	rules := map[string]string{}
	for section := range strings.SplitSeq(p.prose(), "\n### ") {
		section, _, _ = strings.Cut(section, "\n## ")
		if strings.HasPrefix(p.name(), "spec/") && rule.MatchString(section) {
			number, _, _ := strings.Cut(section, ".")
			rules[number] = section
		}
	}
	return rules
}

func TestEveryActionHasARuleAndEveryRuleItsThreeLinks(t *testing.T) {
	linked := map[string]bool{}
	for _, p := range pages(t) {
		for number, section := range p.rules() {
			kinds := map[string]bool{}
			for _, match := range link.FindAllStringSubmatch(section, -1) {
				switch target := match[2]; {
				case strings.HasSuffix(target, "_test.go"), strings.HasSuffix(target, ".sim"), strings.Contains(target, "/manifest/"):
					kinds["test"] = true
				case strings.HasSuffix(target, ".go"):
					kinds["Go"] = true
				case strings.HasSuffix(target, ".tla"):
					kinds["TLA+"] = true
					linked[fmt.Sprint(strings.Contains(target, "Synchro"), match[1])] = true
				}
			}
			assert.Len(t, kinds, 3, "%s: %s", p.name(), number)
		}
	}
	for _, spec := range []string{"Convergence", "Synchro"} {
		actions, err := check.NewTraceChecker(tla.Files).Actions(spec)
		require.NoError(t, err)
		for _, action := range actions {
			assert.True(t, linked[fmt.Sprint(spec == "Synchro", "`"+action+"`")], "%s!%s has no rule", spec, action)
		}
	}
}

// Comments cite a rule by its number alone, so no two chapters may share one.
func TestRuleNumbersAreUnique(t *testing.T) {
	chapters := map[string]string{}
	for _, p := range pages(t) {
		for _, match := range heading.FindAllStringSubmatch(p.prose(), -1) {
			if number := rule.FindString(match[1]); number != "" {
				assert.NotContains(t, chapters, number, "%s repeats a rule of %s", p.name(), chapters[number])
				chapters[number] = p.name()
			}
		}
	}
	assert.NotEmpty(t, chapters)
}
