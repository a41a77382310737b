// Node, Deno and Bun. The wasm comes as a JavaScript module, since server bundlers lose a dependency's other files.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { Runtime } from "../host/runtime.ts";
import { compileUrl } from "./compile-url.ts";
import { loadOnce } from "./once.ts";

const decompressWasm = async () =>
  gunzipSync(Buffer.from((await import("#packed-node")).default, "base64"), { chunkSize: 4 << 20 });

export const load = loadOnce(async (source) => {
  if (source instanceof WebAssembly.Module) return new Runtime(source);
  if (source instanceof URL && source.protocol !== "file:") return new Runtime(await compileUrl(source));
  const bytes = source instanceof URL ? readFileSync(source) : (source ?? (await decompressWasm()));
  return new Runtime(new WebAssembly.Module(bytes as BufferSource));
});
