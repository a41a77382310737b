import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { formatQueryReply } from "../support/model.ts";
import { COUNT, createWorkspace, PROGRAM } from "./command.ts";

const { directory, model, run, write, env } = await createWorkspace();
const QUESTION = ["query", "shop.db", "How many customers are there?"];
const BOX = "┌───────────┐\n│ customers │\n├───────────┤\n│ 120       │\n└───────────┘\n";

describe("query", () => {
  test("prints a box, and sends the model no row", async () => {
    expect(await run(QUESTION)).toEqual({ status: 0, stdout: BOX, stderr: "" });
    expect(model.requests).toHaveLength(1);
    expect(model.requests[0].prompt).not.toContain("example.com");
  });

  test("reads the database from a flag or the environment, and the question from stdin", async () => {
    expect((await run(["query", "How many?", "--db", "shop.db"])).stdout).toBe(BOX);
    expect((await run(["query", "-"], { env: { ...env, QUERYWRIGHT_DB: "shop.db" }, input: "Piped?" })).stdout).toBe(
      BOX,
    );
    expect(model.requests[1].last).toContain("Piped?");
  });

  test("--query-only prints the query, and its language on stderr, with or without a database", async () => {
    const expected = { status: 0, stdout: `${COUNT}\n`, stderr: "sql\n" };
    expect(await run([...QUESTION, "--query-only"])).toEqual(expected);
    write("schema.sql", "\ufeffCREATE TABLE customers (\r\n  id integer\r\n);\r\n");
    expect(await run(["query", "How many?", "-q", "--schema", "schema.sql", "--dialect", "postgres"])).toEqual(
      expected,
    );
  });

  test("--format, --no-header, --separator and --max-rows", async () => {
    model.script = () => formatQueryReply("SELECT id, name FROM products ORDER BY id");
    const { stdout, stderr } = await run([
      ...QUESTION,
      "--format",
      "list",
      "--no-header",
      "--separator",
      "\\t",
      "--max-rows",
      "2",
    ]);
    expect(stdout).toBe("1\tHouse Blend\n2\tEspresso Roast\n");
    expect(stderr).toContain("Only the first 2 rows");
  });

  test("--lang cypher asks a SQL database as a graph", async () => {
    model.script = () => formatQueryReply("MATCH (c:customers) RETURN count(c) AS customers", "Counts them.", "cypher");
    expect(await run([...QUESTION, "--lang", "cypher"])).toMatchObject({ status: 0, stdout: BOX });
  });

  test("--max-repairs bounds the calls, and a write never runs", async () => {
    const before = readFileSync(join(directory, "shop.db"));
    model.script = () => formatQueryReply("SELECT nope FROM customers");
    expect(await run([...QUESTION, "--max-repairs", "1"])).toMatchObject({
      status: 1,
      stdout: "",
      stderr: expect.stringContaining("nope"),
    });
    expect(model.requests).toHaveLength(2);
    model.script = () => formatQueryReply("DELETE FROM reviews");
    expect((await run(QUESTION)).status).not.toBe(0);
    expect(readFileSync(join(directory, "shop.db")).equals(before)).toBe(true);
  });

  test("--verbose prints the stages on stderr, with no control character of the model's", async () => {
    model.script = () => ({ thinking: "Count \x1b[2J them", text: formatQueryReply(COUNT) });
    const { stdout, stderr } = await run([...QUESTION, "--verbose", "--model", "other"]);
    expect(stdout).toBe(BOX);
    expect(stderr).toMatch(/thinking +Count \\u001b\[2J them\n.*generation +other[\s\S]*execution +1 row/);
  });

  test("a declined question ends with status 3", async () => {
    model.script = () => "DECLINE unanswerable: There is no weather here.";
    expect(await run(QUESTION)).toEqual({
      status: 3,
      stdout: "",
      stderr: "No query for this (unanswerable): There is no weather here.\n",
    });
  });

  test("a literal that matches nothing prints the stored values", async () => {
    model.script = () => formatQueryReply("SELECT count(*) FROM customers WHERE city = 'Pariss'");
    expect(await run(QUESTION)).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('For "Pariss", customers.city has: "Paris"'),
    });
  });

  test("--choose selects a stored value by literal or by column", async () => {
    model.script = () => formatQueryReply("SELECT DISTINCT city FROM customers WHERE city = 'Pariss'");
    const choose = (selection) => run([...QUESTION, "-f", "csv", "--no-header", "--choose", selection]);
    for (const name of ["pariss", "customers.city"])
      expect((await choose(`${name}=Paris`)).stdout.trim()).toBe("Paris");
    expect(await choose("Pariss=")).toMatchObject({ status: 0, stderr: expect.stringContaining("no stored") });
    for (const selection of ["Paris", "Pariss=Atlantis"]) expect((await choose(selection)).status).toBe(2);
  });

  test("--options supplies the application's notes and policy", async () => {
    write("options.json", JSON.stringify({ notes: "A coffee shop.", hide: ["customers.email"] }));
    expect((await run([...QUESTION, "--options", "options.json"])).stdout).toBe(BOX);
    expect(model.requests[0].prompt).toContain("A coffee shop.");
    expect(model.requests[0].prompt).not.toContain("email");
  });
});

describe("ask", () => {
  const ASK = ["ask", "shop.db", "How many customers are there?"];
  const queryToolCall = { toolCalls: [{ name: "run_query", arguments: { query: COUNT } }] };

  test("answers in prose from the rows that the model reads", async () => {
    model.script = ({ last }, index) => (index % 2 === 0 ? queryToolCall : `There are ${/\[\[(\d+)/.exec(last)?.[1]}.`);
    expect(await run(ASK)).toEqual({ status: 0, stdout: "There are 120.\n", stderr: "" });
    const { stdout } = await run([...ASK, "--raw", "--system", "Be brief."]);
    expect(JSON.parse(stdout)).toMatchObject({ role: "assistant", content: "There are 120." });
    expect(model.requests[2].body.messages[0].content).toContain("Be brief.");
  });

  test("--max-iterations bounds the rounds", async () => {
    model.script = () => queryToolCall;
    await run([...ASK, "--max-iterations", "2"]);
    expect(model.requests).toHaveLength(3);
  });

  test("is rejected where the options file keeps rows from the model", async () => {
    write("private.json", '{ "share": "shape" }');
    expect(await run([...ASK, "--options", "private.json"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("share"),
    });
    expect(model.requests).toHaveLength(0);
  });
});

describe("--model-command", () => {
  function writeModelCommand(body: string) {
    write("model.mjs", `import fs from "node:fs"; const prompt = fs.readFileSync(0, "utf8"); ${body}`);
    return ["--model-command", "node model.mjs"];
  }

  test("gets the prompt on stdin, and never in a shell", async () => {
    const flags = writeModelCommand(
      `fs.writeFileSync("seen", process.env.QUERYWRIGHT_MODEL + prompt); console.log("${COUNT}");`,
    );
    const question = "How many $(touch pwned) `touch pwned`?";
    expect((await run(["query", "shop.db", question, ...flags, "--model", "big"], { env: {} })).stdout).toBe(BOX);
    expect(readFileSync(join(directory, "seen"), "utf8")).toMatch(/^big[\s\S]*order_items[\s\S]*\$\(touch pwned\)/);
    expect(existsSync(join(directory, "pwned"))).toBe(false);
  });

  test("can call tools for `ask`", async () => {
    const call = JSON.stringify({ name: "run_query", arguments: { query: COUNT } });
    const flags = writeModelCommand(
      `const found = /\\[\\[(\\d+)/.exec(prompt); console.log(found ? found[1] + "." : '<tool_call>${call}</tool_call>');`,
    );
    expect(await run(["ask", "shop.db", "How many?", ...flags], { env: {} })).toMatchObject({
      status: 0,
      stdout: "120.\n",
    });
  });

  test("passes on its failure", async () => {
    const failed = await run([...QUESTION, ...writeModelCommand('console.error("Please log in."); process.exit(4);')]);
    expect(failed).toMatchObject({ status: 1, stderr: expect.stringContaining("status 4. Please log in.") });
  });

  test("is stopped when it never ends, or at Ctrl-C", async () => {
    expect(await run([...QUESTION, "--model-command", "yes"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("limit"),
    });
    const flags = writeModelCommand(`process.on("SIGTERM", () => { fs.writeFileSync("stopped", ""); process.exit(); });
      fs.writeFileSync("started", ""); setTimeout(() => {}, 100_000);`);
    const command = spawn(process.execPath, [PROGRAM, ...QUESTION, ...flags], { cwd: directory, env });
    await vi.waitUntil(() => existsSync(join(directory, "started")), 60_000);
    command.kill("SIGINT");
    expect((await once(command, "exit"))[0]).toBe(130);
    await vi.waitUntil(() => existsSync(join(directory, "stopped")), 60_000);
  });
});

describe("eval", () => {
  const CASES = [
    ["columns swapped", "SELECT id, name FROM products", "SELECT name AS n, id FROM products ORDER BY name", "right"],
    ["rounding", "SELECT 0.3", "SELECT 0.1 + 0.2", "right"],
    ["order", "SELECT id FROM products ORDER BY id", "SELECT id FROM products ORDER BY id DESC", "wrong"],
    [
      "inner order",
      "SELECT * FROM (SELECT id FROM products ORDER BY id)",
      "SELECT id FROM products ORDER BY id DESC",
      "right",
    ],
    ["pairing", "VALUES (1, 1), (2, 2)", "VALUES (1, 2), (2, 1)", "wrong"],
    ["duplicates", "VALUES (1), (1), (2)", "VALUES (1), (2), (2)", "wrong"],
    ["past the usual cap", "SELECT id FROM orders", "SELECT id + (id = 900) FROM orders", "wrong"],
    ["rightly declined", null, "DECLINE write: That deletes.", "right"],
    ["wrongly declined", "SELECT 1", "DECLINE unclear: Which?", "declined"],
    ["invalid", "SELECT 1", "SELECT nope FROM products", "failed"],
  ];
  const lines = CASES.map(([question, query]) => JSON.stringify({ question, query }));

  test("scores answers by their rows, and counts calls and tokens", async () => {
    model.script = ({ last }) => CASES.find(([question]) => last.endsWith(`: ${question}`))[2];
    write("cases.jsonl", `\ufeff${lines.join("\r\n\r\n")}`);
    const report = JSON.parse((await run(["eval", "shop.db", "cases.jsonl", "--json"])).stdout);
    expect(report.cases.map(({ question, result }) => [question, result])).toEqual(
      CASES.map((testCase) => [testCase[0], testCase[3]]),
    );
    expect(report).toMatchObject({ total: 10, right: 4, calls: model.requests.length });
    expect(report.input).toBeGreaterThan(1000);
    expect((await run(["eval", "shop.db", "cases.jsonl"])).stdout).toMatch(/4 of 10 right \(40%\), 12 model calls/);
  });

  test.each([
    ["0.5", 0],
    ["50%", 0],
    ["0.51", 1],
    ["90", 2],
  ])("--min-accuracy %s exits with status %i at an accuracy of 0.5", async (minAccuracy, status) => {
    model.script = ({ last }) => CASES.find(([question]) => last.endsWith(`: ${question}`))[2];
    write("half.jsonl", lines.slice(1, 3).join("\n"));
    expect((await run(["eval", "shop.db", "half.jsonl", "--min-accuracy", minAccuracy])).status).toBe(status);
  });

  test.each([
    ['{"question": "a", "query": "SELECT nope"}', "line 2, has a query that does not run"],
    ['{"question": "a"}', 'line 2, needs a "query"'],
    ["[", "line 2, is not a complete JSON object"],
    ["{question: 1}", "line 2, is not valid JSON"],
  ])("reports an invalid case before calling the model: %s", async (line, message) => {
    write("faulty.jsonl", `${lines[0]}\n${line}\n`);
    expect(await run(["eval", "shop.db", "faulty.jsonl"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(message),
    });
    expect(model.requests).toHaveLength(0);
  });
});
