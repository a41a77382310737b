import { messageOf, QuerywrightError } from "../error.ts";
import type { Runtime } from "../host/runtime.ts";
import type { Load } from "../host/session.ts";

/** A loader that calls `load` until it has succeeded, and then never again. */
export function loadOnce(load: Load): Load {
  let loading: Promise<Runtime> | undefined;
  return (source) => {
    loading ??= load(source).catch((cause: unknown) => {
      loading = undefined;
      const advice = source ? "Check `wasm`." : "A content security policy must allow 'wasm-unsafe-eval'.";
      throw new QuerywrightError("config", `The core did not load (${messageOf(cause)}). ${advice}`, { cause });
    });
    return loading;
  };
}
