// Rewrites valid SQLite that D1 and Durable Objects reject into an equivalent that they accept.

type Edit = [offset: number, removedLength: number, text: string];

/** Functions that workerd does not authorize, each with a synonym that it does. */
const SYNONYMS: Record<string, string> = { ceiling: "ceil", if: "iif", log10: "log", power: "pow" };

const MAX_TERMS = 5;
const TOKEN =
  /[()]|(?<![\w$\x80-\uffff])(select|values|union\s+all|union|intersect|except|order)(?![\w$\x80-\uffff])/gi;
const ORDER_BY_POSITION = /^order\s+by(\s*\d+\b(\s+(asc|desc|nulls|first|last))*\s*,?)+(limit\b|\)|$)/i;
/** A name with parentheses that is not a CTE's. */
const CALL =
  /(?<![\w$.\x80-\uffff])(ceiling|if|log10|power)(?=\s*\((?![^()]*\)\s*as\s*(not\s+)?(materialized\s*)?\())/gi;

interface CompoundSelect {
  termOffsets: number[];
  operators: { name: string; offset: number }[];
  ordersByName?: boolean;
}

/** Compound operators all associate to the left, so a run of `MAX_TERMS` terms can become one, as a subquery. */
function nestTerms({ termOffsets, operators, ordersByName }: CompoundSelect): Edit[] {
  if (operators.length < MAX_TERMS) return [];
  // ORDER BY resolves names in the first term, so that stays in place where the operators allow it.
  const isAssociative = operators.every(({ name }) => name === operators[0]?.name && name !== "except");
  if (ordersByName && !isAssociative) return [];
  const firstNested = isAssociative ? 1 : 0;
  const edits: Edit[] = [];
  let lastNested = firstNested;
  while (operators.length - (lastNested - firstNested) >= MAX_TERMS) {
    lastNested = Math.min(lastNested + MAX_TERMS - 1, operators.length - 1);
    edits.push([termOffsets[firstNested] ?? 0, 0, "SELECT * FROM ("], [operators[lastNested]?.offset ?? 0, 0, ") "]);
  }
  return edits;
}

function nestCompoundSelects(code: string): Edit[] {
  const edits: Edit[] = [];
  const openSelects: CompoundSelect[] = [{ termOffsets: [], operators: [] }];
  for (const { 0: token, index } of code.matchAll(TOKEN)) {
    const [name, select] = [token.toLowerCase().replace(/\s+/, " "), openSelects.at(-1)];
    if (!select) break;
    if (name === "(") openSelects.push({ termOffsets: [], operators: [] });
    else if (name === ")") edits.push(...openSelects.splice(-1).flatMap(nestTerms));
    else if (name === "order") select.ordersByName = !ORDER_BY_POSITION.test(code.slice(index));
    else if (name === "select" || name === "values") select.termOffsets.push(index);
    else select.operators.push({ name, offset: index });
  }
  return [...edits, ...openSelects.flatMap(nestTerms)];
}

/** `code` is `text`, masked. */
export function rewriteForWorkerd(text: string, code: string): string {
  const edits = nestCompoundSelects(code);
  for (const { 0: name, index } of code.matchAll(CALL))
    edits.push([index, name.length, SYNONYMS[name.toLowerCase()] ?? name]);
  let [rewritten, copiedLength] = ["", 0];
  for (const [offset, removedLength, insertion] of edits.sort(([first], [second]) => first - second)) {
    rewritten += text.slice(copiedLength, offset) + insertion;
    copiedLength = offset + removedLength;
  }
  return rewritten + text.slice(copiedLength);
}
