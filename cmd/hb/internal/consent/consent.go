// Package consent gives a person's consent to merge, for hb merge and the page.
// It is the only code that posts a comment without hb's marker.
package consent

import (
	"context"
	"errors"
	"fmt"
	"os"

	"hb/internal/config"
	"hb/internal/github"
	"hb/internal/job"
)

// word is understood whichever trigger the config names.
const word = config.DefaultTrigger + " merge"

// Given is consent that has been posted. The next beat decides what it covers.
type Given struct {
	Repo  string `json:"repo"`
	Issue int    `json:"issue"`
	Title string `json:"title"`
	URL   string `json:"url"`
	By    string `json:"by"`
}

// Allowed refuses inside an agent's session. The sandbox withholds the user's token from
// it, so this matters where the sandbox is off or a token is passed in.
func Allowed() error {
	if os.Getenv("HB_PERSONA") != "" && os.Getenv("HB_ISSUE") != "" {
		return errors.New("this is an agent's session, and only a person can consent to a merge; finish the job, and leave the merge to them")
	}
	return nil
}

// Give comments `/hb merge` on an issue as the person who runs hb, even where hb acts as an App.
func Give(ctx context.Context, gh *github.Client, ref job.Ref) (Given, error) {
	if err := Allowed(); err != nil {
		return Given{}, err
	}
	user := gh.AsUser()
	if _, err := user.Token(ctx); err != nil {
		return Given{}, fmt.Errorf("consent must come from your own account, and there is %w", err)
	}
	on, err := user.Subject(ctx, ref)
	switch {
	case github.Is(err, github.NotFound):
		return Given{}, fmt.Errorf("GitHub shows your account no issue %s; check its number", ref)
	case err != nil:
		return Given{}, err
	case job.IsBot(on.Viewer):
		return Given{}, fmt.Errorf("the token is that of %s, and a bot's word is no consent; use your own, or comment `%s` on %s", on.Viewer, word, on.URL)
	case on.ReadOnly:
		return Given{}, fmt.Errorf("%s has no write access to %s, so hb would not take its word; ask someone who has", on.Viewer, ref.Repo)
	case on.IsPull:
		return Given{}, fmt.Errorf("%s is a pull request; name the issue that it is for", ref)
	case !on.Open:
		return Given{}, fmt.Errorf("%s is closed, so there is nothing to merge", ref)
	}
	err = user.Comment(ctx, on.ID, word)
	if github.Is(err, github.Unanswered) {
		err = fmt.Errorf("%w\nThe comment may have been posted; look at %s", err, on.URL)
	}
	if err != nil {
		return Given{}, err
	}
	return Given{Repo: ref.Repo.String(), Issue: ref.Number, Title: on.Title, URL: on.URL, By: on.Viewer}, nil
}
