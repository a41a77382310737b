// What a query must leave untouched: the application's memory, time zone, transaction, locks and sequences.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { engines } from "./index.ts";

/** A loopback proxy to `port` that delays each chunk by `delayMs`, and drops all once `isFrozen` is set. */
export async function startProxy(port: number) {
  const proxy = { port: 0, delayMs: 0, isFrozen: false };
  const sockets = [];
  const server = createServer((client) => {
    const upstream = connect(port, "127.0.0.1");
    sockets.push(client, upstream);
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      from.on("data", (chunk) => proxy.isFrozen || setTimeout(() => to.write(chunk), proxy.delayMs));
      from.on("close", () => setTimeout(() => to.destroy(), proxy.delayMs)).on("error", () => {});
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return Object.assign(proxy, { port: server.address().port });
}

export function testIsolation(name, getEngine, read) {
  const { dialect, limits } = engines[name];

  test("stops reading at maxBytes", async () => {
    const value = dialect === "sqlite" ? "hex(zeroblob(50000))" : "repeat('x', 100000)";
    // The full result is 1 GB. DuckDB computes 2,048 rows at a time, and some drivers read all, so theirs is smaller.
    const from = dialect === "duckdb" || limits.includes("streaming") ? "hundred a" : "hundred a, hundred b";
    const cut = await read(`SELECT ${value}, a.n FROM ${from}`, { maxRows: 1e6, maxBytes: 350_000 });
    expect([cut.rows.length, cut.truncated]).toEqual([3, true]);
    expect(cut.rows.map(([text]) => text.length)).toEqual([100_000, 100_000, 100_000]);
    const fullResult = await read(`SELECT ${value} FROM pets`, { maxBytes: 350_000 });
    expect([fullResult.rows.length, fullResult.truncated]).toEqual([3, false]);
    expect(await read(`SELECT ${value}`, { maxBytes: 1000 })).toMatchObject({ rows: [], truncated: true });
  });

  test("returns every row of a result that spans several batches", async () => {
    const { rows, truncated } = await read("SELECT a.n * 100 + b.n FROM hundred a, hundred b ORDER BY 1", {
      maxRows: 25_000,
    });
    expect([rows.flat(), truncated]).toEqual([Array.from({ length: 10_000 }, (_, index) => index), false]);
  });

  test.skipIf(dialect === "sqlite" || name === "duckdb-wasm")(
    "evaluates dates in timeZone, for that query only",
    async () => {
      const instant = dialect === "mysql" ? "from_unixtime(1711926000)" : "to_timestamp(1711926000)";
      const text = `SELECT CAST(${instant} AS DATE), CURRENT_DATE`;
      const setting = dialect === "mysql" ? "SELECT @@time_zone" : "SELECT current_setting('TimeZone')";
      const before = await getEngine().rows(setting);
      for (const [timeZone, day] of [
        ["Asia/Tokyo", "2024-04-01"],
        ["Pacific/Auckland", "2024-04-01"],
        ["Pacific/Pago_Pago", "2024-03-31"],
        ["UTC", "2024-03-31"],
      ]) {
        const getToday = () => new Date().toLocaleDateString("sv", { timeZone });
        const today = getToday();
        const [row] = (await read(text, { timeZone })).rows;
        expect(row).toEqual([day, expect.toBeOneOf([today, getToday()])]);
      }
      const timeZone = "Asia/Tokyo";
      const params = { instant: new Date(1711926000_000) };
      expect(
        (await read(`SELECT 1 FROM pets WHERE id = 1 AND ${instant} = :instant`, { timeZone, params })).rows,
      ).toEqual([[1]]);
      if (dialect !== "mysql")
        expect((await read(`SELECT ${instant}`, { timeZone })).rows).toEqual([["2024-03-31T23:00:00Z"]]);
      await expect(read("SELECT nope", { timeZone })).rejects.toThrow(/nope/);
      expect(await getEngine().rows(setting)).toEqual(before);
    },
  );

  // A reserved connection of Bun.SQL is a function, whose calls cannot be deferred.
  test.skipIf(dialect === "sqlite" || /^Bun.SQL \w+$/.test(name))(
    "keeps the application's concurrent statements out of its transaction",
    async () => {
      const { exec, rows } = getEngine();
      await exec("CREATE TABLE log (n integer)");
      let isReading = true;
      const reading = (async () => {
        for (let index = 0; index < 10; index++) await read("SELECT count(*) FROM hundred a, hundred b");
      })().finally(() => (isReading = false));
      let insertCount = 0;
      while (isReading) {
        await exec(`INSERT INTO log VALUES (${insertCount++})`);
        await sleep(1);
      }
      await reading;
      expect(await rows("SELECT n FROM log")).toHaveLength(insertCount);
    },
  );

  test.skipIf(dialect === "sqlite" || name.includes("mysql"))(
    "does not advance a sequence through a view",
    async () => {
      const { exec, rows } = getEngine();
      const next = dialect === "mysql" ? "nextval(counter)" : "nextval('counter')";
      await exec(`CREATE SEQUENCE counter; CREATE VIEW ticket AS SELECT ${next} AS n`);
      await expect(read("SELECT n FROM ticket")).rejects.toThrow(/read.only/i);
      if (!limits.includes("transaction")) {
        await exec("BEGIN");
        await expect(read("SELECT n FROM ticket")).rejects.toThrow(/read.only/i);
        await exec("COMMIT");
      }
      expect(Number((await rows(`SELECT ${next}`))[0][0])).toBe(1);
    },
  );
}
