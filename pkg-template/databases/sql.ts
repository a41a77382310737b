// The SQL adapters. Each takes the handle that the user already has, and imports no driver.
export { type DuckdbConnection, duckdb } from "./duckdb/index.ts";
export { type MysqlHandle, mysql } from "./mysql/index.ts";
export { type PostgresClient, type PostgresOptions, postgres } from "./postgres/index.ts";
export { type D1Binding, d1 } from "./sqlite/d1.ts";
export { type SqliteHandle, type SqliteOptions, sqlite } from "./sqlite/index.ts";
