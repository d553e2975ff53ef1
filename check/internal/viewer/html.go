package viewer

import (
	"crypto/sha256"
	_ "embed" // for the page's files
	"encoding/base64"
	"html/template"
	"io"
	"strings"
)

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageCSS string
	//go:embed page/state.js
	stateJS string
	//go:embed page/diagram.js
	diagramJS string
	//go:embed page/panel.js
	panelJS string
	//go:embed page/main.js
	mainJS string

	page = template.Must(template.New("page").Parse(pageHTML))
)

// WriteHTML writes the page. Its content security policy lets it run its own
// script and load nothing.
func (r *Run) WriteHTML(out io.Writer) error {
	// A browser hashes the script after it has turned CRLF into LF.
	script := strings.ReplaceAll(stateJS+diagramJS+panelJS+mainJS, "\r\n", "\n")
	hash := sha256.Sum256([]byte(script))
	return page.Execute(out, struct {
		Run        *Run
		Style      template.CSS
		Script     template.JS
		ScriptHash string
	}{r, template.CSS(pageCSS), template.JS(script), base64.StdEncoding.EncodeToString(hash[:])})
}
