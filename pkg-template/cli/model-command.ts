// Any program that reads a prompt on stdin and writes its reply on stdout, as the model.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Message, ModelFunction, ToolSpec } from "querywright";

const MAX_REPLY_LENGTH = 4 << 20;
const TERMINATION_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** Programs take no tool definitions, so the prompt describes the tools and a way to call them in text. */
function formatToolInstructions(tools: readonly ToolSpec[]): string {
  const definitions = tools.map(({ name, description, inputSchema }) =>
    JSON.stringify({ name, description, inputSchema }),
  );
  return `To use a tool, reply with only <tool_call>{"name": "…", "arguments": {…}}</tool_call>, and its result will follow. \
When you need no more tools, reply without that tag. The tools are:\n${definitions.join("\n")}`;
}

function formatPrompt(messages: readonly Message[], tools: readonly ToolSpec[]): string {
  const turns = messages.map(({ role, content, toolCalls = [] }) => {
    const calls = toolCalls.map(
      ({ name, input }) => `<tool_call>${JSON.stringify({ name, arguments: input })}</tool_call>`,
    );
    const instructions = role === "system" && tools.length > 0 ? [formatToolInstructions(tools)] : [];
    return `<${role}>\n${[content, ...calls, ...instructions].filter(Boolean).join("\n\n")}\n</${role}>`;
  });
  return `${turns.join("\n\n")}\n\nWrite only the assistant's next message, without its tags.\n`;
}

const TOOL_CALL = /<tool_call>([\s\S]*?)<\/tool_call>/g;

function parseToolCall(json: string): { name: string; input: unknown } {
  try {
    const { name, arguments: input = {} } = JSON.parse(json);
    return { name, input };
  } catch {
    throw new Error(`The model command wrote a tool call that is not valid JSON: ${json.slice(0, 200)}`);
  }
}

/** Yields the chunks of the command's stdout. */
async function* streamCommandOutput(command: string, input: string, env: NodeJS.ProcessEnv, signal: AbortSignal) {
  // The shell gets the user's own command, and never any of the prompt. A process group lets its descendants be killed.
  const usesProcessGroup = process.platform !== "win32";
  const child = spawn(command, { shell: true, env, detached: usesProcessGroup });
  const killChild = () => {
    try {
      if (child.pid) process.kill(usesProcessGroup ? -child.pid : child.pid);
    } catch {
      // The process has already exited.
    }
  };
  signal.addEventListener("abort", killChild);
  // A detached process group does not receive the terminal's SIGINT.
  const onSignal = (name: NodeJS.Signals) => {
    killChild();
    process.exit(128 + constants.signals[name]);
  };
  for (const name of TERMINATION_SIGNALS) process.on(name, onSignal);
  let stderrTail = "";
  child.stderr.setEncoding("utf8").on("data", (text) => {
    stderrTail = (stderrTail + text).slice(-1000);
  });
  // A program may answer without reading its input.
  child.stdin.on("error", () => {}).end(input);
  try {
    const closed = once(child, "close");
    yield* child.stdout.setEncoding("utf8") as AsyncIterable<string>;
    const [status, killedBy] = await closed;
    if (status !== 0)
      throw new Error(`The model command ended with ${killedBy ?? `status ${status}`}. ${stderrTail.trim()}`);
  } finally {
    if (child.exitCode === null) killChild();
    signal.removeEventListener("abort", killChild);
    for (const name of TERMINATION_SIGNALS) process.off(name, onSignal);
  }
}

/** `name`, if defined, is passed to the program as QUERYWRIGHT_MODEL. */
export function createCommandModel(command: string, name: string | undefined): ModelFunction {
  const env = { ...process.env, ...(name && { QUERYWRIGHT_MODEL: name }) };
  const model: ModelFunction = async ({ messages, tools = [], signal }) => {
    let text = "";
    for await (const chunk of streamCommandOutput(command, formatPrompt(messages, tools), env, signal)) {
      text += chunk;
      // The core refuses a reply of this length, so a program that never stops need not be read further.
      if (text.length > MAX_REPLY_LENGTH) break;
    }
    if (tools.length === 0) return text;
    const calls = [...text.matchAll(TOOL_CALL)].map(([, json = ""]) => parseToolCall(json));
    return { text: text.replace(TOOL_CALL, "").trim(), toolCalls: calls };
  };
  return Object.assign(model, { id: name ?? command.trim().split(/\s/, 1)[0] });
}
