import Papa from "papaparse";
import { extractTable, normalizeText } from "./grid.ts";
import { decodeChunks, detectEncoding } from "./text.ts";
import type { ImportContext, Row, Table } from "./types.ts";

const SEPARATORS = ["\t", ";", "|", ","];
/** A longer row is the rest of the file after an unclosed quote. */
const MAX_ROW_LENGTH = 2 ** 22;

/**
 * Returns the separator that yields the most rows of equal width. Papa Parse's detection fails on titles and decimal
 * commas.
 */
function detectSeparator(sample: string): string {
  const scoreSeparator = (delimiter: string) => {
    const { data, errors } = Papa.parse<string[]>(sample, { delimiter, preview: 100, skipEmptyLines: true });
    const widths = data.map((row) => row.length).filter((width) => width > 1);
    const matchingRowCount = Math.max(0, ...widths.map((width) => widths.filter((other) => other === width).length));
    // A separator that splits only a few rows is part of their text.
    return widths.length * 3 < data.length ? 0 : matchingRowCount - errors.length / 1000;
  };
  const scores = SEPARATORS.map(scoreSeparator);
  return Math.max(...scores) > 0 ? (SEPARATORS[scores.indexOf(Math.max(...scores))] ?? ",") : ",";
}

const isVisibleAscii = (code: number) => code > 32 && code < 127;

function trimCells(row: Row): void {
  for (let index = 0; index < row.length; index++) {
    const cell = row[index];
    if (cell && !(isVisibleAscii(cell.charCodeAt(0)) && isVisibleAscii(cell.charCodeAt(cell.length - 1))))
      row[index] = cell.trim();
  }
}

/** Yields the complete rows of each chunk. */
async function* parseRows(
  chunks: AsyncIterable<string>,
  delimiter: string,
  startOffset: number,
): AsyncGenerator<Row[]> {
  // Papa Parse's streaming wrappers need FileReader or Node's streams, and push rows instead of yielding them.
  const parser = new Papa.Parser({ delimiter, newline: "\n", fastMode: false });
  // Papa Parse recognizes a quote only immediately after the separator.
  const spaceBeforeQuote = new RegExp(`"[^"]*(?:"|$)|([${delimiter.replace(/[\\\]^]/, "\\$&")}]) +(?=")`, "g");
  let [remainder, rowCount, offset] = ["", 0, startOffset];

  function parseText(rawText: string, isLast: boolean): Row[] {
    let text = normalizeText(rawText);
    // A carriage return at the end may be half of a line break.
    if (text.includes("\r")) text = text.replace(isLast ? /\r\n?/g : /\r\n|\r(?!$)/g, "\n");
    if (text.includes('"') && text.includes(' "'))
      text = text.replace(spaceBeforeQuote, (match, mark?: string) => mark ?? match);
    const { data, errors, meta }: Papa.ParseResult<Row> = parser.parse(text, 0, !isLast);
    remainder = text.slice(meta.cursor);
    const invalidIndex = errors.find(({ row = 0 }) => row < data.length)?.row;
    if (invalidIndex !== undefined || remainder.length > MAX_ROW_LENGTH)
      throw new Error(
        `Row ${rowCount + (invalidIndex ?? data.length) + 1} has a quote that is not closed where its value ends.`,
      );
    rowCount += data.length;
    for (const row of data) trimCells(row);
    return data;
  }

  for await (const chunk of chunks) {
    yield parseText(remainder + chunk.slice(offset), false);
    offset = 0;
  }
  yield parseText(remainder, true);
}

/** Reads `file` twice, and reports each chunk to `onRead`. */
export async function readCsv(
  name: string,
  file: Blob,
  context: ImportContext,
  onRead: (byteCount: number) => void,
): Promise<Table> {
  const encoding = await detectEncoding(file, context);
  const sample = (await decodeChunks(file, encoding).next()).value ?? "";
  if (sample.startsWith("```")) throw new Error("It starts with a Markdown code fence. Remove the lines of ```.");
  const declaration = /^"?sep=(.)"?\r?\n/i.exec(sample);
  const delimiter = declaration?.[1] ?? detectSeparator(sample.replace(/\r\n?/g, "\n"));
  const sheet = () => parseRows(decodeChunks(file, encoding, onRead), delimiter, declaration?.[0].length ?? 0);
  return extractTable(name, sheet, { ...context, decimalPoint: delimiter === "," ? "default" : undefined });
}
