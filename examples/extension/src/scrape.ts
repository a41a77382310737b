import type { PageRow, PageTable } from "querywright-playground/import/page";

export interface Page {
  url: string;
  title: string;
  language: string;
  tables: PageTable[];
}

/** Is injected into the page, so it must not reference anything outside its own body. */
export function scrapePage(): Page {
  const TABLES = "table, [role=table], [role=grid], [role=treegrid]";
  const CELLS = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";
  const HEADINGS = "th:not([scope^=row], [role=rowheader]), [role=columnheader]";
  const FOOTNOTE = /\[(?:\d+|[a-z]|(?:note|nb) \d+|[a-z ]+ needed)\]/g;
  const MAX_COLUMNS = 500;

  // biome-ignore lint/performance/useDomNodeTextContent: hidden sort keys are no part of a cell.
  const getText = (element?: HTMLElement | null) => element?.innerText.replace(FOOTNOTE, "") ?? "";
  const findOwnedElements = (parent: Element, selector: string, parents: string) =>
    [...parent.querySelectorAll<HTMLElement>(selector)].filter(
      (candidate) =>
        candidate.parentElement?.closest(parents) === parent && getComputedStyle(candidate).display !== "none",
    );
  const getCells = (row: Element) => findOwnedElements(row, CELLS, "tr, [role=row]");

  /** Repeats a merged cell in each position that it spans. */
  function buildGrid(rows: HTMLElement[], getRole: (row: HTMLElement) => PageRow["role"]): PageRow[] {
    const grid = rows.map(
      (row): PageRow => ({ cells: [], role: getRole(row), rowSpanIndexes: [], columnSpanIndexes: [] }),
    );
    rows.forEach((row, rowIndex) => {
      let columnIndex = 0;
      for (const cell of getCells(row)) {
        while (grid[rowIndex]?.cells[columnIndex] !== undefined) columnIndex++;
        const { rowSpan = 1, colSpan = 1 } = cell as Partial<HTMLTableCellElement>;
        const value = getCellText(cell);
        for (const [offset, spanned] of grid.slice(rowIndex, rowSpan === 0 ? undefined : rowIndex + rowSpan).entries())
          for (let index = columnIndex; index < Math.min(columnIndex + colSpan, MAX_COLUMNS); index++) {
            spanned.cells[index] = value;
            if (index > columnIndex) spanned.columnSpanIndexes.push(index);
            if (offset > 0) spanned.rowSpanIndexes.push(index);
          }
        columnIndex += colSpan;
      }
    });
    return grid.map((row) => ({ ...row, cells: Array.from(row.cells, (cell) => cell ?? "") }));
  }

  /** A superscript beside a number would merge into its digits, so it is returned as a footnote mark. */
  function getCellText(cell: HTMLElement): string {
    const text = getText(cell)
      .trim()
      .replace(/\n(?=\()/g, " ");
    const superscripts = [...cell.querySelectorAll("sup")].filter((sup) => sup.checkVisibility());
    let [value, marks, isReference] = [text, "", false];
    for (const superscript of superscripts.toReversed()) {
      const mark = getText(superscript).trim();
      if (!mark || !value.endsWith(mark)) continue;
      [value, marks] = [value.slice(0, -mark.length).trimEnd(), mark + marks];
      isReference ||= superscript.matches("a *, :has(a)");
    }
    const leadingMark = marks ? "" : getText(superscripts[0]).trim();
    if (/^\w+$/.test(leadingMark) && text.startsWith(leadingMark) && cell.firstChild === superscripts[0])
      return /^\d/.test(text.slice(leadingMark.length)) ? `${text.slice(leadingMark.length)}[${leadingMark}]` : text;
    if (!/[\d%\p{Sc}]$/u.test(value)) return isReference ? value : text;
    if (!marks) return text;
    return !isReference && /(?:^|[^\d.,])10$/.test(value) ? `${value}^${marks}` : `${value}[${marks}]`;
  }

  function readTable(table: HTMLElement): PageTable {
    const rows = findOwnedElements(table, "tr, [role=row]", TABLES);
    const isHeading = (row: Element) => {
      if (row.parentElement?.matches("thead")) return true;
      const cells = getCells(row);
      const marked = cells.filter((cell) => cell.matches(HEADINGS));
      // A lone th at the start of a row labels that row, even where its values are empty.
      const labelsRow = cells.length > 1 && marked.length === 1 && marked[0] === cells[0];
      return !labelsRow && cells.every((cell) => marked.includes(cell) || !getText(cell).trim());
    };
    const first = rows.findIndex((row) => !isHeading(row));
    const start = first < 0 ? rows.length : first;
    const headerWidth = buildGrid(rows.slice(0, start), () => "header")[0]?.cells.length ?? 0;
    const headerRows = new Set(rows.slice(0, start));
    const getRole = (row: HTMLElement): PageRow["role"] => {
      const [firstCell, secondCell] = getCells(row);
      const isFullWidth = !secondCell && Number(firstCell?.getAttribute("colspan")) >= Math.max(2, headerWidth);
      if (isFullWidth && !headerRows.has(row)) return "section";
      if (row.matches("tfoot > *, .sortbottom, .sorttop:has(td)")) return "summary";
      if (headerRows.has(row)) return "header";
      const cells = getCells(row).filter((cell) => getText(cell).trim());
      const isBold = (cell: HTMLElement) =>
        Number(getComputedStyle(cell.querySelector("b, strong") ?? cell).fontWeight) >= 600;
      return cells.every(isBold) || cells[0]?.matches("[colspan]:not([colspan='1'])") ? "emphasized" : undefined;
    };
    // A long table repeats its header.
    const headerTexts = new Set([...headerRows].map(getText));
    const headings = [...document.querySelectorAll<HTMLElement>("h1, h2, h3, h4")];
    const precedingHeading = headings.findLast(
      (candidate) => candidate.compareDocumentPosition(table) & Node.DOCUMENT_POSITION_FOLLOWING,
    );
    const title = getText(table.querySelector("caption")) || table.ariaLabel || getText(precedingHeading);
    const body = buildGrid(
      rows.slice(start).filter((row) => !headerTexts.has(getText(row))),
      getRole,
    );
    return { title, rows: body.length > 0 ? [...buildGrid([...headerRows], getRole), ...body] : [] };
  }

  const isDataTable = (table: HTMLElement) =>
    table.checkVisibility() &&
    !table.matches("[role=presentation], [role=none]") &&
    (table.querySelector("th") || !table.querySelector(TABLES));
  return {
    url: location.origin + location.pathname,
    title: document.title,
    language: document.documentElement.lang,
    tables: [...document.querySelectorAll<HTMLElement>(TABLES)]
      .filter(isDataTable)
      .map(readTable)
      .filter(({ rows }) => rows.length > 0),
  };
}
