import { expect, test } from "vitest";
import { mysql } from "../../pkg-template/databases/sql.ts";
import { createQueryOptions, testConformance } from "./conformance.ts";

for (const name of ["mysql pooler", "mysql planetscale", "Bun.SQL mysql", "Bun.SQL mysql pool"] as const) {
  testConformance(name, (engine) => {
    const read = (text, overrides, database = engine().database) => database.query(text, createQueryOptions(overrides));

    test("rejects a SELECT that writes", async () => {
      await engine().exec("CREATE FUNCTION wipe() RETURNS int DETERMINISTIC BEGIN DELETE FROM pets; RETURN 1; END");
      await expect(read("SELECT wipe()")).rejects.toMatchObject({ sqlState: "25006" });
      for (const text of ["SELECT 1 INTO @v", "SELECT 1.0INTO/**/OUTFILE 'out.txt'"])
        await expect(read(text)).rejects.toThrow("not a read");
      await expect(read("SELECT 1 /*! INTO OUTFILE 'out.txt' */")).rejects.toThrow("executable comment");
    });

    test("keeps its session variables during the query", async () => {
      const { rows } = await read("SELECT length(group_concat(repeat('x', 20000) SEPARATOR '')) FROM hundred");
      expect(rows).toEqual([[2_000_000]]);
    });

    test("writes a parameter as one operand", async () => {
      expect((await read("SELECT 1--?, 2*?", { params: [5, -3] })).rows).toEqual([[6, -6]]);
    });

    test("tells text in a binary collation from bytes, and reports a rounded FLOAT", async () => {
      const result = await read("SELECT 'é' COLLATE utf8mb4_bin, x'61', CAST(1.2345678 AS FLOAT), CAST(1.5 AS FLOAT)");
      expect(result).toMatchObject({ types: ["text", "bytes", "number", "number"], inexact: [2] });
    });

    test.runIf(name === "Bun.SQL mysql")("binds a backslash under NO_BACKSLASH_ESCAPES", async () => {
      await engine().exec("SET sql_mode = 'NO_BACKSLASH_ESCAPES'");
      expect((await read("SELECT ?", { params: ["\\'"] })).rows).toEqual([["\\'"]]);
      await expect(read("SELECT 'a\\', ' ? '", { params: ["x"] })).rejects.toThrow("ambiguous");
      await engine().exec("SET sql_mode = DEFAULT");
    });

    test.runIf(name === "mysql planetscale")("takes a connection and a transaction", async () => {
      const connection = engine().handle.connection();
      const countPets = async (handle) => (await read("SELECT count(*) FROM pets", {}, mysql(handle))).rows;
      await connection.transaction(async (transaction) => {
        await transaction.execute("INSERT INTO pets VALUES (4, 'Kit')");
        expect([await countPets(transaction), await countPets(connection)]).toEqual([[[4]], [[3]]]);
      });
      expect(await countPets(connection)).toEqual([[4]]);
    });
  });
}
