// Random expressions, each in two variants: the query under test, and one that has openCypher's semantics on FalkorDB.
import { CODES, NAMES } from "./graph.ts";
import type { Random } from "./random.ts";

export type QueryPair = [underTest: string, oracle: string];
export type Kind = "integer" | "float" | "text" | "boolean";
/** `expectedType` is the label or type that a node or relationship probably has. */
export type Variable = { name: string; kind: Kind | "node" | "relationship" | "list"; expectedType?: string };

const selectVariant = (part: QueryPair | string | number, index: number) =>
  Array.isArray(part) ? part[index] : String(part);
export const buildPair = (strings: TemplateStringsArray, ...parts: (QueryPair | string | number)[]) =>
  [0, 1].map((index) => String.raw({ raw: strings }, ...parts.map((part) => selectVariant(part, index)))) as QueryPair;
export const joinPairs = (parts: QueryPair[], separator: string) =>
  [0, 1].map((index) =>
    parts
      .map((part) => part[index])
      .filter(Boolean)
      .join(separator),
  ) as QueryPair;

export const KINDS: Kind[] = ["integer", "float", "text", "boolean"];
const PROPERTIES = {
  Person: { integer: ["age", "id"], float: ["score"], text: ["name", "name", "home"], boolean: ["active"] },
  City: { integer: ["age"], text: ["name", "code"] },
  KNOWS: { integer: ["since"] },
  LIKES: { integer: ["since"] },
  VISITED: { integer: ["since"] },
  ROAD: { integer: ["km"] },
};
const STRING_VALUES = [...NAMES.filter((name) => name !== null), ...CODES, "n", "%", "É", "\\"];

export function createExpressionGenerator(
  { nextInt, nextBoolean, pickItem, createList }: Random,
  params: Record<string, unknown>,
) {
  function createConstant(kind: Kind): QueryPair {
    const value = {
      integer: nextInt(30) - 5,
      float: nextInt(20) / 2 + 0.25,
      text: pickItem(STRING_VALUES),
      boolean: nextBoolean(50),
    }[kind];
    return nextBoolean(25) ? createParameter(value) : buildPair`${value < 0 ? `(${value})` : JSON.stringify(value)}`;
  }

  function createParameter(value: unknown): QueryPair {
    const name = `p${Object.keys(params).length}`;
    params[name] = value;
    return buildPair`$${name}`;
  }

  function createReference(scope: Variable[], kind: Kind): QueryPair {
    const choices = scope.flatMap(({ name, kind: variableKind, expectedType }) =>
      variableKind === kind
        ? [name, name]
        : (PROPERTIES[expectedType]?.[kind] ?? []).map((property) => `${name}.${property}`),
    );
    return choices.length > 0 ? buildPair`${pickItem(choices)}` : createConstant(kind);
  }

  function createExpression(scope: Variable[], kind: Kind, depth: number): QueryPair {
    if (depth <= 0) return createReference(scope, kind);
    const createOperand = (requestedKind: Kind) => createExpression(scope, requestedKind, depth - 1 - nextInt(2));
    const createOperandOrConstant = (requestedKind: Kind) =>
      nextBoolean(60) ? createConstant(requestedKind) : createOperand(requestedKind);
    const [createInteger, createFloat, createText, createBoolean] = KINDS.map(
      (requestedKind) => () => createOperand(requestedKind),
    );
    const withVariable = (requestedKind: string, createUsage: (name: string) => QueryPair) => {
      const candidates = scope.filter((variable) => variable.kind === requestedKind);
      return candidates.length > 0 ? createUsage(pickItem(candidates).name) : createOperand(kind);
    };
    const createComparison = (requestedKind: Kind) =>
      buildPair`(${createOperand(requestedKind)} ${pickItem(["=", "<>", "<", "<=", ">", ">="])} ${createOperandOrConstant(requestedKind)})`;
    // FalkorDB floors where openCypher truncates, and rounds a negative half away from zero.
    const buildTruncation = (operand: QueryPair): QueryPair => [
      `toInteger(${operand[0]})`,
      `(sign(${operand[1]}) * toInteger(abs(${operand[1]})))`,
    ];
    const buildRounding = (operand: QueryPair): QueryPair => [`round(${operand[0]})`, `floor(${operand[1]} + 0.5)`];
    const generators: Record<Kind, (() => QueryPair)[]> = {
      integer: [
        () => buildPair`(${createInteger()} ${pickItem(["+", "-", "*"])} ${createOperandOrConstant("integer")})`,
        () => buildPair`(${createInteger()} ${pickItem(["/", "%"])} ${pickItem([2, 3, -4])})`,
        () => buildPair`(${pickItem(["abs", "sign", "-"])}(${createInteger()}))`,
        () => buildPair`size(${createText()})`,
        () => buildTruncation(createFloat()),
        () => buildPair`toInteger(${createReference(scope, "text")} + '1')`,
        () => withVariable("list", (name) => buildPair`size(${name})`),
      ],
      float: [
        () =>
          buildPair`(${createFloat()} ${pickItem(["+", "-", "*"])} ${createOperandOrConstant(pickItem(["integer", "float"]))})`,
        () => buildPair`(${createOperand(pickItem(["integer", "float"]))} / 4.0)`,
        () => buildPair`${pickItem(["ceil", "floor", "abs"])}(${createFloat()})`,
        () => buildRounding(createFloat()),
        () => buildPair`toFloat(${createInteger()})`,
        () => buildPair`(sqrt(${createReference(scope, "integer")} ^ 2))`,
      ],
      text: [
        () => buildPair`(${createText()} + ${createOperandOrConstant(pickItem(["text", "text", "integer"]))})`,
        () => buildPair`${pickItem(["toLower", "toUpper", "trim", "ltrim", "rtrim"])}(${createText()})`,
        () => buildPair`${pickItem(["left", "right", "substring"])}(${createText()}, ${nextInt(4)})`,
        () => buildPair`substring(${createText()}, ${nextInt(3)}, ${nextInt(3)})`,
        () => buildPair`replace(${createText()}, ${pickItem(["'a'", "'A'", "'n'"])}, ${createConstant("text")})`,
        () => buildPair`toString(${createOperand(pickItem(["integer", "boolean"]))})`,
        () => withVariable("node", (name) => buildPair`labels(${name})[0]`),
        () => withVariable("relationship", (name) => buildPair`type(${name})`),
      ],
      boolean: [
        () => createComparison("integer"),
        () => createComparison(pickItem(["float", "text"])),
        () => buildPair`(${createText()} = ${createOperandOrConstant("text")})`,
        () =>
          buildPair`(${createText()} ${pickItem(["CONTAINS", "STARTS WITH", "ENDS WITH"])} ${createOperandOrConstant("text")})`,
        () => buildPair`(${createBoolean()} ${pickItem(["AND", "OR", "OR", "XOR"])} ${createBoolean()})`,
        () => buildPair`(NOT ${createBoolean()})`,
        () => buildPair`(${createOperand(pickItem(KINDS))} IS ${pickItem(["", "NOT "])}NULL)`,
        () =>
          buildPair`(${createText()} IN [${joinPairs(
            createList(0, 4, () => (nextBoolean(10) ? buildPair`null` : createConstant("text"))),
            ", ",
          )}])`,
        () => buildPair`(${createInteger()} IN ${createParameter(createList(0, 6, () => nextInt(6)))})`,
        () => withVariable("node", (name) => buildPair`(${name} IS ${pickItem(["", "NOT "])}NULL)`),
        () =>
          withVariable("node", (name) =>
            withVariable("node", (other) => buildPair`(${name} ${pickItem(["=", "<>"])} ${other})`),
          ),
        () => withVariable("node", (name) => [`(${name}:Person)`, `(labels(${name})[0] = 'Person')`]),
      ],
    };
    if (nextBoolean(8)) return buildPair`coalesce(${createOperand(kind)}, ${createOperandOrConstant(kind)})`;
    if (nextBoolean(8))
      return buildPair`CASE WHEN ${createBoolean()} THEN ${createOperandOrConstant(kind)}${nextBoolean(70) ? buildPair` ELSE ${createOperandOrConstant(kind)}` : ""} END`;
    return pickItem(generators[kind])();
  }

  return { createConstant, createExpression };
}
