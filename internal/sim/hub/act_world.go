package hub

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// worldVerbs change GitHub itself, whoever says them.
func worldVerbs() map[string]verb {
	return map[string]verb{
		"protect BRANCH-GLOB": func(a *action) error {
			a.in.protected = append(a.in.protected, a.word(0))
			return nil
		},
		"permission LOGIN LEVEL": func(a *action) error { return a.grant(a.word(0), a.word(1)) },
		"unprotect BRANCH-GLOB": func(a *action) error {
			a.in.protected = without(a.in.protected, a.word(0))
			return nil
		},
		"scopes LIST [MORE...]": func(a *action) error {
			a.scopes = commaWords(a.words)
			return nil
		},
		"advance DURATION": func(a *action) error {
			d, err := time.ParseDuration(a.word(0))
			a.skew += d
			return err
		},
		"latency DURATION": func(a *action) (err error) {
			a.weather.latency, err = time.ParseDuration(a.word(0))
			return err
		},
		"largest-push BYTES": func(a *action) (err error) {
			a.weather.largestPush, err = strconv.ParseInt(a.word(0), 10, 64)
			return err
		},
		"drop-pushes on|off": func(a *action) error {
			a.weather.dropsWork = a.word(0) == "on"
			return nil
		},
		"logs-down on|off": func(a *action) error {
			a.weather.logsDown = a.word(0) == "on"
			return nil
		},
		"refuse-pulls REASON|off": func(a *action) error {
			a.weather.refusesPulls = strings.TrimPrefix(a.word(0), "off")
			return nil
		},
		"workflows hold|run": func(a *action) error {
			a.automations.held = a.word(0) == "hold"
			return nil
		},
		"token classic|fine-grained": func(a *action) error {
			a.fineGrained = a.word(0) == "fine-grained"
			return nil
		},
		"rename-repo OWNER/NAME": func(a *action) error {
			owner, name, _ := strings.Cut(a.word(0), "/")
			r := a.in
			r.formerName, r.nameWithOwner, r.owner, r.name = r.nameWithOwner, a.word(0), a.account(owner), name
			return nil
		},
		"visibility public|private": func(a *action) error {
			a.in.private = a.word(0) == "private"
			return nil
		},
		"lag on|off": func(a *action) error {
			a.frozen = nil
			if a.word(0) == "on" {
				a.frozen = a.freeze()
			}
			return nil
		},
		"faults SEED|off [RATE KINDS...]": (*action).setFaults,
		"down on|off|hang": func(a *action) error {
			if a.weather.hang != nil {
				close(a.weather.hang)
			}
			a.weather.down, a.weather.hang = a.word(0) == "on", nil
			if a.word(0) == "hang" {
				a.weather.hang = make(chan struct{})
			}
			return nil
		},
		"quota REMAINING": func(a *action) error {
			n, err := strconv.Atoi(a.word(0))
			if err == nil {
				a.points.current(a.now()).remaining = n
			}
			return err
		},
		"old-server on|off": func(a *action) error {
			a.oldServer = a.word(0) == "on"
			return nil
		},
	}
}

func commaWords(words []string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(words, " "), ",", " "))
}

func (a *action) setFaults() error {
	if a.word(0) == "off" {
		a.weather.rate = 0
		return nil
	}
	seed, badSeed := strconv.ParseUint(a.word(0), 10, 64)
	rate, badRate := strconv.ParseFloat(a.word(1), 64)
	if badSeed != nil || badRate != nil || rate < 0 || rate > 1 {
		return errors.New("give a whole number as the seed, and a rate from 0 to 1")
	}
	kinds := commaWords(a.words[2:])
	for _, kind := range kinds {
		if err := oneOf("a fault", kind, faultKinds[:]...); err != nil {
			return err
		}
	}
	if len(kinds) == 0 {
		kinds = faultKinds[:]
	}
	a.weather.dice, a.weather.rate, a.weather.faults = rand.New(rand.NewPCG(seed, 0)), rate, kinds
	return nil
}
