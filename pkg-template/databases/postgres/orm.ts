// Kysely and Prisma return objects of converted values, and no column metadata. So the server describes the columns, and
// sends each row as one string.
import { parseJson, toValue } from "../../values.ts";
import { withConnectionLock } from "../calls.ts";
import type { OrmHandle } from "../handles.ts";
import { createOrmExecutor, isOrmTransaction, type ObjectRow, withOrmTransaction } from "../orm.ts";
import { maskNonCode, startsWithKeyword } from "../statements.ts";
import { type Cells, DECLARE_CURSOR, type Lease, type Reply, type Session } from "./session.ts";
import { inlineParameters } from "./values.ts";

/** The OIDs of bool, float8 and json. */
const TYPE_OIDS: Record<string, number> = { boolean: 16, number: 701, object: 114 };
const TEXT_OID = 25;

/** For results that cannot be described first, such as a plan. */
function toReply(objects: ObjectRow[], changed = 0): Reply {
  const rows = objects.map((row) => Object.values(row).map(toValue));
  const fields = Object.keys(objects[0] ?? {}).map((name, index) => {
    const [type = "", ...otherTypes] = new Set(rows.flatMap((row) => (row[index] === null ? [] : typeof row[index])));
    return { name, dataTypeID: (otherTypes.length === 0 && TYPE_OIDS[type]) || TEXT_OID };
  });
  const formatCell = (value: unknown) => {
    if (typeof value === "boolean") return value ? "t" : "f";
    return value === null || typeof value === "string" ? value : JSON.stringify(value);
  };
  return { fields, rows: rows.map((row) => row.map(formatCell)), changed };
}

function createOrmSession(transaction: OrmHandle, stop: AbortSignal): Session {
  const { queryRows, executeStatement } = createOrmExecutor(transaction);
  const selectTexts = async (text: string) => (await queryRows(text)).map((row) => String(Object.values(row)[0]));

  /** The columns of the query `text`, and a query that returns each of its rows as a JSON array of their text forms. */
  async function describeQuery(text: string) {
    // One row of nulls that has the query's columns.
    const emptyRow = `(SELECT q.* FROM (SELECT) d LEFT JOIN (SELECT * FROM (${text}\n) t LIMIT 0) q ON true)`;
    const names = await selectTexts(
      `SELECT pg_catalog.json_object_keys(pg_catalog.row_to_json(querywright.*)) FROM ${emptyRow} querywright`,
    );
    const aliases = names.map((_, index) => `c${index}`);
    const selectArray = (source: string, formatElement: (alias: string) => string) =>
      `SELECT pg_catalog.to_json(ARRAY[${aliases.map(formatElement)}]::text[])::text FROM ${source} q${aliases.length ? `(${aliases})` : ""}`;
    // `coalesce` resolves a domain to its base type.
    const [oids = "[]"] = await selectTexts(
      selectArray(emptyRow, (alias) => `pg_catalog.pg_typeof(coalesce(${alias}, NULL))::oid`),
    );
    const fields = JSON.parse(oids).map((oid: string, index: number) => ({
      name: names[index],
      dataTypeID: Number(oid),
    }));
    // `OFFSET 0` keeps each expression from being evaluated twice.
    const rowQuery = selectArray(
      `(SELECT * FROM (${text}\n) t OFFSET 0)`,
      (alias) => `CASE pg_catalog.num_nulls(${alias}) WHEN 0 THEN pg_catalog.format('%s', ${alias}) END`,
    );
    const readRows = async (statement: string): Promise<Reply> => {
      stop.throwIfAborted();
      return { fields, rows: (await selectTexts(statement)).map((row): Cells => JSON.parse(row)), changed: 0 };
    };
    return { rowQuery, readRows };
  }

  return {
    inTransaction: true,
    buffersRows: true,
    async runScript(script) {
      let [firstValue, offset] = ["", 0];
      // A driver behind an ORM may prepare each statement, and then takes only one.
      for (const { length } of maskNonCode("postgres", script).split(";")) {
        [firstValue = ""] = await selectTexts(script.slice(offset, offset + length));
        offset += length + 1;
      }
      return firstValue;
    },
    async run(query, values = []) {
      stop.throwIfAborted();
      const text = inlineParameters(query, values);
      const code = maskNonCode("postgres", text);
      if (startsWithKeyword(code, "explain|show")) return toReply(await queryRows(text));
      if (startsWithKeyword(code, "select|with|values|table") && !/\b(into|update|delete)\b/i.test(code)) {
        const { rowQuery, readRows } = await describeQuery(text);
        return readRows(rowQuery);
      }
      const returnsRows = /\breturning\b/i.test(code) && startsWithKeyword(code, "insert|update|delete|merge");
      if (returnsRows) {
        const rows = await selectTexts(`WITH q AS (${text}\n) SELECT pg_catalog.row_to_json(q.*)::text FROM q`);
        return toReply(rows.map(parseJson) as ObjectRow[], rows.length);
      }
      if (/\breturning\b/i.test(code) || startsWithKeyword(code, "select")) return toReply(await queryRows(text));
      return toReply([], await executeStatement(text));
    },
    async declareCursor(text, values) {
      const { rowQuery, readRows } = await describeQuery(inlineParameters(text, values));
      await executeStatement(`${DECLARE_CURSOR} ${rowQuery}`);
      return readRows;
    },
  };
}

export const createOrmLease =
  (handle: OrmHandle): Lease =>
  (stop, work) => {
    const runInTransaction = (transaction: OrmHandle) => {
      stop.throwIfAborted();
      return work(createOrmSession(transaction, stop));
    };
    return isOrmTransaction(handle)
      ? withConnectionLock(handle, stop, () => runInTransaction(handle))
      : withOrmTransaction(handle, async (transaction) => runInTransaction(transaction));
  };
