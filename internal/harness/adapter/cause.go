package adapter

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"hb/internal/job"
)

// A Cause is why a harness failed. It decides the ending and the remedy.
type Cause string

// The causes. Only Unknown counts against the issue, and only Busy passes without a person.
const (
	Unknown     Cause = ""
	Busy        Cause = "busy"
	BadLogin    Cause = "bad login"
	NoCredit    Cause = "no credit"
	SpendCap    Cause = "spend cap"
	NotInPlan   Cause = "not in the plan"
	Suspended   Cause = "suspended"
	Unverified  Cause = "unverified"
	NotAllowed  Cause = "not allowed"
	CloudLogin  Cause = "cloud login"
	WrongRegion Cause = "wrong region"
	Outdated    Cause = "outdated"
)

// Fail records an error in the harness's own words, followed by what to do about it.
func (s *Stream) Fail(cause Cause, message string) {
	ending, remedy := s.answer(cause)
	detail := s.info.Name + ": " + clip(strings.TrimSpace(message), maxDetail)
	if remedy != "" {
		detail += " (" + remedy + ")"
	}
	s.Stop = &Stop{Ending: ending, Detail: detail}
}

func (s *Stream) answer(cause Cause) (ending job.Ending, remedy string) {
	switch cause {
	case Busy:
		return job.ModelBusy, "hb will try again later"
	case BadLogin:
		return job.BadLogin, s.loginRemedy() + "; also check the persona's model"
	case NoCredit:
		return job.NoCredit, "add credit to the provider's account"
	case SpendCap:
		return job.NoCredit, "raise the spending limit of the provider's account, or wait until it resets"
	case NotInPlan:
		return job.NoCredit, "upgrade the account's plan, or use another account or model"
	case Suspended:
		return job.BadLogin, "have the provider restore the account, or use another"
	case Unverified:
		return job.BadLogin, "verify the account with the provider"
	case NotAllowed:
		return job.BadLogin, "ask the account's administrator to allow this use and to check its payments, or use another account"
	case CloudLogin:
		return job.BadLogin, "renew your cloud's credentials, and check with `hb doctor` that a session gets them"
	case WrongRegion:
		return job.BadLogin, "the provider does not serve this machine's location: check any VPN or proxy"
	case Outdated:
		return job.BadLogin, "update " + s.info.Program
	}
	return job.Crashed, ""
}

func (s *Stream) loginRemedy() string {
	if s.provider != nil {
		return "check your credentials for " + s.provider.Name + ", and " + s.provider.Remedy()
	}
	return fmt.Sprintf("run `%s`, or name %s under `env` in the config", s.info.Login, s.info.Keys[0])
}

// CauseInWords recognises what providers say about an account, which any harness may pass on. Ask it before
// CauseOfStatus: these come as a 400, which looks like a crash, or as a 429, which looks as if it would pass.
func CauseInWords(message string) Cause {
	switch {
	case Says(message, "spend cap", "spending cap", "specified api usage limit", "specified workspace api usage limit", "billing_hard_limit", "billing hard limit"):
		return SpendCap
	case Says(message, "credit balance", "credits_balance", "credits are depleted", "out of credits", "insufficient_quota", "insufficient balance", "billing_not_active"):
		return NoCredit
	case Says(message, "with your chatgpt plan, upgrade", "usage_not_included"):
		return NotInPlan
	case Says(message, "disabled organization", "organization has been disabled", "account is on hold", "account_deactivated", "has been deactivated", "has been suspended"):
		return Suspended
	case Says(message, "organization must be verified", "verify your account"):
		return Unverified
	case Says(message, "organization has disabled"):
		return NotAllowed
	case Says(message, "could not load the default credentials", "could not load credentials", "security token included in the request"):
		return CloudLogin
	case Says(message, "location is not supported", "unsupported_country", "territory not supported"):
		return WrongRegion
	case Says(message, "api key not valid", "api key expired", "invalid_grant"):
		return BadLogin
	}
	return Unknown
}

// CauseOfStatus sorts a provider's HTTP status.
func CauseOfStatus(status int) Cause {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusNotFound:
		return BadLogin
	case status == http.StatusPaymentRequired:
		return NoCredit
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return Busy
	}
	return Unknown
}

// Says reports whether message holds, in any case, one of the lower-case phrases.
func Says(message string, phrases ...string) bool {
	message = strings.ToLower(message)
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(message, p) })
}
