// `--choose NAME=VALUE`, which answers the choices of a declined question.
import type { Choice } from "querywright";
import { UsageError } from "./flags.ts";

export function validateChooseFlags(selections: string[]): void {
  const invalid = selections.find((selection) => !selection.includes("=", 1));
  if (invalid !== undefined) throw new UsageError(`--choose expects NAME=VALUE, received "${invalid}".`);
}

/** The `choose` option for those of `choices` whose literal or column one of `selections` names. */
export function matchSelections(selections: string[], choices: Choice[]): Record<string, string[]> {
  const choose: Record<string, string[]> = {};
  for (const { id, literal, column, values } of choices) {
    const findValues = (name: string) =>
      selections
        .filter((selection) => selection.slice(0, name.length + 1).toLowerCase() === `${name.toLowerCase()}=`)
        .map((selection) => selection.slice(name.length + 1));
    const selected = [literal, column].map(findValues).find((found) => found.length > 0);
    const invalid = selected?.find((value) => value !== "" && !values.includes(value));
    if (invalid !== undefined)
      throw new UsageError(`--choose expects one of ${formatValues(values)} for "${literal}", received "${invalid}".`);
    if (selected) choose[id] = selected.filter((value) => value !== "");
  }
  return choose;
}

const formatValues = (values: string[]) => values.map((value) => JSON.stringify(value)).join(", ");

export function formatChoices(choices: Choice[]): string {
  const lines = choices
    .filter(({ values }) => values.length > 0)
    .map(({ column, literal, values }) => `For ${JSON.stringify(literal)}, ${column} has: ${formatValues(values)}`);
  const name = choices[0]?.column;
  return [...lines, `Add --choose '${name}=VALUE', or --choose '${name}=' to run the query as written.`].join("\n");
}
