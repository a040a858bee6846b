package redact

// format is a kind of token: one of the marks, and then at least as many bytes as body says.
type format struct {
	marks string // separated by spaces
	body  run
}

// prefixedFormats lists the tokens that start with their mark. The facts are
// those that secret scanners such as gitleaks go by. The shorter a mark is, the
// closer its count is to the real length, so that names in code do not match.
func prefixedFormats() []format {
	return []format{
		// Code hosts and CI.
		{"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", run{wordChars, 30}},                                                              // GitHub
		{"glpat- gldt- glrt- glrtr- glcbt- glptt- glft- glffct- glimt- glagent- gloas- glsoat- glwt- GR1348941", run{dotted, 20}}, // GitLab
		{"ATATT3 ATCTT3", run{anyBase64, 60}},                                                                                     // Atlassian
		{"ATBB", run{alnum, 32}},                                                                                                  // Bitbucket
		{"CCIPAT_ CCIPRJ_", run{wordChars, 40}},                                                                                   // CircleCI
		{"bkua_ squ_ sqp_ sqa_", run{hexDigits, 40}},                                                                              // Buildkite, SonarQube
		{"sgp_", run{wordChars, 40}},                                                                                              // Sourcegraph
		{"API-", run{upperOrDigit, 26}},                                                                                           // Octopus Deploy

		// Package registries.
		{"npm_", run{alnum, 30}},
		{"pypi-Ag", run{urlSafe, 40}},
		{"rubygems_", run{hexDigits, 48}},
		{"dckr_pat_ dckr_oat_", run{urlSafe, 24}}, // Docker Hub
		{"CLOJARS_", run{alnum, 60}},
		{"oy2", run{lowers | digits, 43}}, // NuGet
		{"AKCp cmVmdGtu", run{alnum, 56}}, // Artifactory

		// Models.
		{"sk-ant-", run{urlSafe, 20}},                        // Anthropic
		{"sk-proj- sk-svcacct- sk-admin-", run{urlSafe, 40}}, // OpenAI
		{"sk-", run{alnum, 32}},                              // OpenAI, DeepSeek and others
		{"sk-or-v1-", run{alnum, 32}},                        // OpenRouter
		{"hf_ api_org_", run{alnum, 30}},                     // Hugging Face
		{"gsk_ xai- pplx-", run{alnum, 48}},                  // Groq, xAI, Perplexity
		{"r8_", run{alnum, 37}},                              // Replicate
		{"nvapi- pcsk_ lsv2_pt_ lsv2_sk_", run{urlSafe, 40}}, // NVIDIA, Pinecone, LangSmith

		// Clouds and hosts.
		{"AKIA ASIA", run{upperOrDigit, 16}},             // AWS
		{"ABSK bedrock-api-key-", run{base64Chars, 100}}, // Amazon Bedrock
		{"AIza", run{urlSafe, 35}},                       // Google
		{"ya29.", run{dotted, 24}},                       // Google
		{"GOCSPX-", run{urlSafe, 24}},                    // Google
		{"1//0", run{urlSafe, 40}},                       // Google
		{"LTAI", run{alnum, 20}},                         // Alibaba Cloud
		{"dop_v1_ doo_v1_ dor_v1_", run{hexDigits, 40}},  // DigitalOcean
		{"v1.0-", run{hexDigits | dash, 170}},            // Cloudflare
		{"fo1_ HRKU- tk-us-", run{urlSafe, 36}},          // Fly.io, Heroku, Scalingo
		{"fm1a_ fm1r_ fm2_", run{base64Chars, 100}},      // Fly.io
		{"nfp_", run{alnum, 36}},                         // Netlify
		{"sha256~", run{urlSafe, 43}},                    // OpenShift
		{"pul-", run{hexDigits, 40}},                     // Pulumi
		{"ico-", run{alnum, 32}},                         // Infracost
		{"tskey- dnkey-", run{urlSafe, 30}},              // Tailscale, Defined Networking

		// Data.
		{"dapi", run{hexDigits, 32}},                              // Databricks
		{"pscale_tkn_ pscale_pw_ pscale_oauth_", run{dotted, 32}}, // PlanetScale
		{"sbp_", run{hexDigits, 40}},                              // Supabase
		{"sb_secret_", run{urlSafe, 30}},                          // Supabase

		// Stores of secrets.
		{"hvs. hvb. hvr.", run{urlSafe, 24}},             // Vault
		{"dp.pt. dp.st. dp.sa. dp.ct.", run{dotted, 40}}, // Doppler
		{"ops_eyJ", run{anyBase64, 100}},                 // 1Password
		{"A3-", run{upperOrDigit | dash, 36}},            // 1Password
		{"AGE-SECRET-KEY-1", run{upperOrDigit, 58}},

		// Chat and mail.
		{"xoxa- xoxb- xoxc- xoxe- xoxe.xoxb- xoxe.xoxp- xoxo- xoxp- xoxr- xoxs- xapp-1-", run{urlSafe, 16}}, // Slack
		{"SG.", run{dotted, 60}},                 // SendGrid
		{"SK", run{hexDigits, 32}},               // Twilio
		{"xkeysib- xsmtpsib-", run{urlSafe, 64}}, // Brevo
		{"EAAC EAAM", run{alnum, 100}},           // Facebook

		// Payments and shops.
		{"sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_", run{alnum, 16}},             // Stripe
		{"whsec_", run{base64Chars, 24}},                                                      // Stripe
		{"shpat_ shpca_ shppa_ shpss_", run{hexDigits, 32}},                                   // Shopify
		{"sq0atp- sq0csp-", run{urlSafe, 22}},                                                 // Square
		{"access-sandbox- access-development- access-production-", run{hexDigits | dash, 36}}, // Plaid
		{"FLWSECK- FLWSECK_TEST-", run{urlSafe, 12}},                                          // Flutterwave
		{"shippo_live_ shippo_test_ duffel_live_ duffel_test_", run{urlSafe, 40}},
		{"EZAK EZTK", run{alnum, 54}}, // EasyPost

		// Monitoring.
		{"glc_ glsa_ eyJrIjoi", run{anyBase64, 32}}, // Grafana
		{"sntrys_ sntryu_", run{anyBase64, 60}},     // Sentry
		{"NRAK- NRII- NRJS-", run{urlSafe, 19}},     // New Relic
		{"dt0c01.", run{dotted, 80}},                // Dynatrace

		// Other services.
		{"lin_api_ lin_oauth_ ntn_", run{alnum, 40}}, // Linear, Notion
		{"figd_ PMAK- fio-u-", run{urlSafe, 40}},     // Figma, Postman, Frame.io
		{"p8e- pnu_", run{alnum, 32}},                // Adobe, Prefect
		{"rdme_", run{alnum, 70}},                    // ReadMe
		{"tfp_", run{dotted, 59}},                    // Typeform
		{"sm_pat_ sm_aat_ sm_sat_", run{alnum, 16}},  // SettleMint
		{"s-s4t2ud- s-s4t2af-", run{hexDigits, 64}},  // 42
	}
}

// markedFormat is a token with its mark in the middle.
type markedFormat struct {
	lead run
	format
}

func markedFormats() []markedFormat {
	return []markedFormat{
		{run{keyChars, 3}, format{"7Q~ 8Q~", run{keyChars, 31}}},  // Microsoft Entra
		{run{alnum, 52}, format{"JQQJ9", run{base64Chars, 20}}},   // Azure
		{run{alnum, 14}, format{".atlasv1.", run{anyBase64, 60}}}, // Terraform
		{run{digits, 8}, format{":AA", run{urlSafe, 32}}},         // Telegram
		{run{hexDigits, 32}, format{"-us", run{digits, 1}}},       // Mailchimp
	}
}

// webhookFormats lists the addresses whose rest is a secret. The mark itself stays readable.
func webhookFormats() []format {
	const path = urlSafe | plusAndSlash
	return []format{
		{"hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/", run{path, 24}},
		{"discord.com/api/webhooks/ discordapp.com/api/webhooks/", run{path, 40}},
		{"/IncomingWebhook/", run{path, 32}}, // Microsoft Teams
	}
}
