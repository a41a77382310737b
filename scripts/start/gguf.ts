// Writes GGUF, the file that llama.cpp loads: https://github.com/ggml-org/ggml/blob/master/docs/gguf.md
import { createWriteStream, renameSync } from "node:fs";
import { pipeline } from "node:stream/promises";

const ALIGNMENT = 32;
const ELEMENT_TYPES = { F32: 0, BF16: 30 };

export interface Tensor {
  name: string;
  /** Outermost dimension first. */
  shape: number[];
  type: keyof typeof ELEMENT_TYPES;
  data: Buffer;
}

const toBuffer = (array: { buffer: ArrayBuffer }) => Buffer.from(array.buffer);
const encodeU32 = (value: number) => toBuffer(Uint32Array.of(value));
const encodeU64 = (value: number) => toBuffer(BigUint64Array.of(BigInt(value)));
const encodeString = (value: string) => Buffer.concat([encodeU64(Buffer.byteLength(value)), Buffer.from(value)]);

/** A metadata value is its type's number and then its bytes. */
export const metadataEncoders = {
  count: (count: number) => [encodeU32(4), encodeU32(count)],
  real: (real: number) => [encodeU32(6), toBuffer(Float32Array.of(real))],
  flag: (flag: boolean) => [encodeU32(7), Buffer.of(Number(flag))],
  text: (string: string) => [encodeU32(8), encodeString(string)],
  integers: (items: number[]) => [
    encodeU32(9),
    encodeU32(5),
    encodeU64(items.length),
    toBuffer(Int32Array.from(items)),
  ],
  texts: (items: string[]) => [
    encodeU32(9),
    encodeU32(8),
    encodeU64(items.length),
    Buffer.concat(items.map(encodeString)),
  ],
};

export async function writeGguf(path: string, metadata: Record<string, Buffer[]>, tensors: Tensor[]): Promise<void> {
  const createPadding = (bytes: Buffer) => Buffer.alloc((ALIGNMENT - (bytes.length % ALIGNMENT)) % ALIGNMENT);
  const entries = Object.entries(metadata);
  const parts: Buffer[] = [Buffer.from("GGUF"), encodeU32(3), encodeU64(tensors.length), encodeU64(entries.length)];
  for (const [key, bytes] of entries) parts.push(encodeString(key), ...bytes);
  let offset = 0;
  for (const { name, shape, type, data } of tensors) {
    parts.push(
      encodeString(name),
      encodeU32(shape.length),
      ...shape.toReversed().map(encodeU64),
      encodeU32(ELEMENT_TYPES[type]),
      encodeU64(offset),
    );
    offset += data.length + createPadding(data).length;
  }
  const sections = [Buffer.concat(parts), ...tensors.map(({ data }) => data)];
  const partial = `${path}.${process.pid}`;
  await pipeline(
    sections.flatMap((section) => [section, createPadding(section)]),
    createWriteStream(partial),
  );
  renameSync(partial, path);
}
