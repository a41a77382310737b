// Connects to the database that a path or a URL identifies.
import { statSync } from "node:fs";
import { userInfo } from "node:os";
import { fileURLToPath } from "node:url";
import { duckdb, falkordb, ladybug, mysql, neo4j, postgres } from "querywright";
import { readFirstBytes } from "../files.ts";
import { type Connection, loadDriver } from "./driver.ts";

const CONNECT_TIMEOUT_MS = 15_000;

/** An adapter's handle type, extended with the methods that the CLI calls. */
type Handle<Adapter extends (handle: never, ...rest: never[]) => unknown, More> = Parameters<Adapter>[0] & More;
/** A lost connection fails the next query too, and an `error` event with no listener would end the process. */
type Emitter = { on(event: "error", listener: () => void): void };
const ignore = () => {};

async function connectPostgres(url: URL): Promise<Connection> {
  type Pool = Handle<typeof postgres, Emitter & { query(text: string): Promise<unknown>; end(): Promise<void> }>;
  const pg = loadDriver<{ Pool: new (options: object) => Pool; defaults: { user?: string } }>("pg", "PostgreSQL");
  pg.defaults.user ??= userInfo().username;
  const pool = new pg.Pool({ connectionString: url.href, connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
  pool.on("error", ignore);
  await pool.query("SELECT 1");
  return { database: postgres(pool), close: () => pool.end() };
}

async function connectMysql(url: URL): Promise<Connection> {
  type Pool = Handle<typeof mysql, { query(text: string): Promise<unknown>; end(): Promise<void> }>;
  const { createPool } = loadDriver<{ createPool(url: string): Pool }>("mysql2/promise", "MySQL");
  const pool = createPool(url.href);
  await pool.query("SELECT 1");
  return { database: mysql(pool), close: () => pool.end() };
}

const parsePathNames = (url: URL) => url.pathname.slice(1).split(",").filter(Boolean).map(decodeURIComponent);

async function connectNeo4j(url: URL): Promise<Connection> {
  type Driver = Handle<typeof neo4j, { getServerInfo(): Promise<unknown>; close(): Promise<void> }>;
  const bolt = loadDriver<{
    driver(url: string, token: unknown, options: object): Driver;
    auth: { basic(user: string, password: string): unknown };
  }>("neo4j-driver", "Neo4j");
  const user = decodeURIComponent(url.username) || process.env.NEO4J_USERNAME || "neo4j";
  const password = decodeURIComponent(url.password) || process.env.NEO4J_PASSWORD;
  const token = password ? bolt.auth.basic(user, password) : undefined;
  const server = bolt.driver(`${url.protocol}//${url.host}`, token, { connectionTimeout: CONNECT_TIMEOUT_MS });
  await server.getServerInfo();
  const [database, ...databases] = parsePathNames(url);
  return { database: neo4j(server, { database, databases }), close: () => server.close() };
}

async function connectFalkordb(url: URL): Promise<Connection> {
  const [graph, ...graphs] = parsePathNames(url);
  if (!graph) throw new Error("The URL must end with a graph's name, as in falkor://localhost:6379/social.");
  type Client = Handle<typeof falkordb, Emitter & { close(): Promise<void> }>;
  const { FalkorDB } = loadDriver<{ FalkorDB: { connect(options: object): Promise<Client> } }>("falkordb", "FalkorDB");
  const server = `${url.protocol.endsWith("s:") ? "rediss" : "redis"}://${url.username}:${url.password}@${url.host}`;
  const client = await FalkorDB.connect({ url: server, socket: { connectTimeout: CONNECT_TIMEOUT_MS } });
  client.on("error", ignore);
  return { database: falkordb(client, { graph, graphs }), close: () => client.close() };
}

async function openDuckdbFile(path: string, isWritable: boolean): Promise<Connection> {
  type Instance = { connect(): Promise<Handle<typeof duckdb, { closeSync(): void }>>; closeSync(): void };
  type Module = { DuckDBInstance: { create(path: string, options: object): Promise<Instance> } };
  const { DuckDBInstance } = loadDriver<Module>("@duckdb/node-api", "A DuckDB file");
  const instance = await DuckDBInstance.create(path, { access_mode: isWritable ? "READ_WRITE" : "READ_ONLY" });
  const connection = await instance.connect();
  const closeDatabase = () => {
    connection.closeSync();
    instance.closeSync();
  };
  return { database: duckdb(connection), close: closeDatabase };
}

async function openLadybugFile(path: string, isWritable: boolean): Promise<Connection> {
  type Closable = { init(): Promise<void>; close(): Promise<void> };
  const lbug = loadDriver<{
    Database: new (path: string, memory: number, compression: boolean, readOnly: boolean) => Closable;
    Connection: new (database: Closable) => Handle<typeof ladybug, Closable>;
  }>("@ladybugdb/core", "A Ladybug file");
  const file = new lbug.Database(path, 0, true, !isWritable);
  await file.init();
  const connection = new lbug.Connection(file);
  return { database: ladybug(connection), close: () => Promise.resolve(connection.close()).then(() => file.close()) };
}

/** Detects the format from the file header, since every engine uses the .db extension. */
async function openDatabaseFile(path: string, isWritable: boolean): Promise<Connection> {
  const fileStats = statSync(path, { throwIfNoEntry: false });
  if (!fileStats) throw new Error(`There is no file ${path}.`);
  if (!fileStats.isFile()) throw new Error(`${path} is not a file.`);
  const header = readFirstBytes(path, 16).toString("latin1");
  if (header.startsWith("DUCK", 8)) return openDuckdbFile(path, isWritable);
  if (header.startsWith("LBUG")) return openLadybugFile(path, isWritable);
  // A SQLite database in which nothing was ever created is an empty file.
  if (header === "SQLite format 3\0" || header === "")
    return (await import("./sqlite.ts")).openSqliteFile(path, isWritable);
  throw new Error(`${path} is not a SQLite, DuckDB or Ladybug database, or is encrypted. For DDL, use --schema.`);
}

const CONNECTORS_BY_SCHEME: [RegExp, (url: URL) => Promise<Connection>][] = [
  [/^postgres(ql)?:/i, connectPostgres],
  [/^(mysql|mariadb):/i, connectMysql],
  [/^(neo4j|bolt)(\+s|\+ssc)?:/i, connectNeo4j],
  [/^(falkor(db)?|redis)s?:/i, connectFalkordb],
];

/** `isWritable` opens a file for writing. Errors omit the URL's credentials. */
export async function openDatabase(target: string, isWritable: boolean): Promise<Connection> {
  if (target.startsWith("file://")) return openDatabaseFile(fileURLToPath(target), isWritable);
  if (!target.includes("://")) return openDatabaseFile(target, isWritable);
  const connect = CONNECTORS_BY_SCHEME.find(([scheme]) => scheme.test(target))?.[1];
  if (!connect) throw new Error("A database is a file's path, or a postgres://, mysql://, neo4j:// or falkor:// URL.");
  if (!URL.canParse(target))
    throw new Error("The database's URL is not valid. Percent-encode any / # ? in its password.");
  const url = new URL(target);
  return connect(url).catch((error: NodeJS.ErrnoException) => {
    throw new Error(`Cannot connect to ${url.protocol}//${url.host}${url.pathname}: ${error.message || error.code}`);
  });
}
