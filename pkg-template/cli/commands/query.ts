import { format, formatModes } from "querywright";
import { formatChoices, matchSelections, validateChooseFlags } from "../choices.ts";
import { readOperand } from "../files.ts";
import { type Flags, parseEnumFlag } from "../flags.ts";
import { formatCount, printStderr, printStdout } from "../output.ts";
import { buildAskOptions, withInstance } from "../session.ts";

const DECLINED_EXIT_CODE = 3;

export async function runCommand(flags: Flags, operand: string): Promise<number> {
  const mode = parseEnumFlag(flags, "format", formatModes) ?? "box";
  // A shell passes `--separator '\t'` as two characters.
  const layout = { header: !flags["no-header"], separator: flags.separator?.replaceAll("\\t", "\t") };
  // A bad separator should fail before the model is called.
  format({ columns: [], types: [], rows: [], truncated: false }, mode, layout);
  const options = buildAskOptions(flags);
  const selections = flags.choose ?? [];
  validateChooseFlags(selections);
  const question = await readOperand(operand);
  const queryOnly = flags["query-only"];

  return withInstance(flags, { model: "required", database: queryOnly ? "optional" : "required" }, async (qw) => {
    let result = await qw[queryOnly ? "translate" : "ask"](question, options);
    const choose = matchSelections(selections, (result.status === "declined" && result.choices) || []);
    if (Object.keys(choose).length > 0) result = await qw.ask(question, { ...options, choose });
    if (result.status === "declined") {
      printStderr(`No query for this (${result.reason}): ${result.explanation}`);
      if (result.choices) printStderr(formatChoices(result.choices));
      return DECLINED_EXIT_CODE;
    }
    if (result.status === "translated") {
      printStderr(result.language);
      printStdout(`${result.query}\n`);
    } else {
      if (process.stdout.isTTY) printStderr([result.query, result.explanation].filter(Boolean).join("\n\n"));
      printStdout(format(result, mode, layout));
      if (result.truncated)
        printStderr(`Only the first ${formatCount(result.rows.length, "row")}. Raise --max-rows for more.`);
    }
    for (const warning of result.warnings) printStderr(`warning: ${warning.message}`);
    return 0;
  });
}
