import { type IDBPDatabase, openDB, unwrap } from "idb";
import type { Store } from "./types.ts";

const OBJECT_STORE_NAME = "records";

/** One connection for each database, however many instances are opened and dropped. */
const connections = new Map<string, Promise<IDBPDatabase>>();

function getConnection(name: string): Promise<IDBPDatabase> {
  const cached = connections.get(name);
  if (cached) return cached;
  const evictConnection = () => connections.get(name) === opened && connections.delete(name);
  // With no version asked for, a database that a later release has upgraded still opens.
  const opened: Promise<IDBPDatabase> = openDB(name, undefined, {
    upgrade: (database) => database.createObjectStore(OBJECT_STORE_NAME),
    blocking: async () => {
      evictConnection();
      (await opened).close();
    },
    terminated: evictConnection,
  });
  opened.catch(evictConnection);
  connections.set(name, opened);
  return opened;
}

type Request = (records: IDBObjectStore) => IDBRequest;

/** Listens for one event in all, which is quicker than idb's promise for each request. */
function runTransaction(database: IDBDatabase, mode: IDBTransactionMode, requests: Request[]): Promise<unknown[]> {
  return new Promise((resolve, reject) => {
    const transaction = database.transaction(OBJECT_STORE_NAME, mode);
    const pendingRequests = requests.map((request) => request(transaction.objectStore(OBJECT_STORE_NAME)));
    const finish = () => resolve(pendingRequests.map((request) => request.result));
    // A read completes when its last request succeeds; a write, when it is committed.
    if (mode === "readonly") pendingRequests.at(-1)?.addEventListener("success", finish);
    else transaction.oncomplete = finish;
    transaction.onabort = () => reject(transaction.error);
    transaction.commit();
  });
}

/** A store in the browser's IndexedDB, in a page, a worker or an extension. */
export function indexedDb(name = "querywright"): Store {
  async function withDatabase<T>(work: (database: IDBPDatabase) => Promise<T>): Promise<T> {
    const connection = getConnection(name);
    try {
      return await work(await connection);
    } catch (error) {
      // Browsers close idle connections, sometimes without a `close` event.
      if (!["InvalidStateError", "UnknownError"].includes((error as Error)?.name)) throw error;
      if (connections.get(name) === connection) connections.delete(name);
      return work(await getConnection(name));
    }
  }
  /** Requests made before the next microtask share a transaction, which costs far more than any of them. */
  function createBatcher(mode: "readonly" | "readwrite"): <T>(request: Request) => Promise<T> {
    let batch: { requests: Request[]; results: Promise<unknown[]> } | undefined;
    async function run(requests: Request[]): Promise<unknown[]> {
      await Promise.resolve();
      batch = undefined;
      return withDatabase((database) => runTransaction(unwrap(database), mode, requests));
    }
    return async <T>(request: Request) => {
      const requests: Request[] = [];
      batch ??= { requests, results: run(requests) };
      const index = batch.requests.push(request) - 1;
      return (await batch.results)[index] as T;
    };
  }

  const [read, write] = [createBatcher("readonly"), createBatcher("readwrite")];
  return {
    get: (key) => read<string | undefined>((records) => records.get(key)),
    put: (key, value) => write((records) => records.put(value, key)),
    delete: (key) => write((records) => records.delete(key)),
    list: (prefix) => read<string[]>((records) => records.getAllKeys(IDBKeyRange.bound(prefix, `${prefix}\uffff`))),
  };
}
