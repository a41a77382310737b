/** Does not use `compileStreaming`, which rejects a file that is served without the `application/wasm` type. */
export async function compileUrl(url: URL): Promise<WebAssembly.Module> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} returned HTTP ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}
