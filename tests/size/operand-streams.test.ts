import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { mergeOperands, splitOperands } from "../../pkg-template/loaders/operand-streams.ts";

test.each(["index", "graph"])("the operand filter restores %s.wasm exactly, and improves its compression", (name) => {
  const wasm = readFileSync(new URL(`../../pkg/${name}.wasm`, import.meta.url));
  const split = splitOperands(wasm);
  expect(wasm.equals(mergeOperands(split.buffer))).toBe(true);
  expect(gzipSync(split).length).toBeLessThan(gzipSync(wasm).length * 0.95);
});
