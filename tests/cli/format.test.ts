import { execFileSync } from "node:child_process";
import { format, formatModes } from "querywright";
import { describe, expect, test } from "vitest";
import { findOnPath } from "../../scripts/shell.ts";
import { installAptPackages, installCondaEnvironment } from "../../scripts/tools.ts";

const createResult = (columns, rows, types = []) => ({ columns, types, rows, truncated: false });
const formatCell = (value, mode, type = "text") =>
  format(createResult(["a"], [[value]], [type]), mode, { header: false });

describe("compared with the sqlite3 shell", () => {
  // Newer shells render tables differently. The modes match versions 3.38 to 3.50.
  const isClassic = (program) => /^3\.(3[89]|4\d|50)\./.test(String(execFileSync(program, ["--version"])));
  function findShell() {
    const findInstalled = () => [findOnPath("sqlite3")].find((program) => program && isClassic(program));
    const shellPath = findInstalled() ?? installCondaEnvironment("sqlite-shell", ["sqlite<3.50"])?.concat("/sqlite3");
    return shellPath ?? (installAptPackages(["sqlite3"]) ? findInstalled() : undefined);
  }
  const program = findShell();

  function runShell(mode, { columns, rows }, ...commands) {
    if (!program) throw new Error("This test needs a sqlite3 shell from 3.38 to 3.50, or micromamba to install one.");
    const toLiteral = (value) => (typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : String(value));
    const values = rows.map((row) => `(${row.map(toLiteral)})`);
    const query = `WITH t (${columns}) AS (VALUES ${values}) SELECT * FROM t`;
    return String(execFileSync(program, ["-batch", ":memory:", `.mode ${mode}`, ".headers on", ...commands, query]));
  }

  const plain = createResult(
    ["id", "name", "total_amount", "n"],
    [
      [1, "Ann Lee", 12.5, null],
      [22, "Zoë O'Brien, Jr.", -3, ""],
      [333, 'say "hi" & go', 0, "x"],
    ],
  );

  test.each(formatModes)("%s looks the same", (mode) => {
    expect(format(plain, mode)).toBe(runShell(mode, plain));
  });

  test.each(["column", "csv", "list", "html", "ascii", "tabs", "json", "line"])("%s with no header", (mode) => {
    expect(format(plain, mode, { header: false })).toBe(runShell(mode, plain, ".headers off"));
  });

  test.each(["box", "table", "column", "csv", "json", "html"])("%s with line breaks and tabs in cells", (mode) => {
    const multilineResult = createResult(
      ["a", "b"],
      [
        ["two\nlines", "x"],
        ["t\tab", "y"],
      ],
    );
    expect(format(multilineResult, mode)).toBe(runShell(mode, multilineResult));
  });

  test.each(["csv", "list"])("%s with a separator", (mode) => {
    expect(format(plain, mode, { separator: ";" })).toBe(runShell(mode, plain, ".separator ;"));
  });
});

test("measures wide, combining and emoji characters", () => {
  expect(format(createResult(["名前"], [["日本語"], ["e\u0301"], ["👩‍👩‍👧"]]), "table")).toBe(
    [
      "+--------+",
      "|  名前  |",
      "+--------+",
      "| 日本語 |",
      "| e\u0301      |",
      "| 👩‍👩‍👧     |",
      "+--------+",
      "",
    ].join("\n"),
  );
});

test.each(formatModes.filter((mode) => mode !== "csv"))("%s escapes terminal control characters", (mode) => {
  const controlText = "\x1b[2J\x07\x9b\u202e\rx";
  const text = format(createResult([controlText], [[controlText]]), mode);
  for (const character of "\x1b\x07\x9b\u202e\r") expect(text).not.toContain(character);
});

test("escapes spreadsheet formulas, but not numbers", () => {
  for (const formula of ["=1+1", "+cmd", "-2+3", "@SUM(A1)"]) {
    expect(formatCell(formula, "csv")).toBe(`"'${formula}"\r\n`);
    expect(formatCell(formula, "tabs")).toBe(`'${formula}\n`);
  }
  expect(formatCell(" =1", "csv")).toBe(`"' =1"\r\n`);
  expect(formatCell('"=1"', "tabs")).toBe('\\"=1"\n');
  expect(format(createResult(["=a"], []), "csv")).toBe(`"'=a"\r\n`);
  expect([formatCell(-3, "csv"), formatCell("-1.50", "csv", "decimal")]).toEqual(["-3\r\n", "-1.50\r\n"]);
});

test("escapes a formula after a delimiter that a spreadsheet may split at", () => {
  expect(formatCell("x;=1+1", "csv")).toBe(`"x;'=1+1"\r\n`);
  expect(formatCell("x\t@SUM(A1)", "csv")).toBe(`"x\t'@SUM(A1)"\r\n`);
  expect(formatCell("x;=1+1,-cmd|a", "tabs")).toBe("x;'=1+1,'-cmd|a\n");
  for (const text of ["a;b", "1,-2", "Hi, @ann!", "a\n- b (c)"]) expect(formatCell(text, "csv")).toBe(`"${text}"\r\n`);
});

test("escapes separators and markup in cells", () => {
  expect(formatCell("a|b\\\nc", "list")).toBe("a\\|b\\\\\\nc\n");
  expect(formatCell("a\tb", "tabs")).toBe("a\\tb\n");
  expect(formatCell("a\x1fb\x1e", "ascii")).toBe("a\\u001fb\\u001e\x1e");
  expect(formatCell("a|*b*\n<i>[x](y) a_b _c_", "markdown")).toBe("| a\\|\\*b\\*<br>\\<i>\\[x\\](y) a_b \\_c\\_ |\n");
  expect(formatCell("<script>", "html")).toBe("<TR><TD>&lt;script&gt;</TD>\n</TR>\n");
  expect(formatCell("x\n    b = y", "line")).toBe("    a = x\n            b = y\n");
});

test("keeps both of two columns with one name in JSON", () => {
  const text = format(createResult(["id", "id", "id:1", "__proto__"], [[1, 2, 3, { k: [4] }]]), "json");
  expect(text).toBe('[{"id":1,"id:2":2,"id:1":3,"__proto__":{"k":[4]}}]\n');
});

test("shows graph values as patterns", () => {
  const node = (id, name) => ({ kind: "node", id, labels: ["Person"], properties: { name } });
  const knows = { kind: "relationship", id: "r", type: "KNOWS", from: "2", to: "1", properties: {} };
  const path = { kind: "path", nodes: [node("1", "Ann"), node("2", "Bo")], relationships: [knows] };
  expect(formatCell(path, "column", "path")).toBe('(:Person {name: "Ann"})<-[:KNOWS]-(:Person {name: "Bo"})\n');
});

test("returns only the header, or an empty array, for no rows", () => {
  const empty = createResult(["a", "b"], []);
  expect([format(empty, "csv"), format(empty, "json"), format(empty, "box", { header: false })]).toEqual([
    "a,b\r\n",
    "[]\n",
    "",
  ]);
});

test("one huge cell does not pad every row to its length", () => {
  const rows = [["x".repeat(1e6)], ...Array.from({ length: 1000 }, () => ["y"])];
  expect(format(createResult(["a"], rows), "box").length).toBeLessThan(3e6);
});

test.each([
  ["no format", () => format(createResult([], []), "xml")],
  ["`headers` is not an option", () => format(createResult([], []), "csv", { headers: false })],
  ["`separator` must", () => format(createResult([], []), "csv", { separator: '"' })],
  ["`columns` and `rows`", () => format({ status: "declined" }, "csv")],
])("rejects bad input: %s", (message, call) => {
  expect(call).toThrow(expect.objectContaining({ code: "config", message: expect.stringContaining(message) }));
});
