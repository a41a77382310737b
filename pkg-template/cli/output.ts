// What the command prints. Results go to stdout and all else to stderr.
import type { Stage } from "querywright";
import { escapeControlCharacters } from "../format/cells.ts";

/** Writes `text` unchanged to a pipe or file, and with control characters escaped to a terminal. */
export function printStdout(text: string): void {
  process.stdout.write(process.stdout.isTTY ? escapeControlCharacters(text) : text);
}

export function printStderr(text: string): void {
  process.stderr.write(`${escapeControlCharacters(text)}\n`);
}

export function formatCount(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** A listener that writes a line for each stage, and the model's thinking as it comes. */
export function createStagePrinter(stream: NodeJS.WritableStream): (stage: Stage) => void {
  const indentText = (text: string) => escapeControlCharacters(text).replaceAll("\n", `\n${" ".repeat(22)}`);
  let isThinking = false;
  return (stage) => {
    const prefix = `${(stage.elapsedMs / 1000).toFixed(2).padStart(6)} s  ${stage.stage.padEnd(12)}`;
    if (stage.stage === "thinking") stream.write((isThinking ? "" : prefix) + indentText(stage.data.text));
    else {
      const { input, output } = stage.tokens;
      const tokens = stage.stage === "generation" && input > 0 ? ` (${input} tokens in and ${output} out so far)` : "";
      const query = stage.stage === "validation" ? `\n${stage.data.query}` : "";
      stream.write(`${isThinking ? "\n" : ""}${prefix}${indentText(stage.detail + tokens + query)}\n`);
    }
    isThinking = stage.stage === "thinking";
  };
}
