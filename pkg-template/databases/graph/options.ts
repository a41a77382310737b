// Parameters, and the graphs that an adapter may access.
import type { Database, Params } from "../types.ts";
import type { Fields } from "./elements.ts";

export function toNamedParams(params: Params | undefined): Fields {
  if (Array.isArray(params) && params.length > 0) {
    throw new TypeError("A graph query takes its parameters by name: pass an object, such as { name: 'Ada' }.");
  }
  return { ...params };
}

/** The `graphs` and `forGraph` of an adapter that may access only `defaultGraph` and `otherGraphs`. */
export function withGraphSelection(
  defaultGraph: string,
  otherGraphs: string[],
  open: (name: string, names: string[]) => Database,
) {
  const names = [...new Set([defaultGraph, ...otherGraphs])];
  return {
    graphs: async () => [...names],
    forGraph(name: string): Database {
      if (names.includes(name)) return open(name, names);
      throw new RangeError(`The graph \`${name}\` is not among those given to the adapter: ${names.join(", ")}.`);
    },
  };
}
