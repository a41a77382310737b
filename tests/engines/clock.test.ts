// `timeZone` on the engines that have no session time zone.
import { falkordb, grafeo, ladybug, open } from "querywright";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createScriptedModel } from "../core/support.ts";
import { startFalkordb, startGrafeo, startLadybug } from "../graphs/engines.ts";
import { engines } from "./index.ts";

// At any time, the date in at least one of these differs from the date in UTC.
const ZONES = ["Pacific/Kiritimati", "Pacific/Pago_Pago"];
const getToday = (zone) => Temporal.Now.plainDateISO(zone);
const formatUtc = (time) => time.withTimeZone("UTC").toPlainDateTime().toString().replace("T", " ");

describe.each(["node:sqlite", "d1"])("%s", (name) => {
  let engine;
  const run = async (timeZone, query, options?) =>
    (await open({ database: engine.database, timeZone })).run(query, options);

  beforeAll(async () => {
    engine = await engines[name].start();
    await engine.exec("CREATE TABLE events (id int, t text)");
    await engine.exec(`INSERT INTO events VALUES (1, '2024-01-15 22:30:00'), (2, '2024-07-15T22:30:00Z'),
      (3, '2024-03-31 00:59:59'), (4, '2024-03-31 01:00:00'), (5, NULL)`);
  });
  afterAll(() => engine.stop());

  test.each(ZONES)("dates follow %s, and columns keep their names", async (zone) => {
    const today = getToday(zone);
    const expected = {
      CURRENT_DATE: `${today}`,
      "date()": `${today}`,
      "date('now', 'localtime')": `${today}`,
      "date(CURRENT_TIMESTAMP)": `${today}`,
      "date(datetime('now'))": `${today}`,
      [`date('now', '${zone === ZONES[0] ? "+14" : "-11"} hours')`]: `${today}`,
      "date('now', '-1 day')": `${today.subtract({ days: 1 })}`,
      "date('now', 'start of month')": `${today.with({ day: 1 })}`,
      "strftime('%w', 'now')": `${today.dayOfWeek % 7}`,
      "datetime('now', 'start of day')": formatUtc(today.toZonedDateTime(zone)),
      "datetime('now', 'localtime', 'start of day', 'utc')": formatUtc(today.toZonedDateTime(zone)),
    };
    const result = await run(zone, `SELECT ${Object.keys(expected).join(", ")}`);
    expect(result).toMatchObject({ columns: Object.keys(expected), rows: [Object.values(expected)] });
  });

  test("instants do not move", async () => {
    const query = `SELECT unixepoch(datetime('now', '-1 hour')) + 3600, unixepoch(CURRENT_TIMESTAMP), unixepoch(),
      strftime('%s', 'now') + 0, unixepoch(strftime('%Y-%m-%dT%H:%M:%SZ', 'now')), unixepoch('now', 'utc')`;
    const [row] = (await run("Asia/Tokyo", query)).rows;
    for (const seconds of row) expect(Math.abs(Number(seconds) - Date.now() / 1000)).toBeLessThan(60);
  });

  test("'localtime' and 'utc' use the offset at the stored time", async () => {
    const query =
      "SELECT datetime(t, 'localtime'), time(t, 'localtime', 'start of day', 'utc') FROM events ORDER BY id";
    expect((await run("Europe/Berlin", query)).rows).toEqual([
      ["2024-01-15 23:30:00", "23:00:00"],
      ["2024-07-16 00:30:00", "22:00:00"],
      ["2024-03-31 01:59:59", "23:00:00"],
      ["2024-03-31 03:00:00", "23:00:00"],
      [null, null],
    ]);
    const aggregate = "SELECT date(max(t), 'localtime'), time(?, 'unixepoch', 'localtime') FROM events";
    expect((await run("Europe/Berlin", aggregate, { params: [1721082600] })).rows).toEqual([
      ["2024-07-16", "00:30:00"],
    ]);
    const grouped = "SELECT date(t, 'localtime') AS day, count(*) FROM events WHERE id > 2 GROUP BY day ORDER BY day";
    expect((await run("America/New_York", grouped)).rows).toEqual([
      [null, 1],
      ["2024-03-30", 2],
    ]);
  });

  test("the answer contains the model's query, and the prompt explains only a zone other than UTC", async () => {
    const model = createScriptedModel("SELECT date('now') AS day");
    const qw = await open({ database: engine.database, model, timeZone: "Asia/Kolkata" });
    expect(await qw.ask("Day?")).toMatchObject({ query: "SELECT date('now') AS day" });
    expect(model.prompt()).toMatch(/UTC\+05:30.*date\(x, 'localtime'\)/);
    await qw.with({ timeZone: "UTC" }).ask("Day?");
    expect(model.prompt()).toContain("(UTC).\n\n");
  });
});

describe.each([
  {
    name: "Ladybug",
    start: startLadybug,
    adapt: (engine) => ladybug(engine.connection),
    setup: "CREATE NODE TABLE T(id INT64, PRIMARY KEY(id))",
    dates: ["current_date()", "CAST(current_timestamp() AS DATE)", "date_trunc('day', current_timestamp())"],
    day: "date_part('day', current_timestamp())",
    instant: "current_timestamp()",
  },
  {
    name: "Grafeo",
    start: startGrafeo,
    adapt: (engine) => grafeo(engine.db),
    setup: "INSERT (:T {id: 1})",
    dates: ["date()", "current_date()", "date(datetime())", "local_datetime()"],
    day: "day(now())",
    instant: "toString(datetime())",
  },
  {
    name: "FalkorDB",
    start: startFalkordb,
    adapt: (engine) => falkordb(engine.client, { graph: "test" }),
    setup: "CREATE (:T {id: 1})",
    dates: ["date()", "date.transaction()"],
    day: "localdatetime().day",
    instant: "toString(localdatetime())",
  },
])("$name", ({ start, adapt, setup, dates, day, instant }) => {
  let engine;
  beforeAll(async () => {
    engine = await start();
    await engine.run(setup);
  });
  afterAll(() => engine.stop());

  test.each(ZONES)("dates follow %s, and instants do not move", async (timeZone) => {
    const qw = await open({ database: adapt(engine), timeZone });
    const { columns, rows } = await qw.run(`RETURN ${instant} AS t, ${day} AS d, ${dates.join(", ")}`);
    const [now, dayOfMonth, ...values] = rows[0];
    expect(Math.abs(Date.parse(`${String(now).slice(0, 19)}Z`) - Date.now())).toBeLessThan(60_000);
    expect(dayOfMonth).toBe(getToday(timeZone).day);
    expect(values.map((value) => String(value).slice(0, 10))).toEqual(dates.map(() => `${getToday(timeZone)}`));
    expect(columns.slice(2)).toEqual(dates);
  });
});

test("Neo4j's clock functions receive the time zone", async () => {
  const queries = [];
  const query = async (text) => {
    queries.push(text);
    return { columns: [], rows: [] };
  };
  const schema = { nodes: [{ label: "T", properties: {} }] };
  const qw = await open({ database: { dialect: "neo4j", query }, schema, timeZone: "asia/tokyo" });
  await qw.run("RETURN date(), datetime.statement() AS b, date.truncate('month') AS c, date('2024-01-31') AS d");
  expect(queries.at(-1)).toBe(
    "RETURN date({timezone: 'Asia/Tokyo'}) AS `date()` , datetime.statement('Asia/Tokyo') AS b, " +
      "date.truncate('month', datetime({timezone: 'Asia/Tokyo'})) AS c, date('2024-01-31') AS d",
  );
});
