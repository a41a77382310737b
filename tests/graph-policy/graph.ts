// Two copies of one graph: full, and without the data in `HIDE`. Every hidden value contains "zzz".
import { type GraphEngine, getInsertKeyword, graphEngines } from "../graphs/databases.ts";

export const HIDE = ["Secret", "OWES", "Person.ssn", "KNOWS.note"];
export const HIDDEN_DATA_PATTERN = /zzz|secret|owes|code|amount/i;

const buildTableDdl = (includeHidden: boolean) => `
  CREATE NODE TABLE Person(name STRING PRIMARY KEY, age INT64${includeHidden ? ", ssn STRING" : ""});
  CREATE NODE TABLE Company(name STRING PRIMARY KEY, ssn STRING, note STRING);
  CREATE NODE TABLE City(name STRING PRIMARY KEY);
  CREATE REL TABLE KNOWS(FROM Person TO Person, since INT64${includeHidden ? ", note STRING" : ""});
  CREATE REL TABLE WORKS_AT(FROM Person TO Company, name STRING, ssn STRING);
  ${includeHidden ? "CREATE NODE TABLE Secret(name STRING PRIMARY KEY, code STRING, note STRING);" : ""}
  ${includeHidden ? "CREATE REL TABLE OWES(FROM Person TO Person, amount STRING);" : ""}
  CREATE REL TABLE LINK(FROM Person TO City${includeHidden ? ", FROM Person TO Secret, FROM Secret TO City" : ""})`;

/** Visible elements come first, so that they have the same ids in both copies. */
function buildElementPatterns(includeHidden: boolean, supportsMultipleLabels: boolean) {
  const hidden = (text: string) => (includeHidden ? text : "");
  const people = ["Ann", "Bob", "Cy"].map(
    (name, index) => `(p${index}:Person {name: '${name}', age: ${index + 4}${hidden(`, ssn: 'zzz${index}'`)}})`,
  );
  const knows = ["0 1", "1 2", "2 0", "0 2"].map((pair, index) => {
    const [from, to] = pair.split(" ");
    return `(p${from})-[:KNOWS {since: ${index + 5}${hidden(", note: 'zzz'")}}]->(p${to})`;
  });
  return [
    ...people,
    "(c:Company {name: 'Acme', ssn: 'open', note: 'open'}), (t:City {name: 'Oslo'})",
    supportsMultipleLabels ? "(:Staff {name: 'Dee'})" : "",
    hidden("(s:Secret {name: 'zzz', code: 'zzz', note: 'zzz'})"),
    hidden(supportsMultipleLabels ? "(:Staff:Secret {name: 'zzz'})" : ""),
    ...knows,
    ...[0, 1, 2].map((index) => `(p${index})-[:WORKS_AT {name: 'job', ssn: 'open'}]->(c)`),
    "(p0)-[:LINK]->(t)",
    hidden("(p1)-[:LINK]->(s), (s)-[:LINK]->(t), (p1)-[:OWES {amount: 'zzz'}]->(p0)"),
  ].filter(Boolean);
}

export async function startWithGraph(name: keyof typeof graphEngines, includeHidden: boolean): Promise<GraphEngine> {
  const engine = await graphEngines[name]();
  const hasTables = engine.database.dialect === "ladybug";
  if (hasTables) await engine.run(buildTableDdl(includeHidden));
  await engine.run(`${getInsertKeyword(engine)} ${buildElementPatterns(includeHidden, !hasTables).join(", ")}`);
  return engine;
}

/** The original or fixed query if `check` accepts it, otherwise undefined. */
export function getAcceptedQuery(qw, query: string): string | undefined {
  const { ok, fixed } = qw.check(query);
  return fixed ?? (ok ? query : undefined);
}

/** Serializes `value` with its lists sorted and its ids removed. */
export function serializeUnordered(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(serializeUnordered).sort()}]`;
  if (typeof value !== "object" || value === null) return String(value).replace(/\d+:\d+/g, "");
  return serializeUnordered(
    Object.entries(value).filter(([key]) => !["id", "from", "to", "table", "offset"].includes(key)),
  );
}
