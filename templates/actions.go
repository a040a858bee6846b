package templates

import _ "embed"

// Workflow is the template of the GitHub Actions workflow. Its delimiters are <% and %>.
//
//go:embed actions.yml.tmpl
var Workflow string
