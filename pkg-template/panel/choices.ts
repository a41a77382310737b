// The form in which the user picks the stored values that a declined question meant.
import { html, nothing } from "lit";
import type { Choice } from "../index.ts";
import type { Display } from "./display.ts";

export function renderChoices(
  choices: Choice[],
  { getText }: Display,
  disabled: boolean,
  choose: (selections: Record<string, string[]>) => void,
) {
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    if (disabled) return;
    const data = new FormData(event.currentTarget as HTMLFormElement);
    // By index, since a form normalizes the line breaks in a value.
    const getSelected = ({ id, values }: Choice) =>
      values.filter((_, index) => data.getAll(id).includes(String(index)));
    choose(Object.fromEntries(choices.map((choice) => [choice.id, getSelected(choice)])));
  };
  const renderChoice = ({ id, column, literal, values }: Choice) => {
    const prompt = getText(values.length > 0 ? "choicePrompt" : "choiceEmpty", { column, literal });
    return html`<div role="group" aria-label=${prompt}>
      <p>${prompt}</p>
      ${values.map((value, index) => html`<label class="check"><input type="checkbox" name=${id} value=${index} /> ${value}</label>`)}
    </div>`;
  };
  return html`<form class="card padded choices" @submit=${submit}>
    ${choices.map(renderChoice)}
    <p class="hint">${getText("choiceHint")}</p>
    <button class="primary" aria-disabled=${disabled ? "true" : nothing}>${getText("choiceSubmit")}</button>
  </form>`;
}
