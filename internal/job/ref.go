// Package job holds the types that the steps of a beat hand to each other.
// It does no I/O.
package job

import (
	"fmt"
	"strconv"
	"strings"
)

// Repo names a repository. GitHub ignores case in both parts, and so does Is.
type Repo struct {
	Host  string `json:"host"`
	Owner string `json:"owner"`
	Name  string `json:"name"`
}

func (r Repo) String() string { return r.Owner + "/" + r.Name }

// Is reports whether nameWithOwner, such as "acme/shop", names this repository.
func (r Repo) Is(nameWithOwner string) bool { return strings.EqualFold(r.String(), nameWithOwner) }

// Key is the repository's relative path under the state directory.
func (r Repo) Key() string { return strings.ToLower(r.Host + "/" + r.String()) }

// Ref names an issue or a pull request.
type Ref struct {
	Repo   Repo `json:"repo"`
	Number int  `json:"number"`
}

func (r Ref) String() string { return fmt.Sprintf("%s#%d", r.Repo, r.Number) }

// Key is the relative path under the state directory.
func (r Ref) Key() string { return r.Repo.Key() + "/" + strconv.Itoa(r.Number) }

// ParseRepo splits a name as GitHub reports it, such as "acme/shop".
func ParseRepo(host, nameWithOwner string) Repo {
	owner, name, _ := strings.Cut(nameWithOwner, "/")
	return Repo{Host: host, Owner: owner, Name: name}
}
