// Random queries over the graph of graph.ts.
import {
  buildPair,
  createExpressionGenerator,
  joinPairs,
  KINDS,
  type Kind,
  type QueryPair,
  type Variable,
} from "./expressions.ts";
import { TYPES } from "./graph.ts";
import { WALKS } from "./oracle.ts";
import { createRandom } from "./random.ts";

export interface Query {
  underTest: string;
  oracle: string;
  params: Record<string, unknown>;
  /** The total number of hops. */
  hops: number;
  /** Whether the rows have a deterministic order. */
  isOrdered: boolean;
}

const isScalar = ({ kind }: Variable) => KINDS.includes(kind as Kind);
const buildWhereClause = (conditions: QueryPair[]) =>
  joinPairs(conditions, " AND ").map((text) => text && ` WHERE ${text}`) as QueryPair;

export function createRandomQuery(seed: number): Query {
  const generator = createRandom(seed);
  const { nextInt, nextBoolean, pickItem, createList } = generator;
  const params = {};
  const { createConstant, createExpression } = createExpressionGenerator(generator, params);
  let [nameCount, hopCount] = [0, 0];
  const createName = (letter: string) => `${letter}${++nameCount}`;
  const filterNodes = (scope: Variable[]) => scope.filter(({ kind }) => kind === "node");

  function createNode(scope: Variable[], label: string, reuse: number): [QueryPair, string] {
    const known = filterNodes(scope).filter(({ expectedType }) => expectedType === label);
    if (known.length > 0 && nextBoolean(reuse))
      return [buildPair`(${pickItem(known).name}${nextBoolean(15) ? `:${label}` : ""})`, label];
    const name = createName("n");
    scope.push({ name, kind: "node", expectedType: label });
    const map =
      label === "Person" ? buildPair` {id: ${1 + nextInt(5)}}` : buildPair` {name: ${createConstant("text")}}`;
    return [
      buildPair`(${name}${nextBoolean(55) ? `:${label}` : ""}${nextBoolean(label === "Person" ? 15 : 3) ? map : ""})`,
      label,
    ];
  }

  /** A hop from a node that is likely a `label`, and the label that it likely reaches. */
  function createHop(scope: Variable[], label: string, hops: string[], conditions: QueryPair[]): [QueryPair, string] {
    const name = createName("r");
    const isWalk = nextBoolean(30);
    const ids = (isWalk ? [0, 1, 2, 3, 4] : [0]).map((index) => `coalesce(${name}.ids[${index}], -1)`);
    const differs = hops.flatMap((other) => ids.map((id) => ` AND NOT ${id} IN ${other}.ids`));
    conditions.push(["", `${name}.ids IS NOT NULL${differs.join("")}`]);
    hops.push(name);
    hopCount++;
    const type = pickItem(Object.keys(TYPES).filter((type) => TYPES[type].includes(label)));
    const [from, to] = TYPES[type];
    const isForward = from === label && (to !== label || nextBoolean(65));
    const formatArrow = (inside: string, isDirected: boolean) =>
      !isDirected ? `-[${inside}]-` : isForward ? `-[${inside}]->` : `<-[${inside}]-`;
    if (isWalk) {
      const walk = pickItem(WALKS.filter(({ types }) => types.includes(type)));
      const min = pickItem([0, 1, 1, 1, 2]);
      const max = walk.maxLength > 3 && nextBoolean(70) ? "" : Math.max(min, 1 + nextInt(Math.min(walk.maxLength, 3)));
      conditions.push(["", `size(${name}.ids) >= ${min} AND size(${name}.ids) <= ${max === "" ? 99 : max}`]);
      const underTest = formatArrow(
        `:${walk.types}*${min === 1 && nextBoolean(50) ? "" : min}..${max}`,
        walk.isDirected,
      );
      return [[underTest, formatArrow(`${name}:WALK${WALKS.indexOf(walk)}`, true)], isForward ? to : from];
    }
    const types = nextBoolean(12)
      ? ""
      : nextBoolean(20)
        ? [...new Set([type, pickItem(Object.keys(TYPES))])].join("|")
        : type;
    const [isNamed, isDirected, map] = [
      nextBoolean(40),
      nextBoolean(75),
      nextBoolean(6) ? ` {since: ${nextInt(4)}}` : "",
    ];
    if (isNamed) scope.push({ name, kind: "relationship", expectedType: type });
    const underTest = formatArrow(`${isNamed ? name : ""}${types && `:${types}`}${map}`, isDirected);
    return [
      [underTest, formatArrow(`${name}:${types || Object.keys(TYPES).join("|")}${map}`, isDirected)],
      isForward ? to : from,
    ];
  }

  /** Adds its variables to `scope`, and the extra conditions for the oracle to `conditions`. */
  function createPattern(scope: Variable[], conditions: QueryPair[], min: number, max: number): QueryPair {
    const hops: string[] = [];
    const createPath = (length: number) => {
      let [text, label] = createNode(
        scope,
        pickItem(filterNodes(scope))?.expectedType ?? pickItem(["Person", "Person", "City"]),
        96,
      );
      for (let index = 0; index < length; index++) {
        const [arrow, reached] = createHop(scope, label, hops, conditions);
        text = buildPair`${text}${arrow}${createNode(scope, reached, 12)[0]}`;
        label = reached;
      }
      return text;
    };
    const first = createPath(min + nextInt(max - min + 1));
    return hops.length < 3 && max > 1 && nextBoolean(12) ? buildPair`${first}, ${createPath(1)}` : first;
  }

  /** FalkorDB has no EXISTS or COUNT subquery, so it counts the matches in a CALL, which comes first. */
  function createSubquery(scope: Variable[]): [before: string, condition: QueryPair] {
    const [inner, conditions, count] = [[...scope], [], createName("c")];
    const text = createPattern(inner, conditions, 1, 2);
    const isPatternPredicate = nextBoolean(35) && !text[0].includes(", ");
    if (!isPatternPredicate && nextBoolean(50)) conditions.push(createExpression(inner, "boolean", 1));
    const match = buildPair`MATCH ${text}${buildWhereClause(conditions)}`;
    const all = scope.map(({ name }) => name).join(", ");
    const before = `CALL { WITH ${all} ${match[1]} RETURN count(*) AS ${count} }`;
    // A pattern as a condition may name no new variable.
    const added = inner.slice(scope.length).map(({ name }) => name);
    const anonymousPattern = text[0].replace(/\b[nr]\d+\b/g, (name) => (added.includes(name) ? "" : name));
    const isRepeated = added.some((name) => text[0].split(new RegExp(`\\b${name}\\b`)).length > 2);
    const not = pickItem(["", "NOT "]);
    if (isPatternPredicate && !isRepeated) return [before, [`${not}${anonymousPattern}`, `${not}(${count} > 0)`]];
    if (nextBoolean(25))
      return [before, buildPair`${[`COUNT { ${match[0]} }`, count]} ${pickItem(["> 1", "= 2", "< 3"])}`];
    return [before, [`${not}EXISTS { ${match[0]} }`, `${not}(${count} > 0)`]];
  }

  function createMatch(scope: Variable[], isOptional: boolean, max: number): QueryPair {
    const conditions: QueryPair[] = [];
    const text = createPattern(scope, conditions, scope.length > 0 || nextBoolean(85) ? 1 : 0, max);
    if (nextBoolean(35)) conditions.push(createExpression(scope, "boolean", 1 + nextInt(2)));
    const start = buildPair`${isOptional ? "OPTIONAL " : ""}MATCH ${text}`;
    const all = scope.map(({ name }) => name).join(", ");
    if (isOptional || nextBoolean(78)) return buildPair`${start}${buildWhereClause(conditions)}${["", ` WITH ${all}`]}`;
    const [before, condition] = createSubquery(scope);
    const oracle = `${buildPair`${start}${buildWhereClause(conditions)}`[1]} WITH ${all} ${before} WITH * WHERE ${condition[1]} WITH ${all}`;
    return [buildPair`${start}${buildWhereClause([...conditions, condition])}`[0], oracle];
  }

  function createAggregate(scope: Variable[]): [QueryPair, Variable["kind"]] {
    const [kind, distinct] = [pickItem(KINDS), nextBoolean(35) ? "DISTINCT " : ""];
    const createValue = () => createExpression(scope, kind, nextInt(2));
    const createAnyValue = () =>
      nextBoolean(40) ? buildPair`${pickItem(scope.filter(({ kind }) => kind !== "list"))?.name ?? 1}` : createValue();
    return pickItem<() => [QueryPair, Variable["kind"]]>([
      () => [buildPair`count(*)`, "integer"],
      () => [buildPair`count(${distinct}${createAnyValue()})`, "integer"],
      () => [buildPair`count(${distinct}${createAnyValue()}) * 2 + count(*)`, "integer"],
      () => [buildPair`${pickItem(["min", "max"])}(${createValue()})`, kind],
      () => [buildPair`collect(${distinct}${createAnyValue()})`, "list"],
      () => [buildPair`sum(${createExpression(scope, "float", 1)})`, "float"],
      // Rounded, since the summation order affects the last digits.
      () => [
        buildPair`floor(avg(${distinct}${createExpression(scope, pickItem(["integer", "float"]), 0)}) * 64 + 0.001)`,
        "float",
      ],
      // FalkorDB's sum is always a float.
      () => [buildPair`toInteger(sum(${distinct}${createExpression(scope, "integer", 1)}))`, "integer"],
    ])();
  }

  /** Replaces `scope` with what is projected. */
  function createProjection(scope: Variable[], isLast: boolean): [QueryPair, boolean] {
    const items: [QueryPair, Variable][] = [];
    const addItem = (text: QueryPair, kind, name = createName("v")) =>
      items.push([buildPair`${text} AS ${name}`, { name, kind }]);
    const isGrouped = nextBoolean(40);
    // Two lists of the same items need not be equal, so a list is never a key.
    const retainedVariables = scope
      .filter(({ kind }) => kind !== "list" || !isGrouped)
      .filter(() => nextBoolean(isLast ? 20 : 55));
    for (const variable of retainedVariables) items.push([buildPair`${variable.name}`, variable]);
    for (const kind of createList(items.length > 0 || isGrouped ? 0 : 1, 2, () => pickItem(KINDS)))
      addItem(createExpression(scope, kind, nextInt(3)), kind);
    if (isGrouped) for (const [text, kind] of createList(1, 2, () => createAggregate(scope))) addItem(text, kind);
    scope.splice(0, scope.length, ...items.map(([, variable]) => variable));

    const distinct = nextBoolean(30) && scope.every(({ kind }) => kind !== "list") ? "DISTINCT " : "";
    // FalkorDB can lose the order of a clause that also aggregates, so it sorts in a separate clause.
    const repeatedProjection = ` ${isLast ? "RETURN" : "WITH"} ${scope.map(({ name }) => name).join(", ")}`;
    let text = buildPair`${[isLast ? "RETURN" : "WITH", "WITH"]} ${distinct}${joinPairs(
      items.map(([item]) => item),
      ", ",
    )}${["", repeatedProjection]}`;
    const canOrder = scope.every((variable) => isScalar(variable) || variable.kind === "node");
    const isOrdered = canOrder && nextBoolean(isLast ? 65 : 35);
    if (isOrdered) {
      const keys = scope.flatMap((variable) => (isScalar(variable) ? [variable.name] : [`${variable.name}.id`]));
      text = buildPair`${text} ORDER BY ${keys.map((key) => key + pickItem(["", " DESC"])).join(", ")}`;
      text = buildPair`${text}${nextBoolean(30) ? ` SKIP ${nextInt(3)}` : ""}${nextBoolean(50) ? ` LIMIT ${1 + nextInt(8)}` : ""}`;
    }
    if (isLast || nextBoolean(70)) return [text, isOrdered];
    return [buildPair`${text}${["", " WITH *"]} WHERE ${createExpression(scope, "boolean", 1)}`, isOrdered];
  }

  function createLeadingClauses(scope: Variable[]): QueryPair {
    const clauses = [createMatch(scope, nextBoolean(4), 3)];
    for (let remainingCount = pickItem([0, 0, 1, 1, 2, 3]); remainingCount > 0; remainingCount--) {
      clauses.push(
        nextBoolean(45)
          ? createProjection(scope, false)[0]
          : createMatch(scope, nextBoolean(55), filterNodes(scope).length > 0 ? 2 : 1),
      );
    }
    return joinPairs(clauses, "\n");
  }

  if (nextBoolean(10)) {
    const kinds = createList(1, 2, () => pickItem(KINDS));
    const branches = createList(2, 3, () => {
      const scope: Variable[] = [];
      const start = createLeadingClauses(scope);
      const items = kinds.map((kind, index) => buildPair`${createExpression(scope, kind, nextInt(2))} AS u${index}`);
      return buildPair`${start}\nRETURN ${joinPairs(items, ", ")}`;
    });
    const [underTest, oracle] = joinPairs(branches, pickItem(["\nUNION\n", "\nUNION ALL\n"]));
    return { underTest, oracle, params, hops: hopCount, isOrdered: false };
  }
  const scope: Variable[] = [];
  const start = createLeadingClauses(scope);
  const [items, isOrdered] = createProjection(scope, true);
  const [underTest, oracle] = buildPair`${start}\n${items}`;
  return { underTest, oracle, params, hops: hopCount, isOrdered };
}
