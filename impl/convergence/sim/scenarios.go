package sim

import (
	"embed"
	"io/fs"
)

//go:embed scenarios/*.sim
var scenarioFiles embed.FS

// Scenarios returns the narrated scripts: faults that real systems shipped,
// and a story for each of the rarer mechanisms.
func Scenarios() ([]Script, error) {
	names, err := fs.Glob(scenarioFiles, "scenarios/*.sim")
	if err != nil {
		return nil, err
	}
	scripts := make([]Script, len(names))
	for i, name := range names {
		text, err := scenarioFiles.ReadFile(name)
		if err == nil {
			scripts[i], err = Parse(name, string(text))
		}
		if err != nil {
			return nil, err
		}
	}
	return scripts, nil
}
