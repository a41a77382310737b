// Renders each model request and reply verbatim.
import { html } from "lit";
import type { Stage } from "../index.ts";
import type { Display } from "./display.ts";

const renderMessage = (role: string, content: string) => html`<dt>${role}</dt><dd><pre>${content}</pre></dd>`;

const appendToolCalls = (text: string, calls: { name: string; input: unknown }[] = []) =>
  [text, ...calls.map(({ name, input }) => `${name}(${JSON.stringify(input)})`)].join("\n").trim();

export function renderModelCalls(stages: Stage[], { getText }: Display) {
  const generations = stages.filter((stage) => stage.stage === "generation");
  if (generations.length === 0) return html`<p class="hint">${getText("nothingSent")}</p>`;
  return generations.map(({ data, tokens }, index) => {
    const input = tokens.input - (generations[index - 1]?.tokens.input ?? 0);
    const title =
      getText("modelCall", { number: index + 1, model: data.model }) +
      (input > 0 ? `, ${getText("tokenCount", { count: input })}` : "");
    if (!data.messages?.length) return html`<p class="hint">${title}. ${getText("promptsHidden")}</p>`;
    return html`<details class="messages" ?open=${index === 0}><summary class="caption">${title}</summary><dl>
        ${data.messages.map(({ role, content, toolCalls }) => renderMessage(role, appendToolCalls(content, toolCalls)))}
        ${renderMessage(getText("reply"), appendToolCalls(data.reply, data.toolCalls))}
      </dl></details>`;
  });
}
