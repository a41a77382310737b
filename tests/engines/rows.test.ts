import { expect, test } from "vitest";
import { toPositionalParams } from "../../pkg-template/databases/statements.ts";
import { parseJson, toRows } from "../../pkg-template/values.ts";

const convertColumn = (values: unknown[], overrides = {}, jsonColumns = []) => {
  const { types, rows } = toRows(
    { columns: ["a"], rows: values.map((value) => Object.freeze([value])), ...overrides },
    { maxRows: 9, jsonColumns },
  );
  return [types[0], rows.map(([value]) => value)];
};

test("converts any driver's values to JSON, and does not mutate its rows", () => {
  expect(convertColumn([1n, null, undefined, Number.NaN])).toEqual(["number", [1, null, null, "NaN"]]);
  expect(convertColumn([1, 2n ** 53n])).toEqual(["bigint", [1, "9007199254740992"]]);
  expect(convertColumn([new Date(0), new Date(Number.NaN)])).toEqual(["timestamp", ["1970-01-01T00:00:00.000Z", null]]);
  expect(convertColumn([Buffer.from("xhi").subarray(1), new ArrayBuffer(1)])).toEqual(["bytes", ["aGk=", "AA=="]]);
  expect(convertColumn([{ a: [2n ** 60n] }, new Map([["k", new Set([1])]])])).toEqual([
    "json",
    [{ a: ["1152921504606846976"] }, { k: [1] }],
  ]);
  expect(convertColumn([1, "1"])).toEqual(["mixed", [1, "1"]]);
  expect(convertColumn([null])).toEqual(["null", [null]]);
  expect(convertColumn(["1.10"], { types: ["decimal"] })).toEqual(["decimal", ["1.10"]]);
});

test("encodes bytes of any length", () => {
  const bytes = Buffer.alloc(300_001, "abc\xff");
  expect(convertColumn([bytes])[1]).toEqual([bytes.toString("base64")]);
});

test("types graph values, including those encoded as JSON text", () => {
  const node = { kind: "node", id: "1", labels: ["A"], properties: {} };
  expect(convertColumn([node])).toEqual(["node", [node]]);
  expect(convertColumn([JSON.stringify(node), null], { types: ["text"] }, [0])).toEqual(["node", [node, null]]);
  expect(convertColumn([node], { types: ["json"] }, [0])[0]).toBe("node");
  expect(convertColumn([node], { types: ["json"] })[0]).toBe("json");
  expect(convertColumn([{ kind: "node" }])[0]).toBe("json");
});

test("reports truncation, and rejects rows that are objects", () => {
  expect(toRows({ columns: ["a"], rows: [[1], [2]] }, { maxRows: 1 })).toMatchObject({ rows: [[1]], truncated: true });
  expect(toRows({ columns: ["a"], rows: [[1]] }, { maxRows: 1 }).truncated).toBe(false);
  expect(() => toRows({ columns: ["a"], rows: [{ a: 1 }] }, { maxRows: 1 })).toThrow("as an array");
});

test("keeps every digit of a number in JSON", () => {
  const text =
    '[9007199254740993, 0.30000000000000004, 0.12345678901234567891, "9007199254740993 \\" 1", 1.5000000000000000]';
  expect(parseJson(text)).toEqual([
    "9007199254740993",
    0.1 + 0.2,
    "0.12345678901234567891",
    '9007199254740993 " 1',
    1.5,
  ]);
});

test("finds placeholders only in code", () => {
  const bind = (engine, text, params) =>
    Object.values(toPositionalParams(engine, text, params, (position) => `#${position}`));
  const inert = "x::a, l[1:a], b$a, $t$ $a $t$, E'\\' $a', j ? 'k', /* /* */ $a */";
  expect(bind("postgres", `${inert} $a, :a`, { a: 1 })).toEqual([`${inert} #1, #1`, [1]]);
  expect(bind("mysql", "'\\' ?', `?`, @a := 1 # ?\n, 1--?", [5])).toEqual(["'\\' ?', `?`, @a := 1 # ?\n, 1--#1", [5]]);
  expect(bind("sqlite", "[?], ?2, ?1, ?, @a", { 1: "x", 2: "y", 3: "z", a: 0 })).toEqual([
    "[?], #1, #2, #3, #4",
    ["y", "x", "z", 0],
  ]);
});

test.each([
  ["postgres", "c[:n], c [ :n], c[1 :n], c[i + j :n], (c)[:n], c[1][:n], é:n, c[/* x */:n]", undefined],
  ["postgres", `${"/* ".repeat(9)}${"*/ ".repeat(8)} :n */`, undefined],
  [
    "postgres",
    "ARRAY[:n, :n], ARRAY[[:n]], c[(:n)], c[$n], c[1 + :n]",
    "ARRAY[#, #], ARRAY[[#]], c[(#)], c[#], c[1 + #]",
  ],
  ["postgres", "ARRAY[CASE WHEN a THEN :n END] -- 1\n LIMIT :n", "ARRAY[CASE WHEN a THEN # END] -- 1\n LIMIT #"],
  ["duckdb", "{'a' :n, b :n}, 'abc'[:n], [1, 2][:n]", undefined],
  ["duckdb", "SELECT [:n], {a: :n}, x IN [:n], f([:n])", "SELECT [#], {a: #}, x IN [#], f([#])"],
])("distinguishes a placeholder from a slice or a struct on %s: %s", (dialect, text, expected) => {
  expect(toPositionalParams(dialect, text, { n: 1 }, () => "#").text).toBe(expected ?? text);
});

test("truncates any adapter's rows at maxBytes, counting nested values and bytes", () => {
  for (const value of ["x".repeat(1000), new Uint8Array(1000), { list: ["x".repeat(1000)] }]) {
    const result = { columns: ["a"], rows: Array(5).fill([value]) };
    expect(toRows(result, { maxBytes: 2500 })).toMatchObject({ rows: { length: 2 }, truncated: true });
    expect(toRows(result, { maxBytes: 10 })).toMatchObject({ rows: [], truncated: true });
    expect(toRows(result, { maxBytes: 6000 })).toMatchObject({ rows: { length: 5 }, truncated: false });
  }
  expect(toRows({ columns: ["a"], rows: [[1]], truncated: true }).truncated).toBe(true);
});
