import { readOperand } from "../files.ts";
import { type Flags, parseIntegerFlag } from "../flags.ts";
import { printStdout } from "../output.ts";
import { buildAskOptions, withInstance } from "../session.ts";

export async function runCommand(flags: Flags, operand: string): Promise<number> {
  const options = {
    ...buildAskOptions(flags),
    maxSteps: parseIntegerFlag(flags, "max-iterations"),
    system: flags.system,
  };
  const question = await readOperand(operand);
  // `investigate` needs rows. A lower `share` in the options file takes precedence, and the question is rejected.
  return withInstance(flags, { model: "required", database: "required", defaults: { share: "rows" } }, async (qw) => {
    const { text, raw } = await qw.investigate(question, options);
    printStdout(`${flags.raw ? JSON.stringify(raw, null, 2) : text}\n`);
    return 0;
  });
}
