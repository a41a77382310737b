import type { Flags } from "../flags.ts";
import { printStdout } from "../output.ts";
import { withInstance } from "../session.ts";

/** A token budget larger than any schema, so that nothing is omitted. */
const UNLIMITED = { schemaTokens: 2 ** 28 };

export function runCommand(flags: Flags): Promise<number> {
  return withInstance(flags, { database: "optional" }, async (qw) => {
    if (flags.json) printStdout(`${JSON.stringify(qw.schema, null, 2)}\n`);
    else {
      const { schema, error } = await qw.with(UNLIMITED).tools().get_schema.execute();
      if (error) throw new Error(error);
      printStdout(`${String(schema).trimEnd()}\n`);
    }
    return 0;
  });
}
