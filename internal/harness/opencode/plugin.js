// hb's plugin for OpenCode. opencode.go puts the constant "hb" in front of it.
import fs from "node:fs"
import path from "node:path"

// A longer wait for the provider is a usage limit, which hb waits out without a process.
const maxWait = 60_000

const say = (type, fields) => process.stdout.write(JSON.stringify({ type, ...fields }) + "\n")
const quit = (type, fields) => new Promise(() => process.stdout.write(JSON.stringify({ type, ...fields }) + "\n", () => process.exit(1)))

// OpenCode adds a line to each config file without "$schema", as it starts and again as it ends.
// That must not reach a commit. The result is the files that had it.
function withoutSchema(names) {
  const added = '{\n  "$schema": "https://opencode.ai/config.json",'
  return names.filter((name) => {
    const file = path.join(hb.dir, name)
    const text = fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs > hb.started ? fs.readFileSync(file, "utf8") : ""
    if (!text.startsWith(added)) return false
    fs.writeFileSync(file, "{" + text.slice(added.length))
    return true
  })
}

// The last rule that matches wins, and an agent's rules follow the general ones.
function denyLast(holder) {
  const rules = (holder.permission ??= {})
  for (const tool of Object.keys(hb.deny)) {
    delete rules[tool]
    rules[tool] = hb.deny[tool]
  }
}

function configure(config) {
  config.snapshot = false
  config.experimental = { ...config.experimental, continue_loop_on_deny: true }
  config.instructions = [...(config.instructions ?? []), hb.system]
  config.permission = { external_directory: hb.outside, ...config.permission }
  for (const holder of [config, ...Object.values(config.agent ?? {})]) denyLast(holder)
  config.mcp ??= {}
  for (const { Name, Command, URL, Env } of hb.servers ?? []) {
    const environment = Object.fromEntries((Env ?? []).filter((name) => name in process.env).map((name) => [name, process.env[name]]))
    const headers = Object.fromEntries(Object.values(environment).map((token) => ["Authorization", "Bearer " + token]))
    config.mcp[Name] = URL ? { type: "remote", url: URL, headers } : { type: "local", command: Command, environment }
  }
  if (hb.wrapUp) config.mcp = {}
}

export default async function ({ directory }) {
  // A session that began in another folder would go on there, paid for and unheard.
  if (fs.realpathSync(directory) !== fs.realpathSync(hb.dir)) {
    await quit("error", { error: { data: { message: "the session belongs to " + directory } } })
  }
  const changed = withoutSchema(hb.configs)
  process.on("exit", () => withoutSchema(changed))
  return {
    config: async (config) => configure(config),
    "shell.env": async (_, { env }) => hb.hidden.forEach((name) => (env[name] = "")),
    "chat.message": async ({ sessionID }, { message: { model } }) => say("hb_session", { sessionID, model: model && model.providerID + "/" + model.modelID }),
    "tool.execute.before": async ({ tool }, { args }) => say("hb_tool", { part: { tool, state: { input: args } } }),
    event: async ({ event: { type, properties } }) => {
      // OpenCode would only call this an unexpected error.
      if (type === "session.error" && properties.error?.data?.message?.startsWith("Model not found")) say("error", properties)
      if (type !== "session.status" || properties.status.type !== "retry") return
      const { message, next } = properties.status
      if (next - Date.now() > maxWait) await quit("hb_limit", { message, next: Math.round(next) })
      say("hb_retry", { message })
    },
  }
}
