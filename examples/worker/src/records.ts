// One Durable Object for each tenant's records. Unlike KV, it returns a write to the very next request.
import { DurableObject } from "cloudflare:workers";
import { durableStorage, type Store } from "querywright";

export class TenantRecords extends DurableObject {
  readonly #store = durableStorage(this.ctx.storage);

  async get(key: string) {
    return this.#store.get(key);
  }

  async put(key: string, value: string) {
    await this.#store.put(key, value);
  }

  async delete(key: string) {
    await this.#store.delete(key);
  }

  async list(prefix: string) {
    return this.#store.list(prefix);
  }
}

/** A stub appears to have every method, also a store's optional ones, so only the real ones are passed on. */
export function createStore(stub: TenantRecords): Store {
  return {
    get: (key) => stub.get(key),
    put: (key, value) => stub.put(key, value),
    delete: (key) => stub.delete(key),
    list: (prefix) => stub.list(prefix),
  };
}
