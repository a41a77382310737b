// The synchronous SQLite drivers, each adapted to the `Prepare` interface.

/** A `DB` of @sqlite.org/sqlite-wasm's OO API. */
interface SqliteWasm {
  pointer?: number | bigint;
  selectValue: unknown;
  prepare(text: string): {
    columnCount: number;
    bind(values: never): unknown;
    step(): boolean;
    get(into: never[]): unknown[];
    getColumnNames(): string[];
    finalize(): unknown;
  };
}

interface SqlJs {
  getRowsModified: unknown;
  prepare(text: string): {
    bind(values: never): unknown;
    step(): boolean;
    get(params?: null, config?: { useBigInt: boolean }): unknown[];
    getColumnNames(): string[];
    free(): unknown;
  };
}

interface NativeStatement {
  iterate(...values: never[]): Iterator<unknown>;
  run(...values: never[]): unknown;
  columns(): { name: string }[];
}

interface BetterSqlite3 {
  pragma: unknown;
  prepare(text: string): NativeStatement & { reader: boolean; raw(): unknown; safeIntegers(on: boolean): unknown };
}

interface BunSqlite {
  fileControl: unknown;
  prepare(text: string): Pick<NativeStatement, "run"> & {
    columnNames: string[];
    safeIntegers(on: boolean): unknown;
    iterate(...values: never[]): Iterable<Record<string, unknown>>;
    values(...values: never[]): unknown[][];
    finalize(): void;
  };
}

interface NodeSqlite {
  createSession: unknown;
  prepare(text: string): NativeStatement & { setReturnArrays(on: boolean): void; setReadBigInts(on: boolean): void };
}

export type SynchronousHandle = SqliteWasm | SqlJs | BetterSqlite3 | BunSqlite | NodeSqlite;

export interface Statement {
  columns: string[];
  /** The next row, if there is one. The first call runs the statement. */
  next(): unknown[] | undefined;
  close(): void;
}

/** `exact` asks for every integer as a BigInt where a driver has only that way to keep big ones, which is slower. */
export type Prepare = (text: string, values: unknown[], exact: boolean) => Statement;

/** Thrown by a statement that is not `exact` on meeting an integer that needs it to be. */
export const NEEDS_EXACT = Symbol();

/** Whether `value` may be a 64-bit integer that has been rounded. */
export const isRounded = (value: unknown) =>
  typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= 2 ** 63;

/** Returns `undefined` for a handle of none of these drivers. */
export function createPrepare(db: SynchronousHandle): Prepare | undefined {
  if (typeof db?.prepare !== "function") return undefined;
  if ("selectValue" in db) return adaptSqliteWasm(db);
  if ("getRowsModified" in db) return adaptSqlJs(db);
  if ("fileControl" in db) return adaptBunSqlite(db);
  if ("pragma" in db) return adaptBetterSqlite3(db);
  return "createSession" in db ? adaptNodeSqlite(db) : undefined;
}

/** Steps a statement that is bound only when first run, so that `close` also covers a failure to bind. */
function createStepper(
  statement: { bind(values: never): unknown; step(): boolean },
  values: unknown[],
  row: () => unknown[],
) {
  let isBound = values.length === 0;
  return () => {
    if (!isBound) statement.bind(values as never);
    isBound = true;
    return statement.step() ? row() : undefined;
  };
}

const adaptSqliteWasm =
  (db: SqliteWasm): Prepare =>
  (text, values) => {
    const statement = db.prepare(text);
    const columns = statement.columnCount ? statement.getColumnNames() : [];
    return {
      columns,
      next: createStepper(statement, values, () => statement.get([])),
      close: () => statement.finalize(),
    };
  };

const adaptSqlJs =
  (db: SqlJs): Prepare =>
  (text, values) => {
    const statement = db.prepare(text);
    const read = () => {
      const row = statement.get();
      return row.some(isRounded) ? statement.get(null, { useBigInt: true }) : row;
    };
    return {
      columns: statement.getColumnNames(),
      next: createStepper(statement, values, read),
      close: () => statement.free(),
    };
  };

function wrapNativeStatement(
  statement: Omit<NativeStatement, "columns">,
  columns: string[],
  values: unknown[],
  exact: boolean,
): Statement {
  let rows: Iterator<unknown> | undefined;
  return {
    columns,
    next() {
      if (columns.length === 0) return void statement.run(...(values as never[]));
      rows ??= statement.iterate(...(values as never[]));
      const row = (rows.next().value ?? undefined) as unknown[] | undefined;
      if (!exact && row?.some(isRounded)) throw NEEDS_EXACT;
      return row;
    },
    close: () => rows?.return?.(),
  };
}

const getColumnNames = (statement: NativeStatement) => statement.columns().map(({ name }) => name);

const adaptBetterSqlite3 =
  (db: BetterSqlite3): Prepare =>
  (text, values, exact) => {
    const statement = db.prepare(text);
    statement.safeIntegers(exact);
    if (statement.reader) statement.raw();
    return wrapNativeStatement(statement, statement.reader ? getColumnNames(statement) : [], values, exact);
  };

const adaptNodeSqlite =
  (db: NodeSqlite): Prepare =>
  (text, values, exact) => {
    const statement = db.prepare(text);
    statement.setReturnArrays(true);
    statement.setReadBigInts(exact);
    return wrapNativeStatement(statement, getColumnNames(statement), values, exact);
  };

const adaptBunSqlite =
  (db: BunSqlite): Prepare =>
  (text, values, exact) => {
    const statement = db.prepare(text);
    statement.safeIntegers(exact);
    const columns = statement.columnNames;
    // Only `values` keeps columns that share a name, and it cannot stop early.
    const iterate = (...bound: never[]) =>
      new Set(columns).size < columns.length
        ? statement.values(...bound).values()
        : Iterator.from(statement.iterate(...bound)).map((row) => columns.map((name) => row[name]));
    const { next } = wrapNativeStatement({ iterate, run: statement.run.bind(statement) }, columns, values, exact);
    return { columns, next, close: () => statement.finalize() };
  };
