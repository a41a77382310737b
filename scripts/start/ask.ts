// One question to the sample shop.
import loadSqlite from "@sqlite.org/sqlite-wasm";
import type { Endpoint } from "../../pkg-template/cli/endpoint.ts";
import { createStagePrinter, printStdout } from "../../pkg-template/cli/output.ts";
import { buildShopSql, shopExamples } from "../../samples/shop.ts";

const PACKAGE_URL = new URL("../../pkg/index.node.js", import.meta.url).href;
/** A local model on a slow machine can take minutes. */
const TIMEOUT_MS = 600_000;

/** Prints the trace, the query and the rows. */
export async function askShop(question: string, { provider, ...service }: Endpoint): Promise<void> {
  const api: typeof import("querywright") = await import(PACKAGE_URL);
  const sqlite3 = await loadSqlite();
  const qw = await api.open({
    database: api.sqlite(new sqlite3.oo1.DB().exec(buildShopSql()), { sqlite3 }),
    model: api[provider](service),
    examples: shopExamples,
    timeoutMs: TIMEOUT_MS,
  });
  const answer = await qw.ask(question, { onStage: createStagePrinter(process.stdout) });
  if (answer.status === "declined")
    return printStdout(`\nNo query for this (${answer.reason}): ${answer.explanation}\n`);
  const warnings = answer.warnings.map(({ message }) => `warning: ${message}`);
  const parts = [answer.query, answer.explanation, ...warnings, api.format(answer, "box")];
  printStdout(`\n${parts.filter(Boolean).join("\n\n")}`);
}
