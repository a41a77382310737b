export async function decompressWasm(): Promise<ArrayBuffer> {
  const bytes = Uint8Array.fromBase64((await import("#packed-browser")).default);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}
