package redact

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
)

// maxEnvFile keeps a copied database or archive from being read as settings.
const maxEnvFile = 4 << 20

// In a folder, only files that are named as settings count. Source code has
// assignments too, and the values in examples and dependencies are public.
var (
	envFileName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^\.env|\.env(\.|$)|\.(vars|tfvars|properties|ini|conf|cfg)$|^\.?(env|npmrc|pypirc|credentials|secrets?)$`)
	})
	exampleName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)example|sample|template|\.dist$`) })
)

func holdsDependencies(folder string) bool {
	return slices.Contains([]string{".git", "node_modules", "site-packages", "vendor"}, path.Base(folder))
}

// File is a file of variables.
type File struct {
	Name      string // from the root that was searched
	Variables []Variable
}

// ReadEnvFiles reads what `copy` names below root: files, and the files of settings
// in folders. It follows links, as a copy of them does, and passes over what it cannot read.
func ReadEnvFiles(root string, names []string) []File {
	search := envSearch{root: root, entered: map[string]bool{}}
	for _, name := range names {
		search.visit(name, true)
	}
	return search.files
}

type envSearch struct {
	root    string
	entered map[string]bool // folders by their real path, since links can make a loop
	files   []File
}

func (s *envSearch) visit(name string, wanted bool) {
	location := filepath.Join(s.root, name)
	info, err := os.Stat(location)
	switch {
	case err != nil:
	case info.IsDir():
		s.enter(name)
	case wanted && info.Mode().IsRegular() && info.Size() <= maxEnvFile:
		if data, err := os.ReadFile(location); err == nil {
			variables := EnvFile(data)
			for i := range variables {
				variables[i].Copied = true
			}
			s.files = append(s.files, File{Name: name, Variables: variables})
		}
	}
}

func (s *envSearch) enter(folder string) {
	resolved, err := filepath.EvalSymlinks(filepath.Join(s.root, folder))
	if err != nil || s.entered[resolved] || holdsDependencies(folder) {
		return
	}
	s.entered[resolved] = true
	entries, _ := os.ReadDir(resolved) // what cannot be listed cannot be copied either
	for _, entry := range entries {
		wanted := envFileName().MatchString(entry.Name()) && !exampleName().MatchString(entry.Name())
		if wanted || !entry.Type().IsRegular() {
			s.visit(path.Join(folder, entry.Name()), wanted)
		}
	}
}
