package prompt

import (
	"fmt"
	"path/filepath"
	"strings"

	"hb/templates"
)

// wholeFile has all of a job's quotations, for when the prompt has no room for them.
const wholeFile = "background.md"

func logFile(index int) string { return fmt.Sprintf("check-%d.log", index+1) }

// Files are what the prompts name, by their names in f.Folder.
func Files(f Facts) map[string][]byte {
	files := map[string][]byte{wholeFile: []byte(whole(f))}
	for _, image := range f.Linked.Images {
		if image.Missing == "" {
			files[image.FileName()] = image.Data
		}
	}
	for i, check := range f.Failures {
		if check.Log != "" {
			files[logFile(i)] = []byte(check.Log)
		}
	}
	return files
}

// ImagePaths says where the images among the files are.
func ImagePaths(f Facts) []string {
	var paths []string
	for _, image := range f.Linked.Images {
		if image.Missing == "" {
			paths = append(paths, filepath.Join(f.Folder, image.FileName()))
		}
	}
	return paths
}

// whole is the request and the pile, with nothing cut.
func whole(f Facts) string {
	f.Resumed = false
	parts := []string{
		"# All that hb has read for " + f.Job.Ref.String(),
		"Fenced text is quoted from GitHub or from a program, as in the job.",
		"## The request", templates.Fence(request(f.Issue)),
	}
	var section string
	for _, e := range gather(f).entries {
		if e.section != section {
			section = e.section
			parts = append(parts, "## "+section)
		}
		parts = append(parts, e.around(templates.Fence(e.text)))
	}
	return strings.Join(parts, "\n\n") + "\n"
}
