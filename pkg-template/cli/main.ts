#!/usr/bin/env node
// The `querywright` command. Each command is a chunk of its own, so none loads what only another needs.
import { COMMANDS, type CommandName, type Flags, formatHelp, parseCommandLine, UsageError } from "./flags.ts";
import { printStderr, printStdout } from "./output.ts";
import { getVersion } from "./version.ts";

type Command = { runCommand(flags: Flags, operand: string): Promise<number> };

const LOADERS: Record<CommandName, () => Promise<Command>> = {
  query: () => import("./commands/query.ts"),
  ask: () => import("./commands/ask.ts"),
  check: () => import("./commands/check.ts"),
  schema: () => import("./commands/schema.ts"),
  eval: () => import("./commands/eval.ts"),
  mcp: () => import("./commands/mcp.ts"),
  config: () => import("./commands/config.ts"),
};

const isCommand = (name: string | undefined): name is CommandName => Object.hasOwn(COMMANDS, name ?? "");

async function main([name, ...args]: string[]): Promise<number> {
  if (name === "--version" || name === "-V") printStdout(`${getVersion()}\n`);
  else if (name === "help" || name === "--help" || name === "-h")
    printStdout(formatHelp(isCommand(args[0]) ? args[0] : undefined));
  else if (!isCommand(name)) throw new UsageError(name ? `There is no command "${name}".` : formatHelp().trimEnd());
  else {
    const { flags, operand } = parseCommandLine(name, args);
    if (!flags.help) return (await LOADERS[name]()).runCommand(flags, operand);
    printStdout(formatHelp(name));
  }
  return 0;
}

// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

const args = process.argv.slice(2);
process.exitCode = await main(args).catch((error: Error) => {
  const usage = error instanceof UsageError;
  const hint = usage ? `\nSee \`querywright ${isCommand(args[0]) ? `${args[0]} ` : ""}--help\`.` : "";
  printStderr(args.length === 0 ? error.message : `querywright: ${error.message}${hint}`);
  return usage ? 2 : 1;
});
