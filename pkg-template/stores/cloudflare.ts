// Stores on Workers KV and on a Durable Object's storage.
import { messageOf, QuerywrightError } from "../error.ts";
import type { Store } from "./types.ts";

export interface KvNamespace {
  get(key: string): Promise<string | null>;
  getWithMetadata?(key: string): Promise<{ value: string | null; metadata: unknown }>;
  put(key: string, value: string, options?: { metadata: unknown }): Promise<void>;
  delete(key: string): Promise<void>;
  list(options: {
    prefix: string;
    cursor?: string;
  }): Promise<{ keys: { name: string }[]; list_complete: boolean; cursor?: string }>;
}

export interface DurableStorage {
  get(key: string): Promise<unknown>;
  put(key: string, value: string): Promise<void>;
  delete(key: string): Promise<unknown>;
  list(options: { prefix: string; startAfter?: string; limit: number }): Promise<Map<string, unknown>>;
}

function requireBinding(binding: { list?: unknown } | undefined, message: string): void {
  if (typeof binding?.list !== "function") throw new QuerywrightError("config", message);
}

/** KV allows one write per second per key, which a rating immediately after its question would exceed. */
async function retryOnRateLimit(write: () => Promise<void>): Promise<void> {
  try {
    await write();
  } catch (error) {
    if (!messageOf(error).includes("429")) throw error;
    await new Promise((resolve) => setTimeout(resolve, 1100));
    await write();
  }
}

/** KV's listing can miss a write for 60 seconds, and Cloudflare documents that it may take longer. */
const LIST_LAG_MS = 300_000;

/** By binding, the keys that this isolate has put lately, oldest first, each with the time. */
const recentPutsByBinding = new WeakMap<KvNamespace, Map<string, number>>();

/** The key that holds the time at which the records under `prefix` were last invalidated. */
const getTombstoneKey = (prefix: string) => `querywright-tombstone/${prefix}`;
/** A namespace's prefix, and within it a user's. */
const KEY_PREFIXES = /^(querywright\/[^/]+\/)(?:user\/[^/]+\/)?/;
/** The start of a record in this release's format. A newer one must not look absent, or it could be replaced. */
const RECORD_START = '{"version":1,';

let lastTimestamp = 0;

/** Strictly increasing, since a Worker's clock stands still between I/O operations. */
function createTimestamp(): number {
  lastTimestamp = Math.max(Date.now(), lastTimestamp + 0.001);
  return lastTimestamp;
}

/** A `get` that misses the records that are older than their namespace's or user's tombstone. */
function createTombstoneAwareGet(namespace: KvNamespace): Store["get"] {
  // A batch of reads starts in one tick and shares one read of the tombstone. Two requests must not share a promise.
  const tombstoneReads = new Map<string, Promise<string | null>>();
  function readTombstone(prefix: string) {
    if (!tombstoneReads.has(prefix)) {
      tombstoneReads.set(prefix, namespace.get(getTombstoneKey(prefix)));
      queueMicrotask(() => tombstoneReads.delete(prefix));
    }
    return tombstoneReads.get(prefix);
  }
  return async (key) => {
    const prefixes = KEY_PREFIXES.exec(key);
    if (!prefixes || !namespace.getWithMetadata) return namespace.get(key);
    const [{ value, metadata }, ...tombstones] = await Promise.all([
      namespace.getWithMetadata(key),
      ...prefixes.map(readTombstone),
    ]);
    const writtenAt = (metadata as { writtenAt?: number } | null)?.writtenAt ?? Number.POSITIVE_INFINITY;
    return writtenAt < Math.max(...tombstones.map(Number)) && value?.startsWith(RECORD_START) ? null : value;
  };
}

export function kv(namespace: KvNamespace): Store {
  requireBinding(namespace, "`kv` takes a KV namespace. Add it to the Worker's `kv_namespaces`.");
  const recentPuts = recentPutsByBinding.get(namespace) ?? new Map<string, number>();
  recentPutsByBinding.set(namespace, recentPuts);
  return {
    get: createTombstoneAwareGet(namespace),
    async invalidatePrefix(prefix) {
      if (!namespace.getWithMetadata) return;
      const timestamp = String(createTimestamp());
      await retryOnRateLimit(() => namespace.put(getTombstoneKey(prefix), timestamp));
    },
    async put(key, value) {
      await retryOnRateLimit(() => namespace.put(key, value, { metadata: { writtenAt: createTimestamp() } }));
      recentPuts.delete(key);
      recentPuts.set(key, Date.now());
      for (const [oldKey, time] of recentPuts) {
        if (Date.now() - time < LIST_LAG_MS) break;
        recentPuts.delete(oldKey);
      }
    },
    async delete(key) {
      await retryOnRateLimit(() => namespace.delete(key));
      recentPuts.delete(key);
    },
    async list(prefix) {
      const keys = new Set([...recentPuts.keys()].filter((key) => key.startsWith(prefix)));
      // A page may be empty and still not be the last.
      for (let cursor: string | undefined; ;) {
        const page = await namespace.list(cursor ? { prefix, cursor } : { prefix });
        for (const { name } of page.keys) keys.add(name);
        if (page.list_complete) return [...keys];
        cursor = page.cursor;
      }
    },
  };
}

/** A listing loads values too, so it goes page by page to stay within the object's memory. */
const PAGE_SIZE = 128;

export function durableStorage(storage: DurableStorage): Store {
  requireBinding(storage, "`durableStorage` takes a Durable Object's `ctx.storage`.");
  return {
    get: (key) => storage.get(key) as Promise<string | undefined>,
    put: (key, value) => storage.put(key, value),
    delete: (key) => storage.delete(key),
    async list(prefix) {
      const keys: string[] = [];
      for (;;) {
        const page = await storage.list({ prefix, startAfter: keys.at(-1), limit: PAGE_SIZE });
        keys.push(...page.keys());
        if (page.size < PAGE_SIZE) return keys;
      }
    },
  };
}
