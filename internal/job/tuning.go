package job

// Tuning is what a persona adds to its harness, on top of the user's own setup.
type Tuning struct {
	MCP []MCPServer
	// UsersServers names those of the user's own MCP servers that a sandboxed session has.
	UsersServers []string
	Args         []string // the harness's own arguments
	// Settings is the text of a file in the harness's own format, such as its permission rules.
	Settings string
}

// MCPServer is a program that speaks MCP on its standard streams, or an address.
type MCPServer struct {
	Name    string
	Command []string
	URL     string
	Env     []string // names of the variables of hb's that the program gets; with a URL, the one that holds the bearer token
}
