import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { findFreePort } from "../../scripts/start/port.ts";
import { engines } from "../engines/index.ts";
import { startFalkordb, startLadybug } from "../graphs/engines.ts";
import { formatQueryReply } from "../support/model.ts";
import { createWorkspace, DRIVERS_DIRECTORY } from "./command.ts";

const require = createRequire(import.meta.url);
const { directory, model, run } = await createWorkspace();
const PETS = "CREATE TABLE pets (name varchar(20)); INSERT INTO pets VALUES ('Ash'), ('Bo');";

function runQuestion(database: string, query = "SELECT name FROM pets ORDER BY name", cwd = directory) {
  model.script = () => formatQueryReply(query, "Lists them.", "");
  return run(["query", database, "Which pets?", "--format", "list", "--no-header"], { cwd });
}
const createSuccessResult = (stdout: string) => ({ status: 0, stdout, stderr: "" });

describe("a SQLite file", () => {
  function openWriter(name: string, script: string) {
    mkdirSync(join(directory, name));
    const path = join(directory, name, "my pets é?#.db");
    const db = new (require("better-sqlite3"))(path).exec(script);
    onTestFinished(() => db.close());
    const files = () => readdirSync(join(directory, name)).filter((file) => !file.endsWith("-shm"));
    return { db, path, contents: () => files().map((file) => [file, readFileSync(join(directory, name, file))]) };
  }

  test("shows what is committed to the write-ahead log and no more, and is left as it was", async () => {
    const { db, path, contents } = openWriter("live", `PRAGMA journal_mode = WAL; PRAGMA cache_size = 1; ${PETS}`);
    db.exec("BEGIN; INSERT INTO pets VALUES ('Uncommitted'), (zeroblob(200000))");
    const before = contents();
    symlinkSync(path, join(directory, "link.db"));
    expect(await runQuestion("link.db")).toEqual(createSuccessResult("Ash\nBo\n"));
    expect(contents()).toEqual(before);
  });

  test("ignores what is left of the log from before it started over", async () => {
    const { db, path } = openWriter("restarted", `PRAGMA journal_mode = WAL; ${PETS}`);
    db.exec("UPDATE pets SET name = 'Old'; UPDATE pets SET name = 'Older'; PRAGMA wal_checkpoint(RESTART)");
    db.exec("UPDATE pets SET name = 'New'");
    expect(await runQuestion(path)).toEqual(createSuccessResult("New\nNew\n"));
  });

  test("opens in WAL mode after its writer has closed it, and creates no other file", async () => {
    const { db, path, contents } = openWriter("closed", `PRAGMA journal_mode = WAL; ${PETS}`);
    db.close();
    expect(await runQuestion(path)).toEqual(createSuccessResult("Ash\nBo\n"));
    expect(contents()).toHaveLength(1);
  });

  test("never shows half of a transaction", async () => {
    const { db, path } = openWriter("journal", `PRAGMA cache_size = 1; ${PETS}`);
    db.exec("BEGIN; UPDATE pets SET name = 'Uncommitted'");
    expect(await runQuestion(path)).toEqual(createSuccessResult("Ash\nBo\n"));
    // A row of this size spills the transaction into the file.
    db.exec("INSERT INTO pets VALUES (zeroblob(500000))");
    expect(await runQuestion(path)).toMatchObject({
      status: 1,
      stdout: "",
      stderr: expect.stringMatching(/locked/),
    });
  });

  test.each(["WAL", "DELETE"])("stays consistent beside a busy writer, in %s mode", async (mode) => {
    const rows =
      "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 2000) SELECT 0, zeroblob(900) FROM n";
    const settings = `PRAGMA journal_mode = ${mode}; PRAGMA synchronous = OFF`;
    const { db, path } = openWriter(mode, `${settings}; CREATE TABLE t (v, filler); INSERT INTO t ${rows}`);
    const writeTimer = setInterval(() => db.exec("UPDATE t SET v = v + 1"), 30);
    const result = await runQuestion(path, "SELECT count(DISTINCT v), count(*) FROM t");
    clearInterval(writeTimer);
    expect(result).toEqual(createSuccessResult("1|2000\n"));
  });

  test("has a clock and full-text search", async () => {
    const { path } = openWriter(
      "fts",
      "CREATE VIRTUAL TABLE notes USING fts5 (body); INSERT INTO notes VALUES ('a cat'), ('a dog')",
    );
    const query = "SELECT body, date('now') > '2025' FROM notes WHERE notes MATCH 'cat'";
    expect(await runQuestion(path, query)).toEqual(createSuccessResult("a cat|1\n"));
  });
});

test("a DuckDB file", async () => {
  const instance = await require("@duckdb/node-api").DuckDBInstance.create(join(directory, "duck.db"));
  const connection = await instance.connect();
  await connection.run(PETS);
  connection.closeSync();
  instance.closeSync();
  expect(await runQuestion(join(directory, "duck.db"), undefined, DRIVERS_DIRECTORY)).toEqual(
    createSuccessResult("Ash\nBo\n"),
  );
  expect((await runQuestion("duck.db")).stderr).toContain("npm install @duckdb/node-api");
});

test.each(["pg", "mysql"] as const)("a %s URL", { timeout: 600_000 }, async (name) => {
  const engine = await engines[name].start();
  onTestFinished(engine.stop);
  await engine.exec(PETS);
  expect(await runQuestion(engine.server.url, undefined, DRIVERS_DIRECTORY)).toEqual(createSuccessResult("Ash\nBo\n"));
  const { status, stderr } = await runQuestion(
    engine.server.url.replace(/\/\/.*@/, "//nobody:hunter2@"),
    undefined,
    DRIVERS_DIRECTORY,
  );
  expect([status, stderr.includes("Cannot connect"), stderr.includes("hunter2")]).toEqual([1, true, false]);
});

const NAMES = "MATCH (p:Pet) RETURN p.name AS name ORDER BY name";

test("a Ladybug file", async () => {
  // Starting one installs the driver's native part.
  await (await startLadybug()).stop();
  const { Database, Connection } = require("@ladybugdb/core");
  const database = new Database(join(directory, "graph.db"), 256 << 20);
  const connection = new Connection(database);
  const created = await connection.query(
    "CREATE NODE TABLE Pet (name STRING PRIMARY KEY); CREATE (:Pet {name: 'Ash'})",
  );
  for (const result of created) result.close();
  await connection.close();
  await database.close();
  expect(await runQuestion(join(directory, "graph.db"), NAMES, DRIVERS_DIRECTORY)).toEqual(
    createSuccessResult("Ash\n"),
  );
});

test("a FalkorDB URL", { timeout: 600_000 }, async () => {
  const engine = await startFalkordb();
  onTestFinished(engine.stop);
  await engine.run("CREATE (:Pet {name: 'Ash'})");
  // The test server listens on a Unix socket, so this also binds a TCP port.
  const redis = await engine.client.connection;
  const port = await findFreePort();
  await redis.sendCommand(["CONFIG", "SET", "bind", "127.0.0.1", "port", String(port)]);
  expect(await runQuestion(`falkor://127.0.0.1:${port}/test`, NAMES, DRIVERS_DIRECTORY)).toEqual(
    createSuccessResult("Ash\n"),
  );
});
