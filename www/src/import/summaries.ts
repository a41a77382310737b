// Detects rows that aggregate other rows, which a SUM would count twice.
import { DECIMAL_SEPARATORS, isNumber, parseNumber } from "./numbers.ts";
import { type ColumnProfile, isMostly } from "./profile.ts";
import { isDigitAt } from "./simple-numbers.ts";
import type { IndexedRow, Row } from "./types.ts";

const TOTAL_WORD =
  "(?:(?:grand|sub|sous|gran)[ -]?)?tota(?:ls?|le|ux|al|lt)|total (?:g[eé]n[eé]ral|geral)|eindtotaal|(?:del)?summa?|sum|soma|somme|suma|(?:zwischen|gesamt|end)?summe|(?:gesamt|teil)?ergebnis|(?:ins)?gesamt|zusammen|razem|ogółem|celkem|összesen|yhteensä|i alt|(?:genel |ara )?toplam|jumlah|итого|всего|[Σ∑]|[合小总総總][计計]|[합소총]계";
const AGGREGATE_WORD = "world|worldwide|all|overall|combined|welt|monde|mundo|ensemble";
const TOTAL_LABEL = new RegExp(`^(?:${TOTAL_WORD}) ?[:*]?$`, "iu");
const AGGREGATE_LABEL = new RegExp(`^(?:${AGGREGATE_WORD}):?$`, "iu");
const STATISTIC_LABEL = /^(?:average|avg\.?|mean|median|durchschnitt|mittelwert|moyenne|promedio):?$/i;
const LABEL_PREFIX = new RegExp(`^(?:${TOTAL_WORD}|${AGGREGATE_WORD})(?![\\p{L}\\d])|${STATISTIC_LABEL.source}`, "iu");
const LABEL_SUFFIX = new RegExp(`[ (](?:${TOTAL_WORD}|all)[):]?$`, "i");
const UNAMBIGUOUS_LABEL = /^(?:grand |sub[ -]?)totals?:?$|^(?:zwischen|gesamt)summe:?$|^sous-total$/i;
/** Bounds the ranges compared with one row, so that the search stays linear. */
const MAX_RANGE_COUNT = 100;
/** Bounds the memory for a table in which many ordinary rows have empty labels. */
const MAX_UNLABELLED_COUNT = 20_000;

const isSummaryLabel = (cell: string) =>
  cell !== "" &&
  ((!isDigitAt(cell, 0) && LABEL_PREFIX.test(cell)) || (!isDigitAt(cell, cell.length - 1) && LABEL_SUFFIX.test(cell)));

export const hasTotalLabel = (row: Row) => row.some((cell) => TOTAL_LABEL.test(cell));

/** What suggests that a row is a summary, from the strongest evidence to the weakest. */
type Evidence = "label" | "emphasis" | "partial-label" | "no-label" | "sparse" | "position";

/** The sums of consecutive rows, by measure. */
interface Totals {
  sums: number[];
  rowCount: number;
}

interface Candidate extends IndexedRow {
  evidence: Evidence;
  label: string;
  /** Whether a label column that is usually filled is empty. */
  isSparse: boolean;
  /** Candidates with one key are accepted or rejected together, so that a coincidence drops no vendor named Total. */
  groupKey: string;
  /** The ordinary rows before this one, with two sums for each column: one for each decimal separator. */
  preceding: Totals;
}

interface MeasuredCandidate extends Candidate {
  values: number[];
  groupSize: number;
}

/** Counts the nonzero `values`, and those that equal the sum from `start` to `end`. */
function compareSums(values: number[], start: number[], end: number[], tolerance: number, divisor = 1) {
  let [valueCount, matchCount, hasPreciseMatch] = [0, 0, false];
  for (let index = 0; index < values.length; index++) {
    const value = values[index] ?? 0;
    // Zero equals the sum of a column of zeros, which is no evidence.
    if (value === 0) continue;
    const sum = ((end[index] ?? 0) - (start[index] ?? 0)) / divisor;
    valueCount++;
    if (Math.abs(value - sum) > Math.abs(sum) * tolerance + Math.abs(end[index] ?? 0) * 1e-12) continue;
    matchCount++;
    // Three significant digits seldom match by coincidence.
    hasPreciseMatch ||= Number(value.toPrecision(2)) !== value;
  }
  return { valueCount, matchCount, hasPreciseMatch };
}

function isSumOfRange({ evidence, values, isSparse, groupSize }: MeasuredCandidate, start: Totals, end: Totals) {
  const rowCount = end.rowCount - start.rowCount;
  if (rowCount === 0) return false;
  const isMarked = evidence === "label" || evidence === "emphasis";
  const { valueCount, matchCount, hasPreciseMatch } = compareSums(values, start.sums, end.sums, isMarked ? 1e-3 : 1e-9);
  if (evidence === "label") return matchCount > 0 && (rowCount >= 2 || isSparse || groupSize > 1);
  // Ratios and averages do not add up, so one precise match is as good as a majority.
  if (matchCount * 2 <= valueCount && !(hasPreciseMatch && rowCount >= 2)) return false;
  if (evidence === "emphasis") return rowCount >= 2 || isSparse;
  if (evidence === "position") return rowCount >= 3 && (matchCount >= 2 || hasPreciseMatch);
  return rowCount >= (groupSize > 1 ? 1 : evidence === "sparse" ? 3 : 2);
}

/** Adds to `summaries` each of `eligible` that is the sum of a range of rows that ends at it, in either direction. */
function matchRanges(
  candidates: MeasuredCandidate[],
  total: Totals,
  eligible: Set<Candidate>,
  summaries: Set<Candidate>,
): void {
  for (const isForward of [true, false]) {
    const candidateSums = total.sums.map(() => 0);
    const starts: Totals[] = [{ sums: [...candidateSums], rowCount: 0 }];
    let candidateCount = 0;
    for (const candidate of isForward ? candidates : candidates.toReversed()) {
      const { sums, rowCount } = candidate.preceding;
      const end = {
        sums: sums.map(
          (sum, index) => (isForward ? sum : (total.sums[index] ?? 0) - sum) + (candidateSums[index] ?? 0),
        ),
        rowCount: (isForward ? rowCount : total.rowCount - rowCount) + candidateCount,
      };
      const isEligible = eligible.has(candidate);
      if (isEligible && !summaries.has(candidate) && starts.findLast((start) => isSumOfRange(candidate, start, end)))
        summaries.add(candidate);
      if (summaries.has(candidate)) starts.push(end);
      else {
        for (const [index, value] of candidate.values.entries())
          candidateSums[index] = (candidateSums[index] ?? 0) + value;
        candidateCount++;
        // A total of the other direction, or one that is wrong, must not hide the subtotals that follow it.
        if (isEligible && (candidate.evidence === "label" || end.rowCount === 0))
          starts.push({
            sums: end.sums.map((sum, index) => sum + (candidate.values[index] ?? 0)),
            rowCount: end.rowCount + 1,
          });
      }
      if (starts.length > MAX_RANGE_COUNT) starts.splice(2, 1);
    }
  }
}

/** Finds totals and averages at either end that are no exact sum, as below a list of the ten largest. */
function matchEdgeRows(candidates: MeasuredCandidate[], total: Totals, summaries: Set<Candidate>): void {
  const lastDetailIndex = candidates.findLastIndex(
    ({ label, preceding }) => !label || preceding.rowCount < total.rowCount,
  );
  const details = candidates.filter((candidate) => !candidate.label && !summaries.has(candidate));
  const sums = total.sums.map((sum, index) => details.reduce((sum, { values }) => sum + (values[index] ?? 0), sum));
  const rowCount = total.rowCount + details.length;
  for (const [index, candidate] of candidates.entries()) {
    const { label, values, isSparse, preceding } = candidate;
    const isTrailing = index > lastDetailIndex;
    if (!label || !(isTrailing || (index === 0 && preceding.rowCount === 0))) continue;
    if (STATISTIC_LABEL.test(label)) {
      const isMean = rowCount >= 2 && compareSums(values, [], sums, 0.02, rowCount).matchCount > 0;
      if (isTrailing && (isSparse || isMean)) summaries.add(candidate);
    } else if (candidate.evidence === "label" && candidate.groupSize === 1) {
      const coversAllRows = values.some((value, index) => value > 0 && value >= 0.95 * (sums[index] || Infinity));
      if ((rowCount >= 3 && coversAllRows) || (isTrailing && isSparse && TOTAL_LABEL.test(label)))
        summaries.add(candidate);
    }
  }
}

/** Holds back the rows that may be summaries, while the others are added to the column profiles. */
export class SummaryDetector {
  readonly candidates: Candidate[] = [];
  readonly #profiles: ColumnProfile[];
  readonly #labelColumns: { index: number; isDense: boolean }[];
  readonly #requiresLabel: boolean;
  #rowCount = 0;
  #unlabelledCount = 0;

  /** `requiresLabel` is for formats such as JSON, in which an unlabelled row is always a record. */
  constructor(profiles: ColumnProfile[], sample: Row[], requiresLabel: boolean) {
    this.#profiles = profiles;
    this.#requiresLabel = requiresLabel;
    this.#labelColumns = profiles
      .map((_, index) => {
        const cells = sample.map((row) => row[index] ?? "");
        const isDense = cells.filter(Boolean).length * 2 >= cells.length;
        return { index, isDense, isNumeric: isMostly(cells, isNumber) };
      })
      .filter(({ index, isNumeric }) => !isNumeric || index === 0);
  }

  /** Adds a row to `candidates` or to the profiles. */
  add(row: IndexedRow, isAtEdge: boolean, isEmphasized: boolean): void {
    const { cells } = row;
    let label = "";
    let labelCount = 0;
    let isSparse = false;
    for (const { index, isDense } of this.#labelColumns) {
      const cell = cells[index] ?? "";
      if (cell === "") isSparse ||= isDense;
      else labelCount++;
      if (!label && isSummaryLabel(cell)) label = cell;
    }
    let evidence: Evidence | undefined;
    if (label && (isSparse || TOTAL_LABEL.test(label) || AGGREGATE_LABEL.test(label))) evidence = "label";
    else if (isEmphasized) evidence = "emphasis";
    else if (label) evidence = "partial-label";
    else if (this.#requiresLabel) evidence = undefined;
    else if (isSparse && labelCount <= 2 && this.#unlabelledCount++ < MAX_UNLABELLED_COUNT)
      evidence = labelCount === 0 ? "no-label" : "sparse";
    else if (isAtEdge) evidence = "position";
    if (evidence) {
      const emptyColumns = this.#labelColumns.map(({ index }) => (cells[index] ? "1" : "0")).join("");
      const groupKey = `${evidence} ${emptyColumns} ${evidence === "position" || isEmphasized ? row.index : label}`;
      this.candidates.push({ ...row, evidence, label, isSparse, groupKey, preceding: this.#getTotals() });
    } else {
      this.addToProfiles(cells);
      this.#rowCount++;
    }
  }

  addToProfiles(cells: Row): void {
    const profiles = this.#profiles;
    for (let index = 0; index < profiles.length; index++) profiles[index]?.add(cells[index] ?? "");
  }

  #getTotals(): Totals {
    return { sums: this.#profiles.flatMap(({ amounts }) => amounts.map(({ sum }) => sum)), rowCount: this.#rowCount };
  }

  /** Returns the source indexes of the candidates that are summaries. */
  findSummaries(): Set<number> {
    // Where either decimal separator fits a column, its sum may hold with only one, so both are tried.
    const summaries = ([0, 1] as const).flatMap((defaultFormat) => [...this.#matchCandidates(defaultFormat)]);
    return new Set(summaries.map(({ index }) => index));
  }

  #matchCandidates(defaultFormat: 0 | 1): Set<Candidate> {
    const measures = this.#profiles.flatMap(({ numbers: { format, parsedCount }, presentCount }, index) =>
      parsedCount * 2 >= presentCount ? { index, format: format === 0 || format === 1 ? format : defaultFormat } : [],
    );
    const selectMeasures = ({ sums, rowCount }: Totals) => ({
      sums: measures.map(({ index, format }) => sums[index * 2 + format] ?? 0),
      rowCount,
    });
    const total = selectMeasures(this.#getTotals());
    const candidates = this.candidates.map(
      (candidate): MeasuredCandidate => ({
        ...candidate,
        preceding: selectMeasures(candidate.preceding),
        values: measures.map(({ index, format }) =>
          Number(parseNumber(candidate.cells[index] ?? "", DECIMAL_SEPARATORS[format]) ?? 0),
        ),
        groupSize: 1,
      }),
    );
    const groups = [...Map.groupBy(candidates, ({ groupKey }) => groupKey).values()];
    for (const group of groups) for (const candidate of group) candidate.groupSize = group.length;
    // The subtotals "North Total" and "South Total" support each other, although their labels differ.
    const namedSubtotals = candidates.filter(({ label }) => label.includes(" ") && !LABEL_PREFIX.test(label));
    for (const candidate of namedSubtotals) candidate.groupSize = namedSubtotals.length;

    const certain = candidates.filter(({ label, values }) => UNAMBIGUOUS_LABEL.test(label) && values.some(Boolean));
    const matched = new Set<Candidate>(certain);
    matchRanges(candidates, total, new Set(candidates), matched);
    const eligible = groups.filter((group) => {
      const matchCount = group.filter((candidate) => matched.has(candidate)).length;
      return group.length === 1 || matchCount * 2 > group.length;
    });
    // Once "Total for North" has matched, "Total for South" may be the sum of a single row.
    const partiallyLabelled = candidates.filter(({ evidence }) => evidence === "partial-label");
    if (eligible.flat().some((candidate) => candidate.evidence === "partial-label" && matched.has(candidate)))
      for (const candidate of partiallyLabelled) candidate.groupSize = partiallyLabelled.length;
    const summaries = new Set<Candidate>(certain);
    matchRanges(candidates, total, new Set(eligible.flat()), summaries);
    matchEdgeRows(candidates, total, summaries);
    return summaries;
  }
}
