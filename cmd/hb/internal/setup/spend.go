package setup

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"hb/internal/config"
	"hb/internal/harness"
	"hb/internal/sandbox"
)

// payer names the account that pays for a harness's sessions, or is "" if that cannot be told.
func payer(ctx context.Context, name string, env []string) string {
	info, _ := harness.Describe(name)
	if _, err := exec.LookPath(info.Program); err != nil {
		return ""
	}
	account, err := harness.Account(ctx, name, sandbox.Environ(env...))
	if err != nil {
		return ""
	}
	return account
}

// chooseDayLimit returns the dollars for limits.day.usd, or "" if the default stands.
func (r *run) chooseDayLimit(ctx context.Context, a Answers) (string, error) {
	if r.DayUSD != nil {
		return dayLimit(*r.DayUSD)
	}
	if r.ask == (Unattended{}) {
		return "", nil
	}
	question := "How many dollars may hb spend in 24 hours?"
	if account := payer(ctx, a.Harness, a.Env); account != "" {
		question += " Sessions are paid for by " + account + "."
	}
	for prefix := ""; ; prefix = "That is not a number above zero. " {
		answer, err := r.ask.Input(prefix+question, fmt.Sprint(config.DefaultDayUSD))
		if err != nil || answer == "" {
			return "", err
		}
		if limit, err := dayLimit(answer); err == nil {
			return limit, nil
		}
	}
}

func dayLimit(text string) (string, error) {
	usd, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	switch {
	case err != nil || !(usd > 0 && usd < 1e12):
		return "", &config.Error{Key: "--day-usd", Problem: fmt.Sprintf("%q is not a number above zero", text), Remedy: "write it like 25 or 2.50"}
	case usd == config.DefaultDayUSD:
		return "", nil
	}
	return strconv.FormatFloat(usd, 'f', -1, 64), nil
}
