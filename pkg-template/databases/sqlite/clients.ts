// @libsql/client, Bun.SQL, Kysely and Prisma, each adapted to `BufferedDriver`.

import type { BunSql, OrmHandle } from "../handles.ts";
import { createOrmExecutor, type ObjectRow } from "../orm.ts";
import { maskNonCode } from "../statements.ts";
import { type BufferedDriver, isSelect, restoreColumnNames } from "./buffered.ts";

/** A client or a transaction of @libsql/client. */
export interface LibsqlClient {
  executeMultiple: unknown;
  execute(statement: never): Promise<{ columns: string[]; rows: ArrayLike<unknown>[]; rowsAffected: number }>;
}

const buildEmptyQuery = (text: string) => `SELECT * FROM (${text}\n) LIMIT 0`;

export function adaptLibsql(client: LibsqlClient): BufferedDriver {
  async function run(sql: string, args: unknown[]) {
    const { columns, rows, rowsAffected } = await client.execute({ sql, args } as never);
    // With RETURNING, a local file reports no affected rows.
    return { columns, rows: rows.map((row) => Array.from(row)), changed: rowsAffected || rows.length };
  }
  let returnsIntegersAsText: boolean | undefined;
  return {
    read: run,
    write: run,
    async select(text, values) {
      // The client's `intMode` is private. "string" makes integers look like text, and "number" rejects big ones.
      returnsIntegersAsText ??= (await run("SELECT 1", [])).rows[0]?.[0] === "1";
      try {
        if (!returnsIntegersAsText) return await run(text, values);
      } catch (error) {
        if (!(error instanceof RangeError)) throw error;
      }
      return restoreColumnNames((await run(buildEmptyQuery(text), values)).columns);
    },
  };
}

/** For a driver whose rows are objects, which lose duplicate names, the order of numeric ones, and all if empty. */
function adaptObjectRows(
  queryRows: (text: string, values: unknown[]) => Promise<ObjectRow[]>,
  executeStatement: (text: string, values: unknown[]) => Promise<number>,
): BufferedDriver {
  async function read(text: string, values: unknown[]) {
    const rows = await queryRows(text, values);
    return { columns: Object.keys(rows[0] ?? {}), rows: rows.map(Object.values) };
  }
  return {
    read,
    async select(text, values) {
      const empty = `(${buildEmptyQuery(text)})`;
      let { columns } = await read(`SELECT q.* FROM (SELECT 1) LEFT JOIN ${empty} q`, values);
      if (columns.some((name) => /^\d+$/.test(name))) {
        const indexes = columns.map((_, index) => index);
        const [row = {}] = await queryRows(`SELECT * FROM ${empty} UNION ALL SELECT ${indexes}`, values);
        columns = columns.toSorted((first, second) => Number(row[first]) - Number(row[second]));
      }
      return restoreColumnNames(columns);
    },
    async write(text, values) {
      const code = maskNonCode("sqlite", text);
      const hasReturning = /\breturning\b/i.test(code);
      if (!hasReturning && !isSelect(code) && !/^\s*(pragma|explain)\b/i.test(code))
        return { columns: [], rows: [], changed: await executeStatement(text, values) };
      const result = await read(text, values);
      return { ...result, changed: hasReturning ? result.rows.length : 0 };
    },
  };
}

export function adaptOrm(handle: OrmHandle): BufferedDriver {
  const { queryRows, executeStatement } = createOrmExecutor(handle);
  return adaptObjectRows(queryRows, executeStatement);
}

export function adaptBunSql(sql: BunSql): BufferedDriver {
  const run = async (text: string, values: unknown[]) =>
    (await sql.unsafe(text, values as never)) as ObjectRow[] & { count: number };
  return adaptObjectRows(run, async (text, values) => (await run(text, values)).count);
}
