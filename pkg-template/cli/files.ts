// Reads the CLI's input files.
import { closeSync, openSync, readFileSync, readSync } from "node:fs";
import { buffer } from "node:stream/consumers";

/** Returns up to `count` bytes, or an empty buffer if `path` does not exist. */
export function readFirstBytes(path: string, count: number): Buffer {
  const bytes = Buffer.alloc(count);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    return bytes.subarray(0, readSync(descriptor, bytes));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return Buffer.alloc(0);
    throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** The text of a file, or of standard input for `-`. */
export async function readText(path: string): Promise<string> {
  const name = path === "-" ? "Standard input" : path;
  let bytes: Buffer;
  try {
    bytes = path === "-" ? await buffer(process.stdin) : readFileSync(path);
  } catch (error) {
    throw new Error(`${name} cannot be read: ${(error as Error).message}`);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${name} is not UTF-8 text. Save it as UTF-8.`);
  }
}

/** Parses `text` as a JSON object. `location` prefixes the error message. */
export function parseObject(text: string, location: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new Error(`${location} is not valid JSON: ${(error as Error).message}`);
  }
  if (typeof value !== "object" || value === null || Array.isArray(value))
    throw new Error(`${location} must be a JSON object, in braces.`);
  return value as Record<string, unknown>;
}

/** Returns `operand`, or standard input if it is `-`. */
export async function readOperand(operand: string): Promise<string> {
  return operand === "-" ? readText("-") : operand;
}
