// Runs statements through Kysely and Prisma, which keep their driver private.
import { hasMember, type KyselyHandle, type OrmHandle, type PrismaHandle } from "./handles.ts";

export type ObjectRow = Record<string, unknown>;

/** Runs one statement. Rows are objects, converted by the driver's own rules. */
export interface OrmExecutor {
  queryRows(text: string, values?: unknown[]): Promise<ObjectRow[]>;
  /** Returns the number of changed rows. */
  executeStatement(text: string, values?: unknown[]): Promise<number>;
}

export function createOrmExecutor(handle: OrmHandle): OrmExecutor {
  if (hasMember(handle, "$queryRawUnsafe")) {
    const prisma = handle as PrismaHandle;
    return {
      queryRows: async (text, values = []) => (await prisma.$queryRawUnsafe(text, ...values)) as ObjectRow[],
      executeStatement: async (text, values = []) => prisma.$executeRawUnsafe(text, ...values),
    };
  }
  // Plugins rename and parse the result's columns.
  const kysely = (handle as unknown as { withoutPlugins(): KyselyHandle }).withoutPlugins();
  const execute = (sql: string, parameters: unknown[] = []) => {
    const query = { kind: "RawNode", sqlFragments: [sql], parameters: [] };
    return kysely.executeQuery({ sql, parameters, query, queryId: { queryId: crypto.randomUUID() } } as never);
  };
  return {
    queryRows: async (text, values) => (await execute(text, values)).rows as ObjectRow[],
    executeStatement: async (text, values) => {
      const { numAffectedRows, rows } = await execute(text, values);
      return Number(numAffectedRows ?? rows.length);
    },
  };
}

/** Whether `handle` is the client of an open transaction. */
export const isOrmTransaction = (handle: OrmHandle) =>
  hasMember(handle, "$queryRawUnsafe") ? !hasMember(handle, "$connect") : (handle as KyselyHandle).isTransaction;

/** Prisma's default of 5 seconds would end a transaction before the query's own timeout. */
const PRISMA_TRANSACTION_LIMITS = { timeout: 2 ** 31 - 1, maxWait: 2 ** 31 - 1 };

/** Runs `work` on the client of a new transaction. */
export function withOrmTransaction<T>(handle: OrmHandle, work: (transaction: OrmHandle) => Promise<T>): Promise<T> {
  if (!hasMember(handle, "$queryRawUnsafe")) return (handle as KyselyHandle).transaction().execute(work);
  const prisma = handle as unknown as { $transaction(callback: typeof work, limits: object): Promise<T> };
  return prisma.$transaction(work, PRISMA_TRANSACTION_LIMITS);
}
