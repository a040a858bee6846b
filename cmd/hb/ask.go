package main

import (
	"context"
	"errors"
	"strings"

	"charm.land/huh/v2"

	"hb/cmd/hb/internal/setup"
	"hb/internal/redact"
)

// asker prompts if a person is there and wants it. Otherwise every proposal stands.
func (a *app) asker(ctx context.Context, unattended bool) setup.Asker {
	if unattended || !isTerminal(a.stdin) || !isTerminal(a.stderr) {
		return setup.Unattended{}
	}
	return terminalAsker{ctx, a}
}

// terminalAsker prompts on standard error, which leaves standard output to the result.
type terminalAsker struct {
	ctx context.Context
	*app
}

func (t terminalAsker) Choose(question string, options []string, answer string) (string, error) {
	choices := make([]huh.Option[string], len(options))
	for i, option := range options {
		choices[i] = huh.NewOption(redact.Plain(option), option)
	}
	err := t.run(huh.NewSelect[string]().Title(question).Options(choices...).Value(&answer))
	return answer, err
}

func (t terminalAsker) Input(question, answer string) (string, error) {
	err := t.run(huh.NewInput().Title(question).Value(&answer))
	return strings.TrimSpace(answer), err
}

func (t terminalAsker) Confirm(question string) (yes bool, err error) {
	err = t.run(huh.NewConfirm().Title(question).Value(&yes))
	return yes, err
}

func (t terminalAsker) run(field huh.Field) error {
	err := huh.NewForm(huh.NewGroup(field)).WithInput(t.stdin).WithOutput(t.stderr).RunWithContext(t.ctx)
	if errors.Is(err, huh.ErrUserAborted) || t.ctx.Err() != nil {
		return errors.New("cancelled; nothing was changed")
	}
	return err
}
