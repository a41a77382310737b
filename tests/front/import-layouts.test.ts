// The importer on reports: summary rows, locales, stacked headers, nested records, and files of many chunks.
import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseNumber, splitAmount } from "../../www/src/import/numbers.ts";
import { getSimpleUnit, parseSimpleNumber } from "../../www/src/import/simple-numbers.ts";
import { importContent, importFiles } from "./import-support.ts";

const toLines = (text) => text.replaceAll(" / ", "\n");
const getLastColumn = ({ rows }) => rows.map((row) => row.at(-1));

describe("summary rows", () => {
  test.each([
    [
      "German subtotals and a source line",
      "Region;Kunde;Betrag / Nord;A;1.200,50 / Nord;B;300,00 / Nord Ergebnis;;1.500,50 / Süd;C;99,50 / Süd Ergebnis;;99,50 / Gesamtergebnis;;1.600,00 /  / Quelle: Buchhaltung",
      [1200.5, 300, 99.5],
    ],
    [
      "a Japanese total",
      '日付,名称,金額 / 2024年1月5日,A,"1,200円" / 2024年1月6日,B,"1,300,000円" / 合計,,"1,301,200円"',
      [1200, 1_300_000],
    ],
    [
      "unlabelled subtotals",
      "Region,Customer,Amount / N,,30 / N,a,10 / N,b,20 / S,,12 / S,c,5 / S,d,7 / E,,9 / E,e,9",
      [10, 20, 5, 7, 9],
    ],
    ["suffixed labels", "Item,Amount / a,10 / b,20 / North Total,30 / c,5 / South Total,5 / Total,35", [10, 20, 5]],
    [
      "prefixed labels",
      "Item,Amount / a,10 / b,20 / Total for North,30 / c,5 / Total for South,5 / TOTAL,35",
      [10, 20, 5],
    ],
    [
      "a total in each group",
      "Region,Item,Amount / N,a,10 / N,b,20 / N,Total,30 / S,c,5 / S,Total,5 / All,Total,35",
      [10, 20, 5],
    ],
    ["an average", "Name,Score / A,10 / B,20 / C,33 / Average,21 / Total,63", [10, 20, 33]],
    [
      "a total above a partial list",
      "Country,Population / World,8100 / India,1400 / China,1410 / USA,335",
      [1400, 1410, 335],
    ],
    [
      "a total that has only a name",
      "City,Population / Andes,1665 / Santiago,625 / Talca,22 / Lima,1018",
      [625, 22, 1018],
    ],
  ])("are left out of a table with %s", async (_, text, expected) => {
    const table = await importContent(toLines(text));
    expect(getLastColumn(table)).toEqual(expected);
    expect(table.notes[0]).toMatch(/^Left out .* of totals/);
  });

  test.each([
    [
      "a vendor named Total",
      "Vendor,Amount / Shell,50 / Total,50 / BP,20 / Esso,30 / Total,40 / BP,9 / Total,15 / BP,3",
    ],
    ["a recurring vendor", "Vendor,Amount / BP,20 / Total Energies,20 / BP,20 / Total Energies,35 / Total Energies,8"],
    ["a rating named Average", "Rating,Count / Excellent,10 / Good,20 / Average,15 / Poor,5"],
    ["missing labels", "Item,Note,Qty / a,x,1 / b,y,2 / c,,3 / d,z,7 / e,,4 / f,w,6 / g,,1"],
  ])("are not found in a table with %s", async (_, text) => {
    expect((await importContent(toLines(text))).rows).toHaveLength(text.split(" / ").length - 1);
  });

  test("are still found after the user leaves out a row that they include", async () => {
    const settings = { 0: { tables: { sales: { summaries: { 1: true } } } } };
    const { rows } = await importContent(toLines("Item,Amount / a,10 / b,20 / Total,30"), "sales.csv", settings);
    expect(rows).toEqual([["b", 20]]);
  });

  test("follow the user's selection, which is reported", async () => {
    const settings = { 0: { tables: { sales: { summaries: { 1: true, 3: false } } } } };
    expect(await importContent(toLines("Item,Amount / a,10 / b,20 / Total,30"), "sales.csv", settings)).toMatchObject({
      rows: [
        ["b", 20],
        ["Total", 30],
      ],
      notes: ["Left out the row that you marked, “a 10”."],
    });
  });
});

test.each([
  [
    ["1 200,50 €", "300,00 €", "n.d.", "5,- €"],
    [1200.5, 300, null, 5],
  ],
  [
    ["CHF 1'200.50", "CHF 300.–"],
    [1200.5, 300],
  ],
  [
    ["$1.2M", "$3,000.50", "~$500", "$2 million", "$1,000(1)", "†"],
    [1_200_000, 3000.5, 500, 2_000_000, 1000, null],
  ],
  [
    ["$1", "$2", "$3", "€4"],
    [1, 2, 3, null],
  ],
  [
    ["12", "7", "1.2 M", "3.25", "4.75", "12,5"],
    [12, 7, null, 3.25, 4.75, null],
  ],
  [
    ["１２．５", "3"],
    [12.5, 3],
  ],
  [
    ["15 janv. 2024", "3. März 2024", "1 de mayo de 2024"],
    ["2024-01-15", "2024-03-03", "2024-05-01"],
  ],
])("the cells %j are read as %j", async (cells, expected) => {
  const { rows } = await importContent(`item;amount\n${cells.map((cell, index) => `x${index};${cell}`).join("\n")}`);
  expect(rows.map((row) => row[1])).toEqual(expected);
});

test("the fast path for numbers agrees with the general parser", () => {
  const cells = fc
    .string({ unit: fc.constantFrom(..."0011223456789..,,-$€% "), maxLength: 12 })
    .map((cell) => cell.trim());
  const property = fc.property(cells, fc.constantFrom(".", ","), (cell, decimal) => {
    const unit = getSimpleUnit(cell);
    const value = parseSimpleNumber(cell, unit, decimal);
    return value === undefined || (value === Number(parseNumber(cell, decimal)) && unit === splitAmount(cell).unit);
  });
  fc.assert(property, { numRuns: 20_000 });
});

describe("a header", () => {
  test.each([
    [
      "Region,Sales,,Units, / ,2023,2024,2023,2024 / N,1,2,3,4",
      ["Region", "Sales 2023", "Sales 2024", "Units 2023", "Units 2024"],
    ],
    ["Item,Units,Price / ,-,$ / A,1,2.5 / B,2,3.5", ["Item", "Units", "Price $"]],
    ["Country,1/22/20,1/23/20 / Peru,1,2", ["Country", "1/22/20", "1/23/20"]],
    ["Name,City,Email / Ann,Oslo,ann@a.example", ["Name", "City", "Email"]],
  ])("is found in %j", async (text, expected) => {
    const { columns } = await importContent(toLines(text));
    expect(columns.map((column) => column.replace(/ \w+$/, ""))).toEqual(expected);
  });

  test.each(["jsmith,unlimited", "Acme Product Ltd,waived"])("is not assumed for the record %j", async (record) => {
    expect((await importContent(`${record}\nbob,5\ncy,6`)).problem).toContain("could be column names or values");
  });
});

test("serial numbers are dates only in a column that is named as a date", async () => {
  expect((await importContent("Order date,Candidate votes\n45296,45296")).rows).toEqual([["2024-01-05", 45_296]]);
});

test("a workbook's merged labels are repeated, and its merged numbers are counted once", async () => {
  const { columns, rows, notes } = await importContent(readFileSync(new URL("merged.xlsx", import.meta.url)), "a.xlsx");
  expect(columns).toEqual(["Region TEXT", "Customer TEXT", "Sales 2023 INTEGER", "Sales 2024 REAL"]);
  expect(rows).toEqual([
    ["N", "a", 10, 1.234],
    ["N", "b", null, 2],
    ["S", "c", 5, null],
  ]);
  expect(notes.join()).toMatch(/Sales report.*Total 3.234.*Errors.*Formulas without a saved result/);
});

describe("JSON", () => {
  test("has a column for each nested field, and a table for each nested list", async () => {
    const content = JSON.stringify([
      { id: 7, customer: { name: "A", address: { city: "X" } }, scores: { Ann: 1 }, items: [{ qty: 2 }, { qty: 1 }] },
      { id: 8, customer: { name: "B" }, scores: { Ann: 3 }, items: [{ qty: 5 }] },
    ]);
    expect(await importContent(content, "orders.json")).toMatchObject({
      tables: ["orders", "orders_items"],
      columns: ["orders_row INTEGER", "id INTEGER", "customer_name TEXT", "customer_address_city TEXT", "scores TEXT"],
    });
    expect((await importContent(content, "orders.json", {}, 1)).rows).toEqual([
      [1, 2],
      [1, 1],
      [2, 5],
    ]);
  });

  test.each([
    ["columns", '{"Date":{"Ann":1704412800000,"Bob":1706745600000},"Amount":{"Ann":1.25,"Bob":null}}'],
    ["index", '{"Ann":{"Date":1704412800000,"Amount":1.25},"Bob":{"Date":1706745600000,"Amount":null}}'],
    ["split", '{"columns":["Date","Amount"],"index":["Ann","Bob"],"data":[[1704412800000,1.25],[1706745600000,null]]}'],
  ])("that pandas wrote by %s keeps its index out of the names, and its dates", async (_, content) => {
    expect(await importContent(content, "a.json")).toMatchObject({
      columns: ["key TEXT", "Date DATE", "Amount REAL"],
      rows: [
        ["Ann", "2024-01-05", 1.25],
        ["Bob", "2024-02-01", null],
      ],
    });
  });

  test("loses a labelled total, but no unlabelled record", async () => {
    const createList = (name) =>
      JSON.stringify([101, 202, 404, 707].map((n, index) => ({ name: index < 3 ? "a" : name, n })));
    expect((await importContent(createList("Total"), "a.json")).rows).toHaveLength(3);
    expect((await importContent(createList(null), "a.json")).rows).toHaveLength(4);
  });
});

describe("a CSV file of many chunks", () => {
  const rows = Array.from({ length: 30_000 }, (_, index) => [`Zoë "${index}",\n${"€".repeat(index % 7)}.`, index]);
  const text = `name,amount\r\n${rows.map(([name, amount]) => `"${name.replaceAll('"', '""').replace("\n", "\r\n")}",${amount}\r\n`).join("")}`;

  test.each([
    ["UTF-8", text],
    ["UTF-16", Buffer.from(`\uFEFF${text}`, "utf16le")],
  ])("in %s keeps the characters, quotes and line breaks that a boundary splits", async (_, content) => {
    expect((await importContent(content)).rows).toEqual(rows);
  });

  test("is typed by all of its rows, and reports its progress", async () => {
    const content = `${text}last,0.5\r\nodd,about 3\r\nTotal,449985000.5\r\n`;
    const fractions = [];
    const { previews } = await importFiles([new File([content], "a.csv")], {}, (fraction) => fractions.push(fraction));
    expect(previews[0].columns.map(({ type }) => type)).toEqual(["TEXT", "REAL", "TEXT"]);
    expect(previews[0].notes.join()).toMatch(/Total 449985000.5.*row 30003 has “about 3”/);
    expect(fractions.at(-1)).toBe(1);
  });

  test("names the row of a quote that is never closed", async () => {
    expect((await importContent(`a,b\n1,2\n3,"4\n${"5,6\n".repeat(1_200_000)}`)).problem).toContain(
      "Row 3 has a quote",
    );
  });
});
