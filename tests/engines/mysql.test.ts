import { createConnection } from "mysql2/promise";
import { expect, test } from "vitest";
import { mysql } from "../../pkg-template/databases/sql.ts";
import { createQueryOptions, testConformance } from "./conformance.ts";
import { startProxy } from "./isolation.ts";

for (const name of ["mysql", "mysql pool", "mariadb", "mariadb pool"] as const) {
  testConformance(name, (engine) => {
    const read = (text) => engine().database.query(text, createQueryOptions());

    test("rejects a SELECT that writes", async () => {
      await engine().exec("CREATE FUNCTION wipe() RETURNS int DETERMINISTIC BEGIN DELETE FROM pets; RETURN 1; END");
      await expect(read("SELECT wipe()")).rejects.toMatchObject({ sqlState: "25006" });
      await expect(read("SELECT 1 INTO @v")).rejects.toThrow("not a read");
      await expect(read("SELECT 1 INTO OUTFILE 'out.txt'")).rejects.toThrow("not a read");
    });

    test("does not silently truncate a GROUP_CONCAT or a recursion", async () => {
      const { rows } = await read("SELECT length(group_concat(repeat('x', 20000) SEPARATOR '')) FROM hundred");
      expect(rows).toEqual([[2_000_000]]);
      const deep = read(
        "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 2000) SELECT max(n) FROM r",
      );
      if (name.startsWith("mysql")) await expect(deep).rejects.toThrow("cte_max_recursion_depth");
      else expect((await deep).rows).toEqual([[2000]]);
    });

    test("rejects a view that acquires a named lock, also through other views and functions", async () => {
      await engine().exec(`CREATE VIEW locking AS SELECT GET_LOCK('job', 0) AS taken;
        CREATE VIEW \`outer view\` AS SELECT taken FROM locking;
        CREATE FUNCTION take_lock() RETURNS int DETERMINISTIC RETURN GET_LOCK('job', 0);
        CREATE VIEW calling AS SELECT take_lock() AS taken`);
      for (const view of ["locking", "`outer view`", "calling"]) {
        await expect(read(`SELECT * FROM ${view}`)).rejects.toThrow("named lock");
      }
      expect(await engine().rows("SELECT IS_FREE_LOCK('job')")).toEqual([[1]]);
    });

    test.runIf(name === "mysql")("restores a slow connection before it rejects", async () => {
      const proxy = await startProxy(engine().server.options.port);
      const connection = await createConnection({ ...engine().server.options, port: proxy.port });
      proxy.delayMs = 400;
      const options = createQueryOptions({ timeoutMs: 0, signal: AbortSignal.timeout(5000) });
      await expect(mysql(connection).query("SELECT sleep(600)", options)).rejects.toMatchObject({
        name: "TimeoutError",
      });
      await connection.query("UPDATE pets SET name = name");
      await connection.end();
    });

    test("runs reports", async () => {
      for (const text of ["SHOW TABLES", "DESCRIBE pets", "SHOW CREATE TABLE pets"])
        expect((await read(text)).rows.flat()).not.toEqual([]);
    });

    test("returns exact values whatever the connection's options, and leaves no transaction open", async () => {
      const odd = {
        decimalNumbers: true,
        nestTables: true,
        namedPlaceholders: true,
        timezone: "+09:00",
        typeCast: () => "cast",
      };
      const connection = await createConnection({ ...engine().server.options, ...odd });
      await connection.query("SET autocommit = 0");
      const { rows } = await mysql(connection).query(
        "SELECT 1.10, DATE '2024-03-10', ':a' FROM pets LIMIT 1",
        createQueryOptions(),
      );
      expect(rows).toEqual([["1.10", "2024-03-10", ":a"]]);
      expect((await connection.query("DO 0"))[0].serverStatus & 1).toBe(0);
      await connection.end();
    });

    test("returns a lost connection's error", async () => {
      const connection = await createConnection(engine().server.options);
      connection.on("error", () => {});
      const reading = mysql(connection).query("SELECT sleep(600)", createQueryOptions());
      setTimeout(() => engine().exec(`KILL ${connection.threadId}`), 200);
      await expect(reading).rejects.toThrow(/connection/i);
    });
  });
}
