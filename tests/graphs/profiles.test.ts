// Profiles and decoding of properties, on real graph engines.
import { memory, open } from "querywright";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createScriptedModel, dumpStore } from "../core/support.ts";
import { getInsertKeyword, graphEngines, realEngines } from "./databases.ts";

const SALES = `(a:Sale {id: 1, sold: '31/01/2025', price: '$1,200.50', created_at: 1741132800000, paid: 'Y', country: 'QZ', secret: '1,234'}),
  (b:Sale {id: 2, sold: '02/03/2026', price: '$900.00', created_at: 1772708400000, paid: 'N', country: 'QZ', secret: '1,234'}),
  (c:Sale {id: 3, sold: '', price: '$85.00'}), (a)-[:NEXT_SALE {since: '25/03/2026'}]->(b)`;

describe.each(realEngines)("%s", (name) => {
  let engine;
  const converts = name !== "grafeo";
  const ask = async (query) => {
    const [model, store] = [createScriptedModel(query), memory()];
    const qw = await open({ database: engine.database, model, store, hide: ["Sale.secret"], maxRepairs: 0 });
    return { ...(await qw.ask("Which?")), qw, model, store };
  };
  beforeAll(async () => {
    engine = await graphEngines[name]();
    if (name === "ladybug") {
      await engine.run(`CREATE NODE TABLE Sale(id INT64 PRIMARY KEY, sold STRING, price STRING, created_at INT64, paid STRING,
        country STRING, secret STRING); CREATE REL TABLE NEXT_SALE(FROM Sale TO Sale, since STRING)`);
    }
    await engine.run(`${getInsertKeyword(engine)} ${SALES}`);
  });
  afterAll(() => engine.stop());

  test("the prompt and `profile` have each format, and no stored value", async () => {
    const { qw, model, store } = await ask("MATCH (s:Sale) RETURN count(s) AS n");
    const formats = Object.entries(await qw.profile()).map(([property, { format }]) => [property, format]);
    expect(Object.fromEntries(formats)).toEqual({
      "Sale.sold": "DD/MM/YYYY; missing: ''",
      "Sale.price": "text-number $#,###.##",
      "Sale.created_at": "epoch-ms",
      "Sale.paid": "Y/N",
      "Sale.country": "2-letter upper-case country code",
      "NEXT_SALE.since": "DD/MM/YYYY",
    });
    for (const note of ["/* epoch-ms */", "/* Y/N */", "/* since: DD/MM/YYYY */"])
      expect(model.prompt()).toContain(note);
    expect(model.prompt() + (await dumpStore(store))).not.toMatch(/QZ|secret|1,200/);
  });

  test("a date bound on an epoch becomes a number", async () => {
    const filter = "s.created_at >= '2026-01-01' AND s.created_at <= date('2026-03-05')";
    expect(await ask(`MATCH (s:Sale) WHERE ${filter} RETURN s.id`)).toMatchObject({ rows: [[2]], warnings: [] });
  });

  test.each([
    ["WHERE s.price > 1000 RETURN s.id", [1]],
    ["WHERE s.sold >= '2026-01-01' RETURN s.id", [2]],
    ["WHERE s.sold < date('2026-01-01') RETURN s.id", [1]],
    ["RETURN s.id AS id, s.price AS price ORDER BY price", [3, 2, 1]],
    ["RETURN max(s.price)", [1200.5]],
  ])(`%s is ${converts ? "converted" : "reported"}`, async (clauses, expected) => {
    const { rows, warnings, query } = await ask(`MATCH (s:Sale) ${clauses}`);
    if (converts) expect([rows.map((row) => row[0]), warnings], query).toEqual([expected, []]);
    else expect(warnings.map((warning) => warning.code)).toContain("suspect-format");
  });

  test.runIf(converts)("a value that does not fit its format is reported", async () => {
    const { qw } = await ask("MATCH (s:Sale) RETURN sum(s.price) AS total");
    await engine.run("CREATE (:Sale {id: 9, price: 'about 12'})");
    expect(await qw.ask("Which?")).toMatchObject({ rows: [[2185.5]], warnings: [{ code: "suspect-format" }] });
  });
});
