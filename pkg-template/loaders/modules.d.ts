// The build points each of these at the files of the wasm build that it is bundling.
declare module "#glue" {
  /** A new, uninitialised copy of wasm-bindgen's glue. */
  export function createGlue(): import("../host/runtime.ts").Glue;
}

declare module "#packed-*" {
  /** The wasm file, compressed, in base64. */
  const packed: string;
  export default packed;
}

declare module "#decompress" {
  export function decompressWasm(): Promise<ArrayBuffer>;
}

declare module "#module" {
  const module: WebAssembly.Module;
  export default module;
}

declare module "#loader" {
  export const load: import("../host/session.ts").Load;
}
