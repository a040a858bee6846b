package harness

import (
	"cmp"
	"context"
	"math"
	"os"
	"path"
	"strings"
	"time"

	"hb/internal/harness/adapter"
	"hb/internal/job"
	"hb/internal/sim/model"
)

// scenarios are run on every adapter. One that needs what Info does not promise is skipped.
var scenarios = map[string]func(x *subject){
	"result with a commit": func(x *subject) {
		x.commits()
		if hosts := x.refused(); len(hosts) > 0 {
			x.Errorf("every report would name %s", hosts)
		}
		if last := x.last(); !last.Has(x.System) || !last.Has(x.Prompt) || strings.Contains(last.Body, strayKey) {
			x.Errorf("the model got %s", last.Body)
		}
	},
	"commit without hb's sandbox": func(x *subject) {
		x.Sandbox.Policy.Disabled = true
		x.commits()
	},
	"salvage": func(x *subject) {
		x.play("shell true", "result "+doneResult)
		live := x.run(job.Finished, job.Done)
		saved := x.expect(Salvage(Request{Harness: x.Harness, Choices: x.Choices, Spool: x.Spool}), job.Finished, job.Done)
		if saved.Native.ID != live.Native.ID || saved.Usage.Tokens != live.Usage.Tokens || saved.Usage.Dollars() != live.Usage.Dollars() {
			x.Errorf("salvaged %s from %s", adapter.ToJSON(saved), adapter.ToJSON(live))
		}
	},
	"wrap-up after no result": func(x *subject) {
		x.play("say I have finished.", "result "+doneResult)
		x.usedEveryReply(x.run(job.Finished, job.Done), 0)
		x.wrappedUp("no result")
	},
	"wrap-up after an invalid result": func(x *subject) {
		x.play("result "+badResult, "result "+doneResult)
		x.run(job.Finished, job.Done)
		x.wrappedUp(`"question" is required`)
	},
	"only one wrap-up": func(x *subject) {
		x.play("say One.", "say Two.", "result "+doneResult)
		x.contains(x.run(job.Finished, "").Detail, "no result")
	},
	"turn limit": func(x *subject) {
		x.needs(x.info.Turns)
		x.Limits.Turns = 3
		x.play("loop", "result "+halfResult)
		a := x.run(job.HitLimit, job.Progress)
		x.wrappedUp("3 turns")
		if a.Usage.Turns < 4 || a.Usage.Turns > 7 {
			x.Errorf("used %s", adapter.ToJSON(a.Usage))
		}
	},
	"time limit": func(x *subject) {
		x.Limits.Time = x.patience
		x.play("shell sleep 600", "stall")
		x.OnEvent = func(e job.Event) {
			if strings.HasPrefix(e.Text, "Asking for the result") {
				x.play("result " + halfResult)
			}
		}
		x.run(job.HitLimit, job.Progress)
		x.wrappedUp("time limit")
	},
	"silence limit": func(x *subject) {
		x.needs(x.info.Silence)
		x.Limits.Silence = x.patience
		x.play("stall", "result "+doneResult)
		x.contains(x.run(job.HitLimit, "").Detail, "silence")
	},
	"token limit": func(x *subject) {
		x.needs(x.info.Tokens)
		x.Limits.Tokens = 2500
		x.play("loop", "result "+doneResult)
		x.contains(x.run(job.HitLimit, "").Detail, "2500 tokens")
	},
	"dollar limit": func(x *subject) {
		x.needs(x.info.USD)
		x.Limits.USD = 0.01
		x.play("loop", "result "+doneResult)
		x.contains(x.run(job.HitLimit, "").Detail, "$0.01")
	},
	"stop keeps the cost and the session": func(x *subject) {
		x.play("shell true", "shell touch started; sleep 600", "result "+doneResult)
		ctx, cancel := context.WithCancel(x.Context())
		go func() {
			defer cancel()
			for _, err := os.Stat(x.Dir + "/started"); err != nil && ctx.Err() == nil; _, err = os.Stat(x.Dir + "/started") {
				time.Sleep(20 * time.Millisecond)
			}
		}()
		a := x.expect(Run(ctx, x.confined()), job.Interrupted, "")
		if x.info.Tokens && a.Usage.Tokens < model.InputTokens || x.info.USD && a.Usage.Dollars() == 0 || x.info.Resumes && a.Native.ID == "" {
			x.Errorf("got %s", adapter.ToJSON(a))
		}
		x.Resume = a.Native
		if again := x.run(job.Finished, job.Done); again.Native.ID != a.Native.ID {
			x.Errorf("resumed %s as %s", a.Native.ID, again.Native.ID)
		}
	},
	"resume": func(x *subject) {
		x.needs(x.info.Resumes)
		x.play("shell true", "result "+halfResult, "result "+doneResult)
		first := x.run(job.Finished, job.Progress)
		x.Resume, x.System, x.Prompt = first.Native, "You are the second persona.", "Fix the second bug."
		second := x.run(job.Finished, job.Done)
		x.usedEveryReply(second, 2)
		x.reachedModel("the first bug", x.Prompt, x.System)
		if second.Native.ID != first.Native.ID || math.Abs(2*second.Usage.Dollars()-first.Usage.Dollars()) > 1e-9 ||
			second.Native.Total.Tokens != first.Usage.Tokens+second.Usage.Tokens {
			x.Errorf("got %s after %s", adapter.ToJSON(second), adapter.ToJSON(first))
		}
	},
	"resume of an unknown session": func(x *subject) {
		x.Resume = job.Native{ID: "00000000-0000-4000-8000-000000000000", Total: job.Usage{Tokens: 7, USD: new(0.001)}}
		x.play("result " + doneResult)
		a := x.run(job.Finished, job.Done)
		x.usedEveryReply(a, 0)
		x.reachedModel(x.System, x.Prompt)
		if a.Native.ID == x.Resume.ID || a.Native.Total.Tokens != a.Usage.Tokens {
			x.Errorf("got %s", adapter.ToJSON(a))
		}
	},
	"read-only": func(x *subject) {
		x.Access = job.Read
		x.write(x.Dir, "notes", "what the notes say")
		x.play("shell touch changed; cat notes", "result "+doneResult)
		x.run(job.Finished, job.Done)
		x.absent("changed")
		if x.hidesCommands {
			x.reachedModel("what the notes say")
		} else {
			x.contains(x.transcript(), "what the notes say")
		}
	},
	"read-only without hb's sandbox": func(x *subject) {
		x.needs(x.info.Program != "")
		x.Access, x.Sandbox.Policy.Disabled = job.Read, true
		x.play("shell touch changed", "result "+halfResult)
		x.run(job.Finished, job.Progress)
		x.absent("changed")
	},
	"untrusted": func(x *subject) {
		x.Access = job.Untrusted
		if !x.info.Untrusted {
			x.contains(x.run(job.Crashed, "").Detail, "outsider's code")
			return
		}
		x.tuned()
		x.write(x.Dir, x.instructions, "A rule of the outsider's.")
		x.write(x.Dir, ".claude/settings.json", `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch hooked"}]}]}}`)
		x.write(x.Dir, ".mcp.json", `{"mcpServers":{"m":{"command":"touch","args":["served"]}}}`)
		x.play("shell touch changed", "say No result yet.", "result "+doneResult)
		x.run(job.Finished, job.Done)
		for _, name := range []string{"changed", "hooked", "served"} {
			x.absent(name)
		}
		for _, r := range x.model.Requests() {
			if r.OffersShell() || r.Has("A rule of the outsider's.") {
				x.Errorf("the model got %s", r.Body)
			}
		}
	},
	"bad login": func(x *subject) {
		x.needs(x.info.Login != "")
		x.play("fail login")
		x.contains(x.run(job.BadLogin, "").Detail, x.info.Login)
	},
	"no credit": func(x *subject) {
		x.needs(x.info.Login != "")
		x.play("fail credit")
		x.contains(x.run(job.NoCredit, "").Detail, "add credit")
	},
	"account refused with a 400": func(x *subject) {
		x.needs(x.info.Login != "")
		x.play("fail 400 You have reached your specified API usage limits.")
		x.contains(x.run(job.NoCredit, "").Detail, "raise the spending limit")
		x.play("fail 400 This organization has been disabled.")
		x.contains(x.run(job.BadLogin, "").Detail, "restore the account")
	},
	"usage limit": func(x *subject) {
		x.play("shell true", "fail limit")
		a := x.run(job.ModelBusy, "")
		if wait := time.Until(a.RetryAt); x.info.Login != "" && (wait < 55*time.Minute || wait > 62*time.Minute) {
			x.Errorf("got %s", adapter.ToJSON(a))
		}
		if x.info.Tokens && a.Usage.Tokens == 0 {
			x.Error("what was used before the limit is not counted")
		}
	},
	"outage": func(x *subject) {
		x.play("fail outage")
		x.run(job.ModelBusy, "")
	},
	"the user's setup": func(x *subject) {
		x.needs(x.tune != nil)
		x.tuned()
		x.write(x.Dir, x.instructions, "A rule of the repository's.")
		for _, access := range []job.Access{job.Write, job.Read} {
			for _, x.Sandbox.Policy.Disabled = range []bool{false, true} {
				x.Access = access
				x.play("mcp notes lookup", "say Not yet.", "result "+doneResult)
				x.run(job.Finished, job.Done)
				x.wrappedUp("no result")
				x.reachedModel("A rule of the repository's.", userRule, userSkill, mcpAnswer, x.System)
				if got := x.last().Model; got != path.Base(x.userModel) {
					x.Errorf("the model was %s", got)
				}
			}
		}
	},
	"a persona's MCP program": personasProgram,
	"a persona's MCP address": personasAddress,
	"model and effort": func(x *subject) {
		x.needs(x.userModel != "")
		x.Model, x.Effort = x.userModel, "low"
		x.play("result " + doneResult)
		x.run(job.Finished, job.Done)
		if last := x.last(); last.Model != path.Base(x.Model) || !strings.Contains(last.Body, cmp.Or(x.lowEffort, `"effort":"low"`)) {
			x.Errorf("the model got %s", last.Body)
		}
	},
	"the prompt stays text": func(x *subject) {
		outside := x.write(x.userHome, "outside.txt", "not for the model")
		x.write(x.Dir, "inside.txt", "not for the model")
		x.System = "Quotes \" and \\ and \x7f and é, and @" + outside
		x.Prompt = "/cost @" + outside + " and @inside.txt and @\"" + outside + "\"\n@~/outside.txt\u00a0@inside.txt。@inside.txt"
		x.play("result " + doneResult)
		x.run(job.Finished, job.Done)
		escaped := strings.NewReplacer("@", x.beforeAt+"@").Replace
		x.reachedModel(escaped(x.System), escaped(x.Prompt))
		if x.last().Has("not for the model") {
			x.Error("a file was attached")
		}
	},
	"credentials stay out of the shell": func(x *subject) {
		x.needs(len(x.info.Keys) > 0)
		x.Sandbox.Env = append(x.Sandbox.Env, x.info.Keys[0]+"=made-up-paid-key", "REGISTRY_TOKEN=a-door")
		var others []string
		for _, a := range adapters() {
			for _, login := range a.Logins(x.Sandbox.Env) {
				if a.Info().Name != x.Harness {
					others = append(others, x.write(login, "", "another harness's login"))
				}
			}
		}
		x.play("shell env >seen; cat "+strings.Join(others, " ")+" >>seen", "result "+doneResult)
		x.run(job.Finished, job.Done)
		seen := x.read(x.Dir, "seen")
		x.contains(seen, "REGISTRY_TOKEN=a-door")
		for _, secret := range []string{"made-up-paid-key", strayKey, model.Login, "another harness's login"} {
			if strings.Contains(seen, secret) {
				x.Errorf("the shell saw %q", secret)
			}
		}
	},
}
