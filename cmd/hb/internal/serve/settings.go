package serve

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/robfig/cron/v3"
	"github.com/rs/zerolog"

	"hb/heartbeat/machine"
	"hb/internal/job"
)

// settings is what the server has made of the config.
type settings struct {
	schedule cron.Schedule
	next     time.Time
	read     time.Time
	broken   string // what is wrong with the files; no beat starts meanwhile
	troubled string // what is wrong with the webhook, which holds up no beat
}

// apply puts a config in force. After an error, beats still follow it.
func (s *Server) apply(ctx context.Context, m *machine.Machine) (err error) {
	if old := s.machine.Swap(m); old == nil || old.Config.Schedule != m.Config.Schedule {
		s.schedule, _ = cron.ParseStandard(m.Config.Schedule) // loading has checked it
		s.next = s.schedule.Next(time.Now().Round(0))
		err = s.registered.Reschedule(m.Config.Schedule)
	}
	s.read = time.Now()
	err = errors.Join(err, s.listen(ctx, m))
	s.showPage(ctx, m)
	return err
}

// reread loads the config as a beat would, and reports each change and each mistake once.
func (s *Server) reread(ctx context.Context) {
	old := s.Machine()
	// This happens every few seconds, and its git commands would fill the diagnostic log.
	m, err := s.load(zerolog.Nop().WithContext(ctx))
	if err == nil && m.Config.Repos[0].Key() != old.Config.Repos[0].Key() {
		err = fmt.Errorf("`repo` is no longer %s; restart hb serve", old.Config.Repos[0].Repo)
	}
	s.read = time.Now()
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		s.complain(&s.broken, fmt.Errorf("no beat starts until this is corrected: %w", err))
		return
	}
	s.complain(&s.troubled, s.apply(ctx, m))
	if s.broken != "" || !same(old, m) {
		s.broken = ""
		s.log(Reloaded, "%s", s.summary())
		s.want("the config changed")
	}
}

// same compares zones by name, because a Location also holds a cache.
func same(a, b *machine.Machine) bool {
	x, y := *a.Config, *b.Config
	zones := x.Quiet.Zone.String() == y.Quiet.Zone.String()
	x.Quiet.Zone, y.Quiet.Zone = nil, nil
	return zones && reflect.DeepEqual(x, y) && reflect.DeepEqual(a.Team, b.Team)
}

// complain logs err, unless it is the one in last.
func (s *Server) complain(last *string, err error) {
	if err == nil {
		*last = ""
	} else if err.Error() != *last {
		*last = err.Error()
		s.log(Failed, "%v", err)
	}
}

func (s *Server) summary() string {
	m := s.Machine()
	return fmt.Sprintf("%s with %s on the schedule %q, next at %s", m.Config.Repos[0].Repo, job.Plural(m.Config.Slots, "slot"), m.Config.Schedule, s.next.Local().Format("Jan 2 15:04"))
}
