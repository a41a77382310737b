// Synthetic schemas and queries of any size.
const NOUNS = `account address agent asset batch branch budget campaign carrier claim contract course delivery device
  district event invoice lease licence meter parcel patient permit policy project refund route sensor shift supplier
  ticket vehicle vendor visit voucher warehouse`.split(/\s+/);
const FIELDS = [
  "name text",
  "status text",
  "amount numeric",
  "quantity integer",
  "created_at timestamp",
  "region text",
];

const getNoun = (index: number): string => NOUNS[index % NOUNS.length] ?? "";

export function getTableName(index: number): string {
  const round = Math.floor(index / NOUNS.length);
  return [getNoun(index), round > 0 && getNoun(round), round >= NOUNS.length && Math.floor(round / NOUNS.length)]
    .filter(Boolean)
    .join("_");
}

const listColumns = (index: number): string[] => [
  "id integer",
  "parent_id integer",
  ...FIELDS,
  `${getNoun(index * 7 + 3)}_code text`,
];

/** Each table has a foreign key to the table at half its index. */
export function buildDdl(tableCount: number): string {
  const buildTable = (index: number) =>
    `CREATE TABLE ${getTableName(index)} (${listColumns(index).join(", ")}, PRIMARY KEY (id), FOREIGN KEY (parent_id) REFERENCES ${getTableName(index >> 1)} (id));`;
  return Array.from({ length: tableCount }, (_, index) => buildTable(index)).join("\n");
}

export function buildPolyglotSchema(tableCount: number): object {
  const columns = (index: number) =>
    listColumns(index).map((column) => ({ name: column.split(" ")[0], type: column.split(" ")[1] }));
  return {
    tables: Array.from({ length: tableCount }, (_, index) => ({ name: getTableName(index), columns: columns(index) })),
  };
}

/** Five kinds of valid query, selected by `callIndex`, on the first `tableCount` tables. */
export function buildSqlQuery(callIndex: number, tableCount: number): string {
  const index = 2 + (callIndex % (tableCount - 2));
  const [child, parent] = [getTableName(index), getTableName(index >> 1)];
  const queries = [
    `SELECT count(*) FROM ${child} WHERE status = 'open' AND quantity > ${callIndex}`,
    `SELECT p.name, sum(c.amount) AS total FROM ${child} c JOIN ${parent} p ON p.id = c.parent_id GROUP BY p.name ORDER BY total DESC LIMIT 5`,
    `SELECT name FROM ${parent} WHERE id NOT IN (SELECT parent_id FROM ${child} WHERE amount > ${callIndex}) ORDER BY name`,
    `SELECT region, avg(amount), max(quantity) FROM ${child} WHERE lower(name) LIKE '%north%' GROUP BY region HAVING count(*) > 2`,
    `WITH ranked AS (SELECT name, region, rank() OVER (PARTITION BY region ORDER BY amount DESC) AS place FROM ${child}) SELECT name, region FROM ranked WHERE place = 1`,
  ];
  return queries[callIndex % queries.length] ?? "";
}

export function buildLongSqlQuery(termCount: number): string {
  const sums = Array.from(
    { length: termCount },
    (_, index) => `sum(CASE WHEN c.status = 's${index}' THEN c.amount END) AS total_${index}`,
  );
  return `SELECT p.name, ${sums.join(", ")} FROM ${getTableName(2)} c JOIN ${getTableName(1)} p ON p.id = c.parent_id GROUP BY p.name`;
}

const getLabel = (index: number): string =>
  getTableName(index).replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());

export function buildGraphSchema(labelCount: number) {
  const indexes = Array.from({ length: labelCount }, (_, index) => index);
  return {
    nodes: indexes.map((index) => ({
      label: getLabel(index),
      properties: { name: "STRING", status: "STRING", amount: "FLOAT" },
    })),
    relationships: indexes.map((index) => ({
      type: `IN_${getTableName(index).toUpperCase()}`,
      from: getLabel(index),
      to: getLabel(index >> 1),
      properties: {},
    })),
  };
}

export function buildCypherQuery(callIndex: number, labelCount: number): string {
  const index = 2 + (callIndex % (labelCount - 2));
  const hop = `(c:${getLabel(index)})-[:IN_${getTableName(index).toUpperCase()}]->(p:${getLabel(index >> 1)})`;
  const queries = [
    `MATCH (c:${getLabel(index)}) WHERE c.amount > ${callIndex} RETURN c.name ORDER BY c.amount DESC LIMIT 5`,
    `MATCH ${hop} WITH p, count(c) AS children WHERE children > ${callIndex} RETURN p.name, children ORDER BY children DESC`,
    `MATCH ${hop} WHERE toLower(p.name) CONTAINS 'north' RETURN p.name, collect(DISTINCT c.status) AS statuses, ${callIndex} AS n`,
  ];
  return queries[callIndex % queries.length] ?? "";
}

export function buildLongCypherQuery(termCount: number): string {
  const sums = Array.from(
    { length: termCount },
    (_, index) => `sum(CASE WHEN c.status = 's${index}' THEN c.amount END) AS total_${index}`,
  );
  return `MATCH (c:${getLabel(2)})-->(p:${getLabel(1)}) RETURN p.name, ${sums.join(", ")}`;
}

export const buildQuestion = (callIndex: number): string =>
  `Which ${getNoun(callIndex)} ${getNoun(callIndex * 5)} has the highest amount in region ${callIndex}?`;

export const REPLY = `\`\`\`sql\n${buildSqlQuery(1, 8)}\n\`\`\`\nLists the five largest.`;
