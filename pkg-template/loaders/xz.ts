import { XzReadableStream } from "xz-decompress";

export async function decompressWasm(): Promise<ArrayBuffer> {
  const bytes = Uint8Array.fromBase64((await import("#packed-browser")).default);
  return new Response(new XzReadableStream(new Blob([bytes]).stream())).arrayBuffer();
}
