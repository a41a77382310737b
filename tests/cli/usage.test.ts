import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import { createWorkspace } from "./command.ts";

const { directory, model, run, write } = await createWorkspace();

describe("check", () => {
  test("accepts a read, and shows a diagnostic's span", async () => {
    expect(await run(["check", "shop.db", "SELECT name FROM customers"])).toEqual({
      status: 0,
      stdout: "ok\n",
      stderr: "",
    });
    const { status, stdout } = await run(["check", "shop.db", "-"], {
      input: "SELECT id,\r\n  '日本', nmae FROM customers",
    });
    expect(status).toBe(1);
    expect(stdout).toMatch(
      /^2:9 error unknown-column: .*\n {4}'日本', nmae FROM customers\n {12}\^{4}\n {2}help: .*name/,
    );
  });

  test("needs only a dialect to refuse a write", async () => {
    const { status, stdout } = await run(["check", "--dialect", "neo4j", "--json", "MATCH (n) DELETE n"]);
    expect([status, JSON.parse(stdout).readOnly]).toEqual([1, false]);
  });

  test("--fix prints only the fixed query", async () => {
    const query = "SELECT product_id FROM reviews r JOIN order_items i ON i.product_id = r.product_id";
    const { status, stdout } = await run(["check", "shop.db", "--fix", query]);
    expect([status, stdout]).toEqual([0, expect.stringMatching(/^SELECT [ri]\.product_id FROM .*\n$/)]);
  });
});

describe("schema", () => {
  test("shows tables and keys, and nothing that is hidden", async () => {
    write("hide.json", '{ "hide": ["reviews", "customers.email"] }');
    const { stdout } = await run(["schema", "shop.db", "--options", "hide.json"]);
    expect(stdout).toMatch(/orders.*customer_id/);
    expect(stdout).not.toMatch(/reviews|email/);
  });

  test("--json prints the format that --schema reads", async () => {
    write("schema.json", (await run(["schema", "shop.db", "--json"])).stdout);
    const check = (query) => run(["check", "--schema", "schema.json", "--dialect", "sqlite", query]);
    expect([
      (await check("SELECT city FROM customers")).status,
      (await check("SELECT city FROM orders")).status,
    ]).toEqual([0, 1]);
  });
});

describe("config", () => {
  const path = join(directory, "querywright", "config.json");
  const readConfig = () => JSON.parse(readFileSync(path, "utf8"));
  afterEach(() => rmSync(path, { force: true }));

  test("changes only the options given, and never writes the key", async () => {
    const env = { MY_KEY: "sk-secret" };
    await run(["config", "--base-url", "http://localhost:1/v1", "--model", "a", "--key-env", "MY_KEY"], { env });
    await run(["config", "--model", "b", "--base-url", ""], { env });
    expect(readConfig()).toEqual({ model: "b", keyEnv: "MY_KEY" });
    expect(JSON.parse((await run(["config"])).stdout)).toEqual(readConfig());
    for (const invalidFlags of [
      ["--key-env", "sk-secret"],
      ["--key-env", "gsk_Asecret1"],
      ["--base-url", "http://u:secret@localhost"],
    ]) {
      const { status, stderr } = await run(["config", ...invalidFlags]);
      expect([status, stderr.includes("secret")]).toEqual([2, false]);
    }
    expect(readConfig()).toEqual({ model: "b", keyEnv: "MY_KEY" });
  });

  test("a flag overrides the environment variable, which overrides the saved value", async () => {
    const getBaseUrl = (name) => `${model.baseUrl}/${name}`;
    await run([
      "config",
      "--base-url",
      getBaseUrl("saved"),
      "--model",
      "saved",
      "--key-env",
      "K",
      "--url-env",
      "U",
      "--model-env",
      "M",
    ]);
    const question = ["query", "shop.db", "How many?"];
    const env = { K: "key", U: getBaseUrl("variable"), M: "variable" };
    await run(question, { env: { K: "key" } });
    await run(question, { env });
    await run([...question, "--model", "flag", "--base-url", getBaseUrl("flag")], { env });
    expect(model.requests.map(({ path, body, headers }) => [path, body.model, headers.authorization])).toEqual(
      ["saved", "variable", "flag"].map((name) => [`/v1/${name}/chat/completions`, name, "Bearer key"]),
    );
  });
});

test("has help and a version", async () => {
  expect((await run(["--help"])).stdout).toMatch(
    /query[\s\S]*ask[\s\S]*check[\s\S]*schema[\s\S]*eval[\s\S]*mcp[\s\S]*config/,
  );
  expect((await run(["query", "--help"])).stdout).toContain("--query-only");
  expect((await run(["--version"])).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
});

test.each([
  [2, 'no command "frobnicate"', ["frobnicate"]],
  [2, "--nope", ["query", "shop.db", "x", "--nope"]],
  [2, "Put the text in quotes", ["query", "shop.db", "how", "many"]],
  [2, "Name a database", ["query", "How many?"]],
  [2, "--format takes one of", ["query", "shop.db", "x", "--format", "xml"]],
  [2, "--max-repairs expects a non-negative integer", ["query", "shop.db", "x", "--max-repairs", "two"]],
  [1, "Set OPENAI_API_KEY or ANTHROPIC_API_KEY", ["query", "shop.db", "x"]],
  [1, "There is no file missing.db", ["schema", "missing.db"]],
  [1, "wide.sql is not a SQLite, DuckDB or Ladybug database", ["schema", "wide.sql"]],
  [1, "wide.sql is not UTF-8", ["schema", "--schema", "wide.sql", "--dialect", "sqlite"]],
  [1, "npm install pg", ["schema", "postgres://localhost/none"]],
])("exits with status %i and prints %s", async (status, message, args) => {
  write("wide.sql", Buffer.from("\ufeffCREATE TABLE t (a)", "utf16le"));
  expect(await run(args, { env: {} })).toEqual({ status, stdout: "", stderr: expect.stringContaining(message) });
});
