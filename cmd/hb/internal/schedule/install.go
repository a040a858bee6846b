package schedule

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"
	"unicode"

	"hb/internal/config"
	"hb/internal/state"
)

// Plan is a job that is ready to be installed.
type Plan struct {
	Job
	Entries  []Entry `json:"entries"`
	withheld []string
}

// Plan changes nothing. Without a kind it keeps the installed one, or picks the machine's usual one.
func (t Target) Plan(ctx context.Context, kind Kind, spec string, src config.Source, configGiven bool) (p Plan, err error) {
	if kind == "" {
		old, _ := t.Installed() // a damaged one is replaced
		kind = old.Kind
		if kind == "" {
			kind = usualKind(ctx)
		}
	}
	p.Job = Job{Kind: kind, Spec: spec, Since: time.Now(), Dir: cmp.Or(src.Checkout, src.Dir)}
	p.Env, p.withheld = capture(t.State)
	if configGiven {
		p.Env = with(p.Env, "HB_CONFIG", src.Dir)
	}
	p.Program, err = ownPath()
	if err != nil {
		return p, err
	}
	for _, path := range t.argv(p.Job) {
		if strings.ContainsFunc(path, unicode.IsControl) {
			return p, fmt.Errorf("%q has a control character, which no scheduler takes; rename it", path)
		}
	}
	c, err := calendarFor(kind, spec)
	if err == nil {
		p.Entries, err = t.scheduler(kind).render(t, p.Job, c)
	}
	return p, err
}

func usualKind(ctx context.Context) Kind {
	if runtime.GOOS == "darwin" {
		return Launchd
	}
	if systemctl(ctx, "show-environment") == nil {
		return Systemd
	}
	return Cron
}

// Install hands the plan to its scheduler, in place of any earlier one.
func (t Target) Install(ctx context.Context, p Plan) error {
	unlock, err := t.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	old, _ := t.Installed()
	if err := t.scheduler(p.Kind).install(ctx, p.Entries); err != nil {
		if old.Kind != p.Kind {
			_ = t.scheduler(p.Kind).remove(ctx) // whatever part of it went in
		}
		return fmt.Errorf("%w; put that right, choose another scheduler with --scheduler, or use `hb serve`", err)
	}
	if err := state.Save(t.file("job.json"), p.Job); err != nil {
		return err
	}
	if old.Kind != "" && old.Kind != p.Kind {
		if err := t.scheduler(old.Kind).remove(ctx); err != nil {
			return fmt.Errorf("the old %s entry is still there (%w); run `hb schedule remove`, and install again", old.Kind, err)
		}
	}
	return nil
}

// Remove takes the entries out of every scheduler that has any, and names those. The EnvFile stays.
func (t Target) Remove(ctx context.Context) ([]Kind, error) {
	unlock, err := t.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	old, _ := t.Installed()
	removed := []Kind{}
	for _, kind := range Kinds() {
		s := t.scheduler(kind)
		found, err := s.entries(ctx)
		if len(found) > 0 {
			removed, err = append(removed, kind), s.remove(ctx)
		}
		if err != nil && (kind == old.Kind || len(found) > 0) {
			return nil, err
		}
	}
	if !t.Served() {
		_ = state.Remove(t.file("serve.json")) // left by an `hb serve` that died
	}
	return removed, state.Remove(t.file("job.json"))
}

// lock keeps two configs from editing the crontab at once.
func (t Target) lock(ctx context.Context) (unlock func(), err error) {
	return state.Lock(ctx, string(t.State)+"/schedule.lock")
}
