// Recognizes the handles that serve several dialects: ORMs and Bun.SQL.

/** A Drizzle database or transaction. */
export interface DrizzleHandle {
  selectDistinct: unknown;
  transaction: unknown;
}

/** A Kysely instance or transaction. */
export interface KyselyHandle {
  isTransaction: boolean;
  executeQuery(query: never): Promise<{ rows: unknown[]; numAffectedRows?: bigint }>;
  transaction(): { execute<T>(work: (transaction: KyselyHandle) => Promise<T>): Promise<T> };
}

/** A PrismaClient, or the client of an interactive transaction. */
export interface PrismaHandle {
  $queryRawUnsafe(text: string, ...values: unknown[]): PromiseLike<unknown>;
  $executeRawUnsafe(text: string, ...values: unknown[]): PromiseLike<number>;
}

export type OrmHandle = KyselyHandle | PrismaHandle;

/** Whether `handle` is an object or a function that has `key`. Some ORMs' proxies do not support `in`. */
export const hasMember = (handle: unknown, key: string) => Object(handle)[key] !== undefined;

export const isOrmHandle = (handle: unknown): handle is OrmHandle =>
  hasMember(handle, "$queryRawUnsafe") || hasMember(handle, "selectFrom");

/** The driver's handle inside a Drizzle database or transaction. Any other `handle` is returned as it is. */
export function unwrapDrizzle<Handle>(handle: Handle | DrizzleHandle): Handle {
  if (!hasMember(handle, "selectDistinct")) return handle as Handle;
  const { $client, session } = handle as { $client?: Handle; session?: { tx?: Handle; client?: Handle } };
  return ($client ?? session?.tx ?? session?.client ?? handle) as Handle;
}

/** An instance, a reserved connection or a transaction of Bun.SQL. */
export interface BunSql {
  flush: unknown;
  options: object;
  unsafe(text: string, values?: never): PromiseLike<unknown>;
}

/** The dialect of a `BunSql`, or `undefined` for any other handle. */
export function getBunDialect(handle: unknown): string | undefined {
  if (typeof handle !== "function" || !hasMember(handle, "flush")) return undefined;
  const { adapter } = (handle as { options?: { adapter?: string } }).options ?? {};
  return adapter === "mariadb" ? "mysql" : adapter;
}
