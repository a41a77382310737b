import { describe, expect, test } from "vitest";
import { createColumnFormatter, formatValue, sortRows } from "../../pkg-template/panel/results/cells.ts";
import { planCharts, selectDefaultPlan } from "../../pkg-template/panel/results/chart-plan.ts";
import { extractNetwork } from "../../pkg-template/panel/results/network.ts";
import { shortenModelName } from "../../pkg-template/panel/trace-view.ts";
import { readProgramOutput, rootDirectory } from "../../scripts/shell.ts";

const createResult = (typesByName, ...rows) => ({
  columns: Object.keys(typesByName),
  types: Object.values(typesByName),
  rows,
  truncated: false,
});
const createColumn = (name, type, values) => createResult({ [name]: type }, ...values.map((value) => [value]));
const formatCells = (rows) => rows.rows.map(createColumnFormatter(rows, 0));

test("the panel can be imported on a server", () => {
  const script = 'console.log(typeof (await import("querywright/panel")).QuerywrightPanel)';
  expect(readProgramOutput(process.execPath, ["--input-type=module", "--eval", script], { cwd: rootDirectory })).toBe(
    "function",
  );
});

test("a model's name is shortened", () => {
  const names = ["openai/gpt-5-2025-08-07", "claude-sonnet-4-5-20250929", "/models/Qwen3-4B.gguf", "qwen3:8b"];
  expect(names.map(shortenModelName)).toEqual(["gpt-5", "claude-sonnet-4-5", "Qwen3-4B", "qwen3:8b"]);
});

describe("a table", () => {
  test("groups and pads measures, but not years or ids", () => {
    expect(formatCells(createColumn("total", "number", [1234.5, 0.1 + 0.2, -1000.25]))).toEqual([
      "1,234.50",
      "0.30",
      "-1,000.25",
    ]);
    expect(formatCells(createColumn("total", "bigint", ["9007199254740993"]))).toEqual(["9,007,199,254,740,993"]);
    for (const name of ["year", "customer_id", "OrderId"])
      expect(formatCells(createColumn(name, "number", [2024]))).toEqual(["2024"]);
  });

  test.each([
    ["yr", [2024, 2025], ["2024", "2025"]],
    ["FiscalYear", [2025], ["2025"]],
    ["jahr", [2023, 2025], ["2023", "2025"]],
    ["year_built", [1887], ["1887"]],
    ["month", [202501], ["202501"]],
    ["spent_last_month", [2025, 1200], ["2,025", "1,200"]],
    ["orders_last_year", [2024, 2025], ["2,024", "2,025"]],
    ["visits_week", [1500], ["1,500"]],
    ["year_total", [2025], ["2,025"]],
    ["total", [2024, 2025], ["2,024", "2,025"]],
    ["count(id)", [2025], ["2,025"]],
  ])("formats %s by its name and values", (name, values, expected) => {
    expect(formatCells(createColumn(name, "number", values))).toEqual(expected);
  });

  test("drops the zeros that decimal division adds, and no other digit", () => {
    const formatDecimals = (...values) => formatCells(createColumn("mean", "decimal", values));
    expect(formatDecimals("0.00000000000000000000", "1234.5000000000000000")).toEqual(["0.00", "1,234.50"]);
    expect(formatDecimals("0.33333333333333333333", "2.0000000000000000")).toEqual(["0.33333333333333333333", "2"]);
    expect(formatDecimals("1.100", "-0.250")).toEqual(["1.100", "-0.250"]);
  });

  test("sorts exactly past a float's digits, with empty values last", () => {
    const rows = createColumn("n", "decimal", ["9007199254740993", null, "-1.5", "9007199254740992.5", "10"]);
    expect(sortRows(rows, 0, false).flat()).toEqual(["-1.5", "10", "9007199254740992.5", "9007199254740993", null]);
    expect(sortRows(rows, 0, true).flat()).toEqual(["9007199254740993", "9007199254740992.5", "10", "-1.5", null]);
  });
});

describe("a chart", () => {
  test("has bars for categories, and does not measure ids", () => {
    const plans = planCharts(
      createResult({ id: "number", name: "text", total: "decimal" }, [7, "A", "1.50"], [8, "B", null]),
    );
    expect(plans).toMatchObject([
      { kind: "bar", labels: ["A", "B"], series: [{ name: "total", values: [1.5, null] }] },
    ]);
  });

  test.each([
    ["Who spent the most last month?", "", "spent_last_month"],
    ["How many orders does each have?", "SELECT 1 ORDER BY name", "orders"],
    ["Top customers, with their orders", "SELECT 1 ORDER BY t.spent_last_month DESC LIMIT 5", "spent_last_month"],
    ["Top customers", "SELECT 1 ORDER BY 2 DESC", "spent_last_month"],
  ])("first shows the measure that %j asks for", (question, query, expected) => {
    const types = { name: "text", spent_last_month: "number", orders: "number" };
    const plans = planCharts(createResult(types, ["A", 9, 1], ["B", 4, 3]));
    expect(plans[selectDefaultPlan(plans, question, query)]).toMatchObject({ measure: expected, by: "name" });
  });

  test("has a line over time for each category, in order of time", () => {
    const rows = [
      ["x", "2024-02", 2],
      ["x", "2024-01", 1],
      ["y", "2024-02", 5],
    ];
    expect(planCharts(createResult({ kind: "text", month: "text", n: "number" }, ...rows))).toMatchObject([
      { kind: "line", labels: ["2024-01", "2024-02"], series: [{ values: [1, 2] }, { values: [null, 5] }] },
    ]);
  });

  test.each([
    ["one row", createResult({ name: "text", n: "number" }, ["A", 1])],
    ["no measure", createResult({ name: "text", city: "text" }, ["A", "x"], ["B", "y"])],
    ["a repeated label", createResult({ name: "text", n: "number" }, ["A", 1], ["A", 2])],
    [
      "too many bars",
      createResult({ name: "text", n: "number" }, ...Array.from({ length: 31 }, (_, n) => [`n${n}`, n])),
    ],
  ])("does not suit %s", (_, rows) => {
    expect(planCharts(rows)).toEqual([]);
  });
});

describe("a graph", () => {
  const createNode = (id) => ({ kind: "node", id, labels: ["P"], properties: { name: `n${id}` } });
  const createRelationship = (from, to) => ({ kind: "relationship", id: "1", type: "T", from, to, properties: {} });
  const path = {
    kind: "path",
    nodes: [createNode("1"), createNode("2")],
    relationships: [createRelationship("2", "1")],
  };

  test("has each node once, from paths and lists", () => {
    const network = extractNetwork(
      createResult({ p: "path", list: "json" }, [path, [createNode("2"), createNode("3")]]),
    );
    expect(network.nodes.map(({ id }) => id).sort()).toEqual(["1", "2", "3"]);
    expect(formatValue(path)).toBe("n1 ←T– n2");
  });

  test("adds a relationship's missing endpoints, and counts omitted elements", () => {
    expect(extractNetwork(createColumn("r", "relationship", [createRelationship("1", "2")])).nodes).toHaveLength(2);
    expect(
      extractNetwork(
        createColumn(
          "n",
          "node",
          Array.from({ length: 205 }, (_, id) => createNode(String(id))),
        ),
      ).omitted,
    ).toBe(5);
  });

  test.each([
    ["MATCH (a:P)-[r:T]->(b) RETURN a.name, r, b.name", ["a.name", "r", "b.name"], { 1: "X", 2: "Y" }],
    ["MATCH (a)<-[r]-(b {k: 1}) RETURN a.name AS x, r AS e, b.name AS `y z`", ["x", "e", "y z"], { 1: "Y", 2: "X" }],
    // One undirected row does not say which name belongs to which endpoint.
    ["MATCH (a)-[r]-(b) RETURN a.name, r, b.name", ["a.name", "r", "b.name"], {}],
  ])("names the endpoints that %s determines", (query, columns, expected) => {
    const result = {
      columns,
      types: ["text", "relationship", "text"],
      rows: [["X", createRelationship("1", "2"), "Y"]],
    };
    const { nodes } = extractNetwork(result, query);
    expect(Object.fromEntries(nodes.map(({ id, properties }) => [id, properties.name]))).toEqual(expected);
  });

  test("is not made of JSON that merely has a kind", () => {
    expect(extractNetwork(createColumn("j", "json", [{ kind: "node" }, { kind: "path", nodes: 1 }]))).toBeUndefined();
  });
});
