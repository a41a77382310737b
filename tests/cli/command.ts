// Runs the built command as a user would, in a directory of its own.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import loadSqlite from "@sqlite.org/sqlite-wasm";
import { afterAll, beforeEach } from "vitest";
import { buildShopSql } from "../../samples/shop.ts";
import { rootDirectory } from "../../scripts/shell.ts";
import { formatQueryReply, startModelServer } from "../support/model.ts";

export const PROGRAM = join(rootDirectory, "pkg", "cli", "main.js");
/** A directory from which the drivers resolve. */
export const DRIVERS_DIRECTORY = join(rootDirectory, "tests");
export const COUNT = "SELECT count(*) AS customers FROM customers";

/** Creates a directory with shop.db, and a mock model whose default script counts customers. */
export async function createWorkspace() {
  const directory = mkdtempSync(join(tmpdir(), "command-"));
  const write = (name: string, contents: string | Uint8Array) => writeFileSync(join(directory, name), contents);
  const { oo1, capi } = await loadSqlite();
  write("shop.db", capi.sqlite3_js_db_export(new oo1.DB().exec(buildShopSql())));

  const model = await startModelServer(() => "");
  beforeEach(() => {
    model.requests.length = 0;
    model.script = () => formatQueryReply(COUNT, "Counts the customers.");
  });
  afterAll(async () => {
    await model.close();
    rmSync(directory, { recursive: true });
  });

  const baseEnv = { PATH: process.env.PATH ?? "", XDG_CONFIG_HOME: directory };
  const modelEnv = { OPENAI_BASE_URL: model.baseUrl, QUERYWRIGHT_MODEL: "scripted" };
  const run = (args: string[], { env = modelEnv as object, input = "", cwd = directory } = {}) =>
    new Promise<{ status: number | null; stdout: string; stderr: string }>((resolve) => {
      const child = execFile(
        process.execPath,
        [PROGRAM, ...args],
        { cwd, env: { ...baseEnv, ...env } },
        (_, stdout, stderr) => resolve({ status: child.exitCode, stdout, stderr }),
      );
      child.stdin?.end(input);
    });

  return { directory, model, write, run, env: { ...baseEnv, ...modelEnv } };
}
