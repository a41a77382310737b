import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { afterAll, describe, expect, test } from "vitest";
import { importContent, importFiles, openSqlite, serializeDatabase } from "./import-support.ts";

const directory = mkdtempSync(join(tmpdir(), "querywright-import-"));
afterAll(() => rmSync(directory, { recursive: true }));

const CLEAN_CSV =
  'customer,placed,amount,zip\nZoë,2024-01-15,1234.5,01067\n"Ray, Al",2024-02-03,-19.99,90210\nLi,2024-03-28,3,75001\n';
const EXPECTED_TABLE = {
  tables: ["sales"],
  columns: ["customer TEXT", "placed DATE", "amount REAL", "zip TEXT"],
  rows: [
    ["Zoë", "2024-01-15", 1234.5, "01067"],
    ["Ray, Al", "2024-02-03", -19.99, "90210"],
    ["Li", "2024-03-28", 3, "75001"],
  ],
};

describe("a CSV file", () => {
  test("that is well-formed produces no notes", async () => {
    expect(await importContent(CLEAN_CSV)).toEqual({ ...EXPECTED_TABLE, notes: [] });
  });

  test.each([
    [
      "by a German Excel",
      "\uFEFFUmsatz 2024;;;\r\n;;;\r\ncustomer;placed;amount;zip\r\nZoë;15.01.2024;1.234,50;01067\r\nRay, Al;03.02.2024;-19,99;90210\r\nLi;28.03.2024;3,00;75001\r\n;;;\r\n",
    ],
    [
      "by an accountant",
      'customer,placed,amount,zip\nZoë,1/15/24,"$1,234.50",01067\n"Ray, Al",2/3/24,($19.99),90210\nLi,3/28/24,$3.00,75001\nTotal,,"$1,217.51",\n',
    ],
    ["with a separator line", `sep=|\n${CLEAN_CSV.replace(/,(?! )/g, "|")}`],
    ["in Windows-1252", Buffer.from(CLEAN_CSV, "latin1")],
    ["in UTF-16", Buffer.from(`\uFEFF${CLEAN_CSV}`, "utf16le")],
    ["in big-endian UTF-16", Buffer.from(`\uFEFF${CLEAN_CSV}`, "utf16le").swap16()],
    ["with a wide title", `Orders,,As of,2024-05-01\n${CLEAN_CSV}`],
    ["with a repeated header", CLEAN_CSV.replace("Li,", "customer,placed,amount,zip\nLi,")],
    ["with tabs", CLEAN_CSV.replace(/,(?! )/g, "\t")],
    ["with a space after each comma", CLEAN_CSV.replace(/,(?! )/g, ", ").replace("2024-02-03", '"2024-02-03"')],
    ["with details above it", `Exported,2024-04-01\nBy,Ana\n\n${CLEAN_CSV}`],
    ["with groups above the names", `Who,,Money,\n${CLEAN_CSV}`],
    ["with mixed line ends and blank rows", CLEAN_CSV.replace("\n", "\r").replace("\n", "\r\n  \n")],
    ["with an empty last column", CLEAN_CSV.replaceAll("\n", ",\n")],
    ["with decomposed accents", CLEAN_CSV.normalize("NFD")],
    ["with month names", CLEAN_CSV.replace("2024-01-15", "15 Jan 2024").replace("2024-02-03", '"February 3, 2024"')],
  ])("saved %s produces the same table", async (_, content) => {
    expect(await importContent(content)).toMatchObject(EXPECTED_TABLE);
  });

  test.each([
    ["item;price\nA;1.234\nB;2.500\n", "“1.234” in the column “price” could be 1.234 or 1234", 1234],
    ['item,price\nA,"1,234"\n', "“1,234” in the column “price” could be 1234 or 1.234", 1.234],
    ["item,day\nA,01/02/2024\n", "could be 1 February 2024 or 2 January 2024", "2024-01-02"],
  ])("that can be read in two ways asks: %j", async (content, message, second) => {
    const { problem, choices } = await importContent(content);
    expect(problem).toContain(message);
    expect((await importContent(content, "a.csv", choices[1].conventions)).rows[0][1]).toBe(second);
  });

  test("infers an ambiguous column's format from another column", async () => {
    expect((await importContent("count;price\n1.234;2,5\n")).rows).toEqual([[1234, 2.5]]);
  });

  test("preserves every digit, and reports where that requires a string", async () => {
    const { rows, notes } = await importContent("a,b,phone\n9007199254740993,0.12345678901234567891,+441632960001\n");
    expect(rows).toEqual([[9007199254740993n, "0.12345678901234567891", "+441632960001"]]);
    expect(notes).toEqual([expect.stringContaining("“b” is kept as text")]);
  });

  test("rejects a nonexistent date", async () => {
    expect((await importContent("day\n2024-02-29\n2024-03-01\n2023-02-29\n")).notes).toEqual([
      expect.stringContaining("row 4"),
    ]);
  });

  test("normalizes timestamps to one zone", async () => {
    const { rows } = await importContent(
      "at\n2024-01-01T00:30:00+02:00\n2024-01-01T10:00:00.123456Z\n2024-01-01 1:05 PM\n",
    );
    expect(rows.flat()).toEqual(["2023-12-31 22:30:00", "2024-01-01 10:00:00.123456", "2024-01-01 13:05:00"]);
  });

  test("keeps a column numeric despite an odd cell, and preserves that cell", async () => {
    const { rows, notes } = await importContent("a,b\n1,1\nabout 2,#N/A\n3,3\n");
    expect(rows[1]).toEqual([null, "about 2", null]);
    expect(notes).toEqual([
      "In “a”, 1 cell is read as empty, and kept in “a_text”: row 3 has “about 2”.",
      "In “b”, cells such as “#N/A” are read as empty.",
    ]);
  });

  test("with no header does not make names of its values, which would go to the model", async () => {
    expect(await importContent("Ann,52000\nBob,61000\n")).toMatchObject({
      columns: ["column_1 TEXT", "column_2 INTEGER"],
      rows: { length: 2 },
    });
    expect((await importContent("country,2023,2024\nPeru,1,2\n")).columns).toEqual([
      "country TEXT",
      "2023 INTEGER",
      "2024 INTEGER",
    ]);
  });

  test.each([
    ["only text", "Ann,Cook\nBob,Clerk\n", 2],
    ["one word above numbers", "Ann,on leave\nBob,5\nCy,6\n", 3],
    ["one row", "Ann,52000\n", 1],
    ["a year", "Ann,1984\nBob,1990\n", 2],
    ["years above years", "Ann,1984,1985\nBob,1990,1993\n", 2],
    ["an empty cell above numbers", "Ann,,Cook\nBob,5,Clerk\n", 2],
    ["a code above numbers", "Ann,01067\nBob,90210\n", 2],
    ["a word that recurs among numbers", "Ann,unpaid\nBob,5\nCy,6\nDi,unpaid\n", 4],
  ])("asks whether its first row is a header where it has %s", async (_, content, length) => {
    const { problem, choices } = await importContent(content);
    expect(problem).toMatch(/The first row, “Ann.*could be column names or values/);
    const [names, values] = await Promise.all(
      choices.map(({ conventions }) => importContent(content, "a.csv", conventions)),
    );
    expect([names.columns[0], names.rows.length]).toEqual(["Ann TEXT", length - 1]);
    expect([values.columns[0], values.rows.length]).toEqual(["column_1 TEXT", length]);
  });

  test("does not apply one file's header choice to another file", async () => {
    const files = [new File(["name,job\nAnn,Cook"], "a.csv"), new File(["Bob,Clerk\nCy,Cook"], "b.csv")];
    const second = await importFiles(files, (await importFiles(files)).choices[0].conventions);
    expect(second.problem).toContain("b.csv: The first row");
    const db = await openSqlite((await importFiles(files, second.choices[1].conventions)).database);
    expect(db.selectObjects("SELECT name, column_1 FROM a, b")).toHaveLength(2);
  });

  test("keeps a company called Total, and columns that share a name", async () => {
    expect(await importContent('name,"a""b","A""b"\nShell,5,1\nBP,4,1\nTotal,3,1\n')).toMatchObject({
      columns: ["name TEXT", 'a"b INTEGER', 'A"b_2 INTEGER'],
      rows: { length: 3 },
    });
  });
});

describe("a numeric column", () => {
  test.each([
    [" $-   ", 0],
    ["TBD", null],
    ["7†", 7],
    ["7[note 1]", 7],
    ["7*", 7],
    ["7²", 7],
    ["7 (est.)", 7],
    ["$ (7.00)", -7],
  ])("with the cell %j stays numeric", async (cell, expected) => {
    expect((await importContent(`item,amount\nA,"1,200.50"\nB,${cell}\nC,3\n`)).rows).toEqual([
      ["A", 1200.5],
      ["B", expected],
      ["C", 3],
    ]);
  });

  test("of identifiers stays text where one has a letter", async () => {
    expect((await importContent("invoice,amount\n101,1\nC102,2\n103,4\n")).columns[0]).toBe("invoice TEXT");
  });

  test("does not take the decimal separator chosen for another file", async () => {
    const files = ["a.csv", "b.csv"].map((name) => new File(["item;price\nA;1.250\n"], name));
    const second = await importFiles(files, (await importFiles(files)).choices[0].conventions);
    const db = await openSqlite((await importFiles(files, second.choices[1].conventions)).database);
    expect(db.selectArrays("SELECT a.price, b.price FROM a, b")).toEqual([[1.25, 1250]]);
  });
});

test.each([
  ["subtotals", "N,a,10\nN,b,20\nN Total,,30\nS,c,5\nS Total,,5\nGrand Total,,35", 35],
  ["subtotals above their rows", "Total,,42\nTotal N,,30\nN,a,10\nN,b,20\nTotal S,,12\nS,c,5\nS,d,7", 42],
  ["a total at the top and subtotals below", "Total,,42\nN,a,10\nN,b,20\nN Total,,30\nS,c,5\nS,d,7\nS Total,,12", 42],
  ["an unlabelled total", "N,a,10\nN,b,20\nS,c,5\n,,35", 35],
  ["a vendor named Total Wine", "N,a,10\nN,b,20\nS,Total Wine,5", 35],
  ["a row that equals the sum of the others", "N,a,10\nN,b,20\nS,c,30", 60],
])("a table with %s has the sum of its detail rows", async (_, body, expectedSum) => {
  const { rows } = await importContent(`region,vendor,amount\n${body}`);
  expect(rows.reduce((sum, row) => sum + row[2], 0)).toBe(expectedSum);
});

test("a first record with an email address is no header", async () => {
  const { columns } = await importContent("Ann,ann@a.example,waived\nBob,bob@a.example,5\nCy,cy@a.example,6\n");
  expect(columns.join()).not.toMatch(/ann|waived/i);
});

test("an .xlsx workbook has a table for each sheet", async () => {
  const content = readFileSync(new URL("sales.xlsx", import.meta.url));
  expect(await importContent(content, "book.xlsx")).toMatchObject({ ...EXPECTED_TABLE, tables: ["sales", "stock"] });
});

test("SQLite files open together with other files", async () => {
  const createFile = async (value) =>
    new File(
      [serializeDatabase(await openSqlite(`CREATE TABLE t (a INT); INSERT INTO t VALUES (${value})`))],
      `${value}.db`,
    );
  const db = await openSqlite(
    (await importFiles([new File(["a\n3"], "t.csv"), await createFile(1), await createFile(2)])).database,
  );
  expect(db.selectArrays("SELECT t.a, t_2.a, t_3.a FROM t, t_2, t_3")).toEqual([[1, 2, 3]]);
});

describe("a JSON file", () => {
  test.each([
    ["nested", '{"ok":true,"page":{"rows":[{"code":"1.10","n":1},{"code":"1.1","n":2}]}}'],
    ["pandas columns", '{"code":{"0":"1.10","1":"1.1"},"n":{"0":1,"1":2}}'],
    ["pandas index", '{"0":{"code":"1.10","n":1},"1":{"code":"1.1","n":2}}'],
    ["pandas split", '{"columns":["code","n"],"index":[0,1],"data":[["1.10",1],["1.1",2]]}'],
    ["pandas table", '{"schema":{"fields":[{"name":"code"}]},"data":[{"code":"1.10","n":1},{"code":"1.1","n":2}]}'],
  ])("in the %s format is one table, whose strings stay strings", async (_, content) => {
    expect(await importContent(content, "a.json")).toMatchObject({
      tables: ["a"],
      columns: ["code TEXT", "n INTEGER"],
      rows: [
        ["1.10", 1],
        ["1.1", 2],
      ],
    });
  });

  test("whose keys are customers stores them in a column", async () => {
    expect(await importContent('{"Ann Lee":[{"n":1}],"Bo":[{"n":2}]}', "a.json")).toMatchObject({
      tables: ["a"],
      columns: ["key TEXT", "n INTEGER"],
      rows: [
        ["Ann Lee", 1],
        ["Bo", 2],
      ],
    });
  });

  const records = ['{"id":9007199254740993,"ok":true,"tags":["a"]}', '{"id":2,"note":"x","ok":false}'];
  test.each([
    ["a list", `[${records}]`],
    ["one record a line", `${records.join("\r\n")}\n\n`],
    ["a list in an object, typed by hand", `\uFEFF// mine\n{"data": [${records},]}`],
  ])("may be %s", async (_, content) => {
    expect(await importContent(content, "data.JSON")).toEqual({
      tables: ["data"],
      columns: ["id INTEGER", "ok BOOLEAN", "tags TEXT", "note TEXT"],
      rows: [
        [9007199254740993n, 1, '["a"]', null],
        [2, 0, null, "x"],
      ],
      notes: [],
    });
  });

  test("that is one object asks whether its keys are names", async () => {
    const content = '{"Ann": 52000, "Bob": 61000}';
    const [names, values] = (await importContent(content, "a.json")).choices;
    expect((await importContent(content, "a.json", names.conventions)).columns).toEqual(["Ann INTEGER", "Bob INTEGER"]);
    expect(await importContent(content, "a.json", values.conventions)).toMatchObject({
      columns: ["key TEXT", "value INTEGER"],
      rows: [
        ["Ann", 52000],
        ["Bob", 61000],
      ],
    });
  });

  test("keeps every digit of a fraction", async () => {
    expect((await importContent('[{"x":0.30000000000000004},{"x":1.234}]', "a.json")).rows).toEqual([
      [0.30000000000000004],
      [1.234],
    ]);
  });
});

test.each(["snappy", "zstd"])("a Parquet file in %s keeps its types", async (codec) => {
  const path = join(directory, `${codec}.parquet`);
  const connection = await (await DuckDBInstance.create()).connect();
  await connection.run(`COPY (SELECT 9007199254740993 AS id, '007' AS code, -0.07::DECIMAL(9,2) AS price,
    12345678901234567890.12::DECIMAL(30,2) AS huge, DATE '2024-02-29' AS day, TIMESTAMP '1969-12-31 23:59:50.000010' AS seen,
    TIMESTAMP '2024-01-01 10:00:00' AS round, TIME '10:30:00' AS clock, [1, 2] AS list, true AS ok, 0.5::DOUBLE AS part) TO '${path}' (COMPRESSION ${codec})`);
  connection.closeSync();
  const { rows, columns } = await importContent(readFileSync(path), "a.parquet");
  expect(rows).toEqual([
    [
      9007199254740993n,
      "007",
      -0.07,
      "12345678901234567890.12",
      "2024-02-29",
      "1969-12-31 23:59:50.00001",
      "2024-01-01 10:00:00",
      "10:30:00",
      "[1,2]",
      1,
      0.5,
    ],
  ]);
  expect(columns.slice(0, 6)).toEqual([
    "id INTEGER",
    "code TEXT",
    "price REAL",
    "huge TEXT",
    "day DATE",
    "seen DATETIME",
  ]);
});

test("a SQLite file opens under any name, even one in write-ahead mode", async () => {
  const bytes = await serializeDatabase(await openSqlite("CREATE TABLE t (a INT); INSERT INTO t VALUES (7)")).bytes();
  expect((await importContent(bytes.fill(2, 18, 20), "History")).rows).toEqual([[7]]);
});

test("files that are opened together become tables of one database", async () => {
  const files = [new File(["a\n1"], "2024 Sales (1).csv"), new File(["[{b:1}]"], "2024 sales 1.json")];
  const db = await openSqlite((await importFiles(files)).database);
  expect(db.selectValues("SELECT name FROM sqlite_schema")).toEqual(["t_2024_sales_1", "t_2024_sales_1_2"]);
});

test.each([
  ["a.csv", "", "It is empty"],
  ["a.csv", "a,b\n1,2\nx,y,z\n", "Row 3 has 3 cells"],
  ["a.csv", 'a,b\n1,"2\n3,4\n', "Row 2 has a quote"],
  ["a.json", '[\n{"a":1}\n{"a":2}]', "Line 3 is not valid JSON"],
  ["a.json", "[]", "no records"],
  ["a.xlsx", "PK", "not a readable .xlsx workbook"],
  ["a.ods", "PK", "Save it as .xlsx"],
  ["a.parquet", "not parquet at all", "parquet file invalid"],
  ["a.db", `SQLite format 3\0${"x".repeat(200)}`, "not a database"],
])("%s is rejected with its cause: %j", async (name, content, cause) => {
  expect((await importContent(content, name)).problem).toContain(cause);
});
