import type { Diagnostic } from "querywright";
import { getDisplayWidth } from "../../format/display-width.ts";
import { readOperand } from "../files.ts";
import type { Flags } from "../flags.ts";
import { printStderr, printStdout } from "../output.ts";
import { withInstance } from "../session.ts";

/** The number of characters printed on each side of a diagnostic's start. */
const CONTEXT_LENGTH = 60;

/** Formats the position, the message, and the source line with the span underlined. */
function formatDiagnostic(query: string, { severity, code, message, help, start, end }: Diagnostic): string {
  const precedingLines = query.slice(0, start).split("\n");
  const before = precedingLines.at(-1) ?? "";
  const [rest = ""] = query.slice(start).split(/\r?\n/, 1);
  const prefix = before.slice(-CONTEXT_LENGTH).replaceAll("\t", " ");
  const excerpt = rest.slice(0, 2 * CONTEXT_LENGTH).replaceAll("\t", " ");
  const underline =
    " ".repeat(getDisplayWidth(prefix)) + "^".repeat(Math.max(1, getDisplayWidth(excerpt.slice(0, end - start))));
  const lines = [
    `${precedingLines.length}:${before.length + 1} ${severity} ${code}: ${message}`,
    prefix + excerpt,
    underline,
  ];
  return (help ? [...lines, `help: ${help}`] : lines).join("\n  ");
}

export async function runCommand(flags: Flags, operand: string): Promise<number> {
  const query = await readOperand(operand);
  return withInstance(flags, { database: "optional" }, async (qw) => {
    const verdict = qw.check(query);
    const formattedDiagnostics = verdict.diagnostics.map((diagnostic) => formatDiagnostic(query, diagnostic));
    if (flags.json) printStdout(`${JSON.stringify(verdict, null, 2)}\n`);
    else if (flags.fix) {
      const validQuery = verdict.fixed ?? (verdict.ok ? query : undefined);
      formattedDiagnostics.forEach(printStderr);
      if (validQuery !== undefined) printStdout(`${validQuery.trimEnd()}\n`);
      return validQuery === undefined ? 1 : 0;
    } else {
      const summary = verdict.fixed ? [`With safe fixes:\n${verdict.fixed}`] : verdict.ok ? ["ok"] : [];
      printStdout(`${[...formattedDiagnostics, ...summary].join("\n\n")}\n`);
    }
    return verdict.ok ? 0 : 1;
  });
}
