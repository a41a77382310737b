import type { Store } from "./types.ts";

/** Keys start "querywright/namespace/kind/", and most listings use one such prefix. */
const getBucketPrefix = (key: string) => /^(?:[^/]*\/){3}/.exec(key)?.[0] ?? "";

/** A store that lasts as long as the object does. */
export function memory(): Store {
  const buckets = new Map<string, Map<string, string>>();
  return {
    get: async (key) => buckets.get(getBucketPrefix(key))?.get(key),
    async put(key, value) {
      const bucketPrefix = getBucketPrefix(key);
      buckets.set(bucketPrefix, (buckets.get(bucketPrefix) ?? new Map()).set(key, value));
    },
    async delete(key) {
      const bucket = buckets.get(getBucketPrefix(key));
      if (bucket?.delete(key) && bucket.size === 0) buckets.delete(getBucketPrefix(key));
    },
    async list(prefix) {
      const wholeBucket = prefix && buckets.get(prefix);
      if (wholeBucket) return [...wholeBucket.keys()];
      const candidates = getBucketPrefix(prefix) ? [buckets.get(getBucketPrefix(prefix))] : [...buckets.values()];
      const keys: string[] = [];
      for (const bucket of candidates)
        for (const key of bucket?.keys() ?? []) if (key.startsWith(prefix)) keys.push(key);
      return keys;
    },
  };
}
