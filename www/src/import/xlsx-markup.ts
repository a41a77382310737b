// Reads what read-excel-file does not report: merged ranges, hidden rows and formulas without a result.
import { strFromU8, unzipSync } from "fflate";

/** Inclusive, zero-based bounds. */
export interface MergedRange {
  top: number;
  left: number;
  bottom: number;
  right: number;
}

export interface SheetMarkup {
  mergedRanges: MergedRange[];
  notes: string[];
}

const getAttribute = (tag: string, name: string) => new RegExp(`[\\s:]${name}=["']([^"']*)`).exec(tag)?.[1];
const findTags = (xml: string, name: string) => xml.match(new RegExp(`<(?:\\w+:)?${name}\\s[^>]*>`, "g")) ?? [];
const parseColumn = (letters = "") => [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) - 1;

function parseRange(tag: string): MergedRange[] {
  const [, left, top, right, bottom] = /([A-Z]+)(\d+):([A-Z]+)(\d+)/.exec(getAttribute(tag, "ref") ?? "") ?? [];
  if (!top) return [];
  return [{ top: Number(top) - 1, left: parseColumn(left), bottom: Number(bottom) - 1, right: parseColumn(right) }];
}

function readSheetMarkup(xml: string, isHidden: boolean): SheetMarkup {
  const notes = isHidden ? ["The sheet is hidden in the workbook."] : [];
  if (/<(?:\w+:)?row\s[^>]*\bhidden="(?:1|true)"/.test(xml)) notes.push("Hidden and filtered rows are included.");
  if (/<(?:\w+:)?c\s[^>]*\bt="e"/.test(xml)) notes.push("Errors such as #N/A are read as empty.");
  if (/<c\s(?![^>]*t="str")[^>]*><f\b[^>]*(?:\/>|>[^<]*<\/f>)(?:<v ?\/>|<v><\/v>)?<\/c>/.test(xml))
    notes.push("Formulas without a saved result are read as empty. Open and save the workbook to calculate them.");
  return { mergedRanges: findTags(xml, "mergeCell").flatMap(parseRange), notes };
}

/** Returns the markup of each worksheet, in the workbook's order. */
export function readMarkup(bytes: Uint8Array): SheetMarkup[] {
  const readEntry = (path: string) =>
    strFromU8(unzipSync(bytes, { filter: ({ name }) => name === path })[path] ?? new Uint8Array());
  const relationships = findTags(readEntry("xl/_rels/workbook.xml.rels"), "Relationship");
  return findTags(readEntry("xl/workbook.xml"), "sheet").flatMap((tag) => {
    const relationship = relationships.find((other) => getAttribute(other, "Id") === getAttribute(tag, "id")) ?? "";
    if (!getAttribute(relationship, "Type")?.endsWith("/worksheet")) return [];
    const target = getAttribute(relationship, "Target") ?? "";
    const xml = readEntry(target.startsWith("/") ? target.slice(1) : `xl/${target}`);
    return readSheetMarkup(xml, /hidden/i.test(getAttribute(tag, "state") ?? ""));
  });
}
