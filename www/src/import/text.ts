// Decodes a text file in chunks.
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import type { ImportContext } from "./types.ts";

/** Small enough that the cells of a chunk are collected in the young generation. */
const CHUNK_BYTES = 2 ** 16;
const READ_BYTES = 2 ** 20;

export async function* decodeChunks(file: Blob, encoding: string, onRead?: (byteCount: number) => void) {
  const decoder = new TextDecoder(encoding, { fatal: true });
  for (let offset = 0; offset < file.size; offset += READ_BYTES) {
    const bytes = new Uint8Array(await file.slice(offset, offset + READ_BYTES).arrayBuffer());
    for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
      yield decoder.decode(bytes.subarray(start, start + CHUNK_BYTES), {
        stream: offset + start + CHUNK_BYTES < file.size,
      });
    onRead?.(bytes.byteLength);
  }
}

/** Excel saves text with a byte-order mark, or else in the system's code page. */
export async function detectEncoding(file: Blob, { notes }: ImportContext): Promise<string> {
  const declaredEncoding = getBOMEncoding(await file.slice(0, 3).arrayBuffer());
  if (declaredEncoding) return declaredEncoding;
  try {
    for await (const _ of decodeChunks(file, "utf-8"));
    return "utf-8";
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    notes.push("It is not UTF-8, and is read as Windows-1252. If letters look wrong, save it as “CSV UTF-8”.");
    return "windows-1252";
  }
}
