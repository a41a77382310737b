// Browsers and their workers. The wasm comes as a JavaScript module, which every bundler can follow.
import { decompressWasm } from "#decompress";
import { Runtime } from "../host/runtime.ts";
import { compileUrl } from "./compile-url.ts";
import { loadOnce } from "./once.ts";
import { mergeOperands } from "./operand-streams.ts";

export const load = loadOnce(async (source) => {
  if (source instanceof WebAssembly.Module) return new Runtime(source);
  if (source instanceof URL) return new Runtime(await compileUrl(source));
  return new Runtime(
    await WebAssembly.compile((source as BufferSource | undefined) ?? mergeOperands(await decompressWasm())),
  );
});
