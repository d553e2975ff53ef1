package eval

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

// Dir is a directory that holds modules.
type Dir struct {
	FS   fs.FS
	Path string // within FS; "" is its root
}

// source is a parsed module.
type source struct {
	*syntax.Module
	library bool // it was found on the library path
	open    bool // it is being loaded, so to meet it again is a cycle
	checked bool
}

// read finds a module: beside the root module, further down the root's own file,
// on the library path, and last among the built-in ones.
func (c *compiler) read(name syntax.Name) *source {
	if s := c.sources[name.Text]; s != nil {
		return s
	}
	beside := path.Join(c.dirs[0].Path, name.Text+".tla")
	if name.Text == "Bags" {
		return c.parse(beside, bagsModule)
	}
	if s := c.readFrom(c.dirs[0], name); s != nil {
		return s
	}
	later, err := syntax.FindModule(c.model.root, c.rootText, name.Text)
	if err != nil {
		panic(err)
	}
	if later != nil {
		c.sources[name.Text] = &source{Module: later}
		return c.sources[name.Text]
	}
	if slices.Contains(unsupportedModules, name.Text) {
		syntax.Refuse(name.Pos, "the module "+name.Text)
	}
	for _, dir := range c.dirs[1:] {
		if s := c.readFrom(dir, name); s != nil {
			s.library = true
			return s
		}
	}
	if name.Text != "TLAPS" {
		syntax.Fail(name.Pos, "there is no module %s: %s does not exist, and no library directory has it", name.Text, beside)
	}
	return c.parse(beside, []byte(tlapsModule))
}

// readFrom returns nil if the directory has no such module.
func (c *compiler) readFrom(dir Dir, name syntax.Name) *source {
	file := path.Join(dir.Path, name.Text+".tla")
	text, err := fs.ReadFile(dir.FS, file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		syntax.Fail(name.Pos, "%v", err)
	}
	c.model.Files = append(c.model.Files, file)
	return c.parseFile(dir, file, text)
}

// parseFile also warns of a Java class beside the module, which TLC can run in place of its definitions.
func (c *compiler) parseFile(dir Dir, file string, text []byte) *source {
	s := c.parse(file, text)
	class := strings.TrimSuffix(file, ".tla") + ".class"
	if _, err := fs.Stat(dir.FS, class); err == nil {
		c.warn(s.Name.Pos, "the definitions are checked as written, and not the Java overrides in "+class)
	}
	return s
}

func (c *compiler) parse(file string, text []byte) *source {
	m, err := syntax.ParseModule(file, text)
	if err != nil {
		panic(err)
	}
	if want := strings.TrimSuffix(path.Base(file), ".tla"); m.Name.Text != want {
		syntax.Fail(m.Name.Pos, "the module %s must be in a file named %[1]s.tla", m.Name.Text)
	}
	c.sources[m.Name.Text] = &source{Module: m}
	return c.sources[m.Name.Text]
}

// hasOwnCopy reports whether a module that is built in here, but not in TLC 1.7.4, is beside the root.
func (c *compiler) hasOwnCopy(module string) bool {
	if module != "TLCExt" {
		return false
	}
	_, err := fs.Stat(c.dirs[0].FS, path.Join(c.dirs[0].Path, module+".tla"))
	return err == nil
}
