package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hb/heartbeat/machine"
	"hb/internal/config"
	"hb/internal/github"
	"hb/internal/job"
	"hb/internal/redact"
)

// Verdict is how a check came out. Only Fail keeps hb from working.
type Verdict string

// The verdicts.
const (
	OK   Verdict = "ok"
	Warn Verdict = "warn"
	Fail Verdict = "fail"
)

// Check is one finding.
type Check struct {
	Name      string  `json:"name"`
	Status    Verdict `json:"status"`
	Detail    string  `json:"detail"`
	Fix       string  `json:"fix,omitempty"`
	Scheduled bool    `json:"scheduled"` // found in the scheduler's environment
}

// Diagnosis is all that Doctor found.
type Diagnosis struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
	Needs  []Need  `json:"needs,omitempty"`
}

func (d *Diagnosis) add(c Check) {
	if !slices.Contains(d.Checks, c) {
		d.Checks, d.OK = append(d.Checks, c), d.OK && c.Status != Fail
	}
}

// DoctorOptions say how Doctor reaches what lies outside it.
type DoctorOptions struct {
	Connect func() error // gives the Runner its client
	Notify  bool         // send a test event
	Run     bool         // run setup and verify
}

type doctor struct {
	machine *machine.Machine
	config  *config.Config
	Diagnosis
	run    bool
	wanted config.Sandbox // the config's, with what the trials so far have lacked
}

// Doctor checks what a beat needs, in this process's environment. It calls no model.
func Doctor(ctx context.Context, m *machine.Machine, opts DoctorOptions) Diagnosis {
	d := &doctor{machine: m, config: m.Config, Diagnosis: Diagnosis{OK: true}, run: opts.Run, wanted: m.Config.Sandbox}
	if d.passes("token", opts.Connect(), "run `gh auth login`") {
		d.checkGitHub(ctx)
	}
	d.checkMachine(ctx)
	d.checkNotify(ctx, opts.Notify)
	return d.Diagnosis
}

func (d *doctor) note(status Verdict, name, detail, fix string) {
	var secrets *redact.Redactor
	d.add(Check{Name: name, Status: status, Detail: secrets.String(detail), Fix: secrets.String(fix)})
}

func (d *doctor) ok(name, format string, args ...any) {
	d.note(OK, name, fmt.Sprintf(format, args...), "")
}

// passes notes an error as a failure. hb's errors end in their remedy; fix is for those of other programs.
func (d *doctor) passes(name string, err error, fix string) bool {
	if err == nil {
		return true
	}
	if several, ok := err.(interface{ Unwrap() []error }); ok && errors.As(err, new(*config.Error)) {
		for _, one := range several.Unwrap() {
			d.passes(name, one, fix)
		}
		return false
	}
	problem, remedy, _ := strings.Cut(err.Error(), "; ")
	if machine.IsOutage(err) {
		problem, remedy = err.Error(), "check the network and any proxy, or try again later"
	}
	d.note(Fail, name, job.OneLine(problem), cmp.Or(remedy, fix))
	return false
}

func (d *doctor) checkGitHub(ctx context.Context) {
	labels, scoped := Labels(d.config, d.machine.Team), map[*github.Client]bool{}
	var reached []job.Repo
	for _, repo := range d.config.Repos {
		client := d.machine.GitHub.For(repo.Owner)
		remote, missing, err := client.Access(ctx, repo.Repo, labels)
		if github.Is(err, github.BadToken, github.MissingScope, github.Unanswered, github.RateLimited) {
			d.passes("token", err, "run `gh auth login`")
			if client == d.machine.GitHub.For(d.config.Repos[0].Owner) {
				return // every other request would meet the same
			}
			continue
		}
		if remote.Viewer != "" && !scoped[client] {
			scoped[client] = true
			d.checkToken(ctx, client, remote.Viewer)
		}
		if !d.passes("repository", usable(repo.Repo, remote, err), "give the token access to "+repo.String()) {
			continue
		}
		if remote.DefaultBranch == "" {
			d.note(Fail, "repository", repo.String()+" has no commits", "push one")
		} else {
			d.ok("repository", "%s", repo.Repo)
		}
		if len(missing) > 0 {
			d.note(Fail, "labels", fmt.Sprintf("%s lacks %s", repo.Repo, strings.Join(missing, ", ")), "run `hb init`, which creates them")
		} else {
			d.ok("labels", "%s has all %d", repo.Repo, len(labels))
		}
		reached = append(reached, repo.Repo)
		d.checkRecords(ctx, repo)
		if remote.DefaultBranch != "" {
			d.checkMerging(ctx, repo, remote)
		}
		if d.run && remote.DefaultBranch != "" {
			d.checkRun(ctx, repo, remote.DefaultBranch)
		}
	}
	board := d.checkProject(ctx)
	for _, repo := range reached {
		d.checkReading(ctx, repo, board)
	}
}

func (d *doctor) checkToken(ctx context.Context, client *github.Client, viewer string) {
	if job.IsBot(viewer) {
		d.ok("token", "acts as the App %s, which has permissions instead of scopes", viewer)
	} else if d.config.Project == nil || d.passes("token", client.CheckScopes(ctx), "run `gh auth status`") {
		d.ok("token", "acts as %s", viewer)
		d.note(Warn, "author", ownPulls(viewer), "if a rule asks for an approval, have a teammate give it, or run hb as an App: `hb app create`")
	}
}

func (d *doctor) checkRecords(ctx context.Context, repo config.Repo) {
	const fix = "let the token write the repository's contents; if a proxy or a rule allows only branches, set record_refs to refs/heads/hb-records"
	switch err := d.machine.Records(job.BoardJob, repo.Repo).Probe(ctx); {
	case err == nil:
		d.ok("records", "%s accepts pushes to %s", repo.Repo, d.config.RecordRefs)
	case machine.IsOutage(err):
		d.passes("records", err, "")
	default:
		d.note(Fail, "records", fmt.Sprintf("%s in %s: %v", d.config.RecordRefs, repo.Repo, err), fix)
	}
}
