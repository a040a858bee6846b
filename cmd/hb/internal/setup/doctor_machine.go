package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"hb/heartbeat/machine"
	"hb/internal/config"
	"hb/internal/git"
	"hb/internal/harness"
	"hb/internal/job"
	"hb/internal/notify"
	"hb/internal/paths"
	"hb/internal/sandbox"
	"hb/persona"
)

func (d *doctor) checkMachine(ctx context.Context) {
	d.checkGit(ctx)
	equipped, asked := true, map[string]bool{}
	for _, repo := range d.config.Repos {
		for _, p := range slices.Concat(d.machine.Team, d.checkTriage(repo)) {
			name := p.HarnessIn(d.config, repo.Repo)
			lacking := d.machine.Lacks(job.Job{Ref: job.Ref{Repo: repo.Repo}, Persona: p.Name, Harness: name})
			equipped = d.passes("tools", lacking, "install it") && equipped
			if key := fmt.Sprint(name, repo.Env); !asked[key] {
				asked[key] = true
				d.checkLogin(ctx, name, repo)
			}
		}
		for _, name := range slices.Concat(repo.Env, repo.SetupEnv) {
			if os.Getenv(name) == "" {
				d.note(Warn, "env", "the config passes "+name+", which is not set", "set it where hb runs, or take it out of the config")
			}
		}
	}
	if equipped {
		d.ok("tools", "every persona has its harness and required tools")
	}
	d.checkSandbox(ctx)
	if p, halted, err := d.machine.Halt(); d.passes("state", err, "check HB_STATE_DIR") && halted {
		d.note(Warn, "pause", p.String(), "run `hb unpause`")
	}
}

// checkTriage returns the built-in persona if it is to run in repo, since the team does not list it.
func (d *doctor) checkTriage(repo config.Repo) persona.Team {
	if !d.config.Triage.Covers(repo.Repo) {
		return nil
	}
	p := d.machine.Team.Get(d.config.Triage.Persona)
	j := job.Job{Ref: job.Ref{Repo: repo.Repo}, Persona: p.Name, Harness: p.HarnessIn(d.config, repo.Repo), Access: job.Untrusted}
	if err := d.machine.Lacks(j); errors.Is(err, machine.ErrRunsOutsidersCode) {
		d.passes("triage", err, "")
		return nil
	}
	d.ok("triage", "%s is triaged by %s, with no shell", repo.Repo, j.Harness)
	if _, listed := d.machine.Team.Find(p.Name); listed {
		return nil
	}
	return persona.Team{p}
}

func (d *doctor) checkGit(ctx context.Context) {
	const fix = "install git 2.38 or later"
	version, err := git.Repo{}.Run(ctx, "version")
	var major, minor int
	if _, unread := fmt.Sscanf(version, "git version %d.%d", &major, &minor); unread == nil && major*1000+minor < 2038 {
		err = errors.New(version + " is too old")
	}
	if d.passes("git", err, fix) {
		d.ok("git", "%s", strings.TrimPrefix(version, "git "))
	}
}

func (d *doctor) checkLogin(ctx context.Context, name string, repo config.Repo) {
	info, _ := harness.Describe(name)
	if _, err := exec.LookPath(info.Program); err != nil {
		return // the command harness has no login, and a missing program is among the tools
	}
	if provider := harness.ProviderOf(name, sandbox.Environ(repo.Env...)); provider != nil {
		d.checkProvider(name, *provider)
		return
	}
	fix := fmt.Sprintf("run `%s`", info.Login)
	var unused string
	for _, key := range info.Keys {
		if os.Getenv(key) != "" && !slices.Contains(repo.Env, key) {
			unused, fix = fmt.Sprintf(" (%s is set, but not passed to it)", key), fmt.Sprintf("%s, or name %s under `env` in the config", fix, key)
			break
		}
	}
	if gap := harness.LoginGap(name, sandbox.Environ()); gap != nil && d.config.Sandbox.Enabled {
		problem, remedy, _ := strings.Cut(gap.Error(), "; ")
		d.note(Warn, "login", problem, remedy)
	}
	switch payer, err := harness.Account(ctx, name, sandbox.Environ(repo.Env...)); {
	case errors.Is(err, harness.ErrLoginUnknown):
		d.note(Warn, "login", fmt.Sprintf("%s: %v%s", name, err, unused), "unless its model needs none, "+fix)
	case err != nil:
		d.note(Fail, "login", fmt.Sprintf("%s: %v%s", name, err, unused), fix)
	default:
		d.ok("login", "%s is paid for by %s%s", name, payer, unused)
	}
}

// checkProvider only warns of a missing login, since a cloud's own machines may need none.
func (d *doctor) checkProvider(name string, p harness.Provider) {
	files := p.LoginFiles()
	open := func(file string) bool {
		return !d.config.Sandbox.Enabled || paths.WithinAny(file, d.config.Sandbox.Readable)
	}
	if p.LoginInVariables() || slices.ContainsFunc(files, open) {
		d.ok("login", "%s is paid for by your account at %s", name, p.Name)
		return
	}
	problem := fmt.Sprintf("%s uses %s, but hb passes it no credentials", name, p.Name)
	if len(files) > 0 {
		problem += ", and the sandbox does not open " + strings.Join(files, " or ")
	}
	d.note(Warn, "login", problem, p.Remedy())
}

func (d *doctor) checkSandbox(ctx context.Context) {
	if !d.config.Sandbox.Enabled {
		d.note(Warn, "sandbox", "it is off, so agents run with all your own access", "remove `sandbox.enabled` from the config")
		return
	}
	report, err := sandbox.Check(ctx, sandbox.NetworkFor(d.config.Sandbox.Hosts))
	if err != nil {
		d.passes("sandbox", errors.New(strings.Replace(err.Error(), "): ", "); ", 1)), "see docs/security.md")
		return
	}
	if sandbox.NetworkFor(d.config.Sandbox.Hosts) == sandbox.Loopback && len(d.config.Sandbox.Hosts) > 0 {
		report.Open = append(report.Open, strings.Join(d.config.Sandbox.Hosts, ", ")+" can be reached (sandbox.hosts)")
	}
	if d.config.Sandbox.UDP {
		report.Open = append(report.Open, "UDP can be sent to any host (sandbox.udp)")
	}
	for _, path := range d.config.Sandbox.Readable {
		report.Open = append(report.Open, path+" can be read (sandbox.readable)")
	}
	for _, path := range d.config.Sandbox.Writable {
		report.Open = append(report.Open, path+" can be written (sandbox.writable)")
	}
	for _, path := range d.config.Sandbox.Sockets {
		report.Open = append(report.Open, path+" can be used (sandbox.sockets)")
	}
	text := report.Mechanism + ", which leaves open:\n- " + strings.Join(report.Open, "\n- ")
	if len(report.Broken) > 0 {
		text += "\nand gets in the way:\n- " + strings.Join(report.Broken, "\n- ")
	}
	d.ok("sandbox", "%s", text)
}

func (d *doctor) checkNotify(ctx context.Context, try bool) {
	to := "go to a command"
	switch {
	case d.config.NotifyTo == notify.Off:
		d.ok("notify", "notifications are off")
		return
	case d.config.NotifyTo == notify.Desktop && !notify.HasDesktop():
		d.note(Warn, "notify", "there is no desktop here, so nobody hears when work waits", "install notify-send, or set `notify` to a command, a URL or off")
		return
	case d.config.NotifyTo == notify.Desktop, d.config.NotifyTo.IsURL():
		to = "go to " + d.config.NotifyTo.String()
	}
	test := notify.Event{Kind: notify.Test, Repo: d.config.Repos[0].String(), Title: "Notifications work"}
	if !try {
		d.ok("notify", "notifications %s; `hb doctor --notify` sends one", to)
	} else if d.passes("notify", notify.Send(ctx, d.config.NotifyTo, nil, test), "") {
		d.ok("notify", "notifications %s, and one was sent", to)
	}
}
