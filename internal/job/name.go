package job

import (
	"slices"
	"strings"
)

// SameName compares names as people type them: labels, columns, logins and
// personas match whatever their case or surrounding space.
func SameName(a, b string) bool {
	return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b))
}

// IndexName is the position of name in names by SameName, or -1.
func IndexName(names []string, name string) int {
	return slices.IndexFunc(names, func(n string) bool { return SameName(n, name) })
}

// HasName reports whether names holds name by SameName.
func HasName(names []string, name string) bool { return IndexName(names, name) >= 0 }

// IsBranchName reports whether git takes name for a branch, and for nothing else.
func IsBranchName(name string) bool {
	forbidden := func(r rune) bool { return r <= ' ' || strings.ContainsRune("~^:?*[\\`\x7f", r) }
	if name == "@" || name == "HEAD" || strings.HasPrefix(name, "-") || strings.HasSuffix(name, ".") ||
		strings.ContainsFunc(name, forbidden) || strings.Contains(name, "..") || strings.Contains(name, "@{") {
		return false
	}
	return !slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock")
	})
}
