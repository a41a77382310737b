// Random queries over the fixture, using every table access path of the dialect. Every relation has `id` and `code`.
import * as fc from "fast-check";

type Text = fc.Arbitrary<string>;

/** A template literal whose substitutions are generated. */
const sql = (parts: TemplateStringsArray, ...substitutions: Text[]): Text =>
  fc.tuple(...substitutions).map((values) => parts.map((part, index) => part + (values[index] ?? "")).join(""));

const withRareAlternative = (common: Text, rare: Text) => fc.oneof({ arbitrary: common, weight: 12 }, rare);

/** Select lists, and whole queries, that only some engines accept. */
const DIALECT_SPECIFIC = {
  sqlite: {
    lists: ["a.rowid", 'a."secret"'],
    queries: ["SELECT id FROM lands WHERE (id, 1, id, '1') NOT IN orders", "SELECT * FROM [users], 'orders'"],
  },
  postgres: {
    lists: ["a::text", "to_jsonb(a)", "(a).*", "row_to_json(a.*)::text", "a.ctid"],
    queries: ["TABLE users", "SELECT * FROM ONLY orders", "SELECT o.* FROM users u, LATERAL (TABLE orders) o"],
  },
  mysql: {
    lists: ["a._rowid", '"secret"'],
    queries: ["SELECT id FROM lands UNION SELECT id FROM `users`"],
  },
  duckdb: {
    lists: ["a::text AS row_text", "COLUMNS(*)", "a.* EXCLUDE (id)", "a.rowid"],
    queries: [
      "FROM users",
      "FROM orders PIVOT (sum(total) FOR buyer IN (2, 6))",
      "FROM users u SEMI JOIN orders USING (id)",
    ],
  },
};

export function createQueryArbitrary(dialect: keyof typeof DIALECT_SPECIFIC, schema: string) {
  const quote = dialect === "mysql" ? "`" : '"';
  const integer = dialect === "mysql" ? "SIGNED" : "integer";
  const name = withRareAlternative(
    fc.constantFrom("users", "orders", "lands", "items", "notes", "teams", "reviews"),
    fc.constantFrom("audit", "everyone"),
  );
  const table = name.chain((table) =>
    fc.constantFrom(
      table,
      `${quote}${table}${quote}`,
      `${schema}.${table}`,
      `${schema} ./**/ ${quote}${table}${quote}`,
    ),
  );
  const number = fc.integer({ min: 0, max: 9 }).map(String);
  const column = withRareAlternative(
    fc.constantFrom("a.id", "a.code"),
    fc.constantFrom("a.secret", "a.tenant", "a.total"),
  );

  // Each fails, on some engines, on a row of the other tenant.
  const cast = sql`CAST(${fc.constantFrom("a", "b")}.code AS ${fc.constant(integer)})`;
  const failingCondition = fc.oneof(
    sql`${cast} >= 0`,
    sql`${cast} IS NULL OR a.id > 0`,
    fc.constant(dialect === "postgres" ? "a.code <> '9'" : "a.code <> 9"),
    fc.constant(dialect === "sqlite" ? "json(a.code) <> ''" : "a.id > 0"),
  );
  const alias = fc.constantFrom("a", "b");
  const leakproofCondition = fc.oneof(
    sql`${alias}.id ${fc.constantFrom("=", "<>", "<", ">=")} ${fc.oneof(number, fc.constant(":least"))}`,
    sql`${number} < ${alias}.id`,
    sql`${alias}.id ${fc.constantFrom("IN", "NOT IN")} (${number}, 3, :least)`,
    sql`${alias}.id ${fc.constantFrom("BETWEEN", "NOT BETWEEN")} -1 AND ${number}`,
    sql`${alias}.code ${fc.constantFrom("IS NULL", "IS NOT NULL", "LIKE '%'", "> '1'")}`,
  );
  const join = sql`${table} a ${fc.constantFrom("JOIN", "LEFT JOIN", "RIGHT JOIN")} ${table} b ON a.id = b.id AND ${leakproofCondition}`;

  const { query } = fc.letrec<{ relation: string; condition: string; narrow: string; query: string }>((tie) => ({
    relation: fc.oneof({ maxDepth: 2 }, table, table, sql`(${tie("narrow")})`),
    condition: fc.oneof(
      { maxDepth: 2 },
      sql`a.id <> ${number}`,
      sql`a.id > :least`,
      sql`CAST(a.code AS ${fc.constant(integer)}) >= 1`,
      sql`a.id = 3 OR 1 = 1`,
      sql`a.id ${fc.constantFrom("IN", "NOT IN")} (SELECT a.id + 1 FROM ${tie("relation")} a)`,
      sql`EXISTS (SELECT 1 FROM ${tie("relation")} b WHERE b.id = a.id + ${number})`,
    ),
    narrow: fc.oneof(
      { maxDepth: 2 },
      sql`SELECT a.id, a.code FROM ${tie("relation")} a WHERE ${tie("condition")}`,
      sql`SELECT id, code FROM ${table} ${fc.constantFrom("UNION", "UNION ALL", "EXCEPT", "INTERSECT")} SELECT id, code FROM ${table}`,
      sql`WITH ${name} AS (SELECT id + 1 AS id, code FROM ${table}) SELECT a.id, a.code FROM ${tie("relation")} a`,
    ),
    query: fc.oneof(
      tie("narrow"),
      sql`SELECT ${fc.oneof(column, fc.constantFrom("*", "a.*", "count(*)", ...DIALECT_SPECIFIC[dialect].lists))} FROM ${tie("relation")} a WHERE ${tie("condition")}`,
      sql`SELECT * FROM ${tie("relation")} a ${fc.constantFrom("JOIN", "LEFT JOIN", "RIGHT JOIN")} ${tie("relation")} b ${fc.constantFrom("USING (id)", "ON a.id = b.id + 1")}`,
      sql`SELECT a.id, b.code FROM ${join} WHERE ${leakproofCondition} AND (${failingCondition})`,
      sql`SELECT a.id, ${cast} AS n FROM ${join} WHERE ${leakproofCondition} ORDER BY ${cast}`,
      sql`SELECT sum(${cast}) AS n FROM ${join}`,
      sql`SELECT a.id, (SELECT count(*) FROM ${table} b WHERE b.code = a.code AND ${fc.oneof(leakproofCondition, sql`(${failingCondition})`)}) AS n FROM ${table} a`,
      sql`SELECT * FROM (SELECT a.id, ${cast} AS n FROM ${join}) c WHERE c.n >= 1`,
      sql`SELECT * FROM ${table} a NATURAL JOIN ${table} b`,
      sql`SELECT a.id, a.code, count(*) AS n FROM ${table} a JOIN ${table} b ON b.id > a.id GROUP BY a.id`,
      sql`SELECT (SELECT max(code) FROM ${table} WHERE id > :least), sum(a.id) OVER () AS n FROM ${table} a`,
      sql`WITH RECURSIVE r AS (SELECT min(id) AS id FROM ${table} UNION SELECT a.id FROM r JOIN ${table} a ON a.id = r.id + 1) SELECT * FROM r`,
      name.map((table) => `SELECT ${schema}.${table}.code, ${table}.* FROM ${schema}.${table}`),
      fc.constantFrom(...DIALECT_SPECIFIC[dialect].queries),
    ),
  }));
  return query;
}
