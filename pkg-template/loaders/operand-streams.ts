// A reversible filter that groups a wasm file's operands by kind, after which it compresses a tenth better.
// It need not parse exactly: a misread byte lands in another stream, and still returns to its offset.
//
// Layout: 32-bit words for the code section's start and end and for each stream's offset, then the streams. Stream 0
// holds the opcodes and everything outside the code section.

/** The opcodes, from the first to before the second, whose LEB128 operand goes to streams 1, 2 and so on. */
const OPCODE_RANGES = [
  [0xfd, 0xfe], // SIMD, nearly always a load or a store
  [0x28, 0x3f], // Loads and stores
  [0x20, 0x21], // local.get
  [0x21, 0x23], // local.set and local.tee
  [0x41, 0x42], // i32.const
  [0x42, 0x43], // i64.const
  [0x0c, 0x0e], // Branches
] as const;
/** By stream, the bytes before the operand that stay with the opcode: a SIMD opcode's second byte, and an alignment. */
const PREFIX_BYTES = [0, 2, 1, 0, 0, 0, 0, 0];
const STREAM_COUNT = OPCODE_RANGES.length + 1;
const HEADER_BYTES = (STREAM_COUNT + 2) * 4;

function buildStreamTable(): Uint8Array {
  const table = new Uint8Array(256);
  for (const [index, [first, end]] of OPCODE_RANGES.entries()) table.fill(index + 1, first, end);
  return table;
}

/** The start and end of the code section. */
function findCodeSection(wasm: Uint8Array): [number, number] {
  for (let offset = 8; offset < wasm.length;) {
    const isCode = wasm[offset++] === 10;
    let size = 0;
    for (let shift = 0, byte = 128; byte > 127; shift += 7) {
      byte = wasm[offset++] as number;
      size |= (byte & 127) << shift;
    }
    if (isCode) return [offset, offset + size];
    offset += size;
  }
  return [0, 0];
}

/** Runs in the build. `wasm` must have a section after its code. */
export function splitOperands(wasm: Uint8Array): Uint8Array {
  const [[start, end], table] = [findCodeSection(wasm), buildStreamTable()];
  const streams = Array.from({ length: STREAM_COUNT }, (): number[] => []);
  let offset = 0;
  const moveByte = (stream: number) => {
    const byte = wasm[offset++] as number;
    streams[stream]?.push(byte);
    return byte;
  };
  while (offset < start) moveByte(0);
  while (offset < end) {
    const stream = table[moveByte(0)] as number;
    for (let count = PREFIX_BYTES[stream] as number; count > 0; count--) moveByte(0);
    if (stream > 0) while (moveByte(stream) > 127);
  }
  while (offset < wasm.length) moveByte(0);

  const result = new Uint8Array(HEADER_BYTES + wasm.length);
  const header = new Uint32Array(result.buffer, 0, STREAM_COUNT + 2);
  header.set([start, end]);
  let streamOffset = HEADER_BYTES;
  for (const [index, stream] of streams.entries()) {
    header[index + 2] = streamOffset;
    result.set(stream, streamOffset);
    streamOffset += stream.length;
  }
  return result;
}

export function mergeOperands(buffer: ArrayBuffer): Uint8Array<ArrayBuffer> {
  const [input, table] = [new Uint8Array(buffer), buildStreamTable()];
  const header = new Int32Array(buffer.slice(0, HEADER_BYTES));
  const [start, end, cursors] = [header[0] as number, header[1] as number, header.subarray(2)];
  const wasm = new Uint8Array(input.length - HEADER_BYTES);
  let opcodeCursor = HEADER_BYTES + start;
  let offset = start;
  wasm.set(input.subarray(HEADER_BYTES, opcodeCursor));
  while (offset < end) {
    const opcode = input[opcodeCursor++] as number;
    const stream = table[opcode] as number;
    wasm[offset++] = opcode;
    if (stream === 0) continue;
    for (let count = PREFIX_BYTES[stream] as number; count > 0; count--)
      wasm[offset++] = input[opcodeCursor++] as number;
    let cursor = cursors[stream] as number;
    for (let byte = 128; byte > 127; wasm[offset++] = byte) byte = input[cursor++] as number;
    cursors[stream] = cursor;
  }
  wasm.set(input.subarray(opcodeCursor, opcodeCursor + wasm.length - offset), offset);
  return wasm;
}
