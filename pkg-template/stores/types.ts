type Awaitable<T> = T | Promise<T>;

/** A key-value store of strings. Keys are short ASCII, and each record has its own. */
export interface Store {
  get(key: string): Awaitable<string | undefined | null>;
  put(key: string, value: string): Awaitable<unknown>;
  delete(key: string): Awaitable<unknown>;
  /** Every key that starts with `prefix`, in any order. */
  list(prefix: string): Awaitable<string[]>;
  /**
   * For a store whose `list` can omit new keys: makes `get` miss every record that has been written under `prefix` so
   * far. `forget()` calls it after it has deleted the listed keys.
   */
  invalidatePrefix?(prefix: string): Awaitable<unknown>;
}
