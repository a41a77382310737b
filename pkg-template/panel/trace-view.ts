// Renders a question's trace as a list of steps, built from its stages.
import { html, nothing } from "lit";
import {
  Ban,
  CircleStop,
  CircleX,
  DatabaseZap,
  Hourglass,
  type IconNode,
  LoaderCircle,
  Pencil,
  RefreshCw,
  Search,
  Sparkles,
  Table2,
  TriangleAlert,
  Wrench,
} from "lucide";
import type { Diagnostic, Stage } from "../index.ts";
import type { Exchange, UserStep } from "../thread/exchange.ts";
import type { Display } from "./display.ts";
import { highlightQuery } from "./highlight.ts";
import { renderIcon, renderInlineCode } from "./ui.ts";

interface Step {
  icon: IconNode;
  text: string;
  tone?: "warning" | "error";
  /** Shown when the step is opened. */
  thinking?: string;
  query?: string;
  diagnostics?: Diagnostic[];
}

/** `gpt-5` for `openai/gpt-5-2025-08-07`. */
export const shortenModelName = (model: string) =>
  model.replace(/^.*[/\\]/, "").replace(/\.gguf$|:latest$|-latest$|[-@]20\d\d-?\d\d-?\d\d$/i, "");

const joinMessages = (diagnostics: Diagnostic[]) => diagnostics.map(({ message }) => message).join("; ");

function renderStep({ icon: shapes, text, tone, thinking, query, diagnostics }: Step) {
  const line = html`${renderIcon(shapes)}<span>${renderInlineCode(text)}</span>`;
  if (!thinking && !query) return html`<li class=${tone ?? nothing}><div>${line}</div></li>`;
  return html`<li class=${tone ?? nothing}><details><summary>${line}</summary>
    ${query ? html`<pre>${highlightQuery(query, diagnostics)}</pre>` : html`<p class="thinking">${thinking?.trim()}</p>`}
  </details></li>`;
}

type Refinement = Extract<Stage, { stage: "refinement" }>;

const FEEDBACK_TEXT_KEYS = { repair: "stepRepair", "second-look": "stepSecondLook", tables: "stepMoreTables" } as const;

const isLocalRefinement = (kind: Refinement["data"]["kind"]) => kind === "fix" || kind === "spelling";

function describeRefinement(
  { data: { kind, diagnostics }, detail }: Refinement,
  display: Display,
  isAfterRejection: boolean,
): Step | undefined {
  const { getText, hideQuery } = display;
  if (kind === "spelling")
    return { icon: Wrench, text: getText("stepSpelling", { detail: detail.replace(/^[^'"]*/, "") }) };
  const cause = /: (?:suspect-[a-z-]+: )?(.*)/s.exec(detail)?.[1];
  if (kind === "fix")
    return hideQuery
      ? undefined
      : { icon: Wrench, text: getText("stepFixed", { detail: joinMessages(diagnostics) || (cause ?? detail) }) };
  // A preceding rejection step already shows the cause.
  const suffix = cause && !isAfterRejection && !hideQuery ? `: ${cause}` : "";
  return { icon: RefreshCw, text: getText(FEEDBACK_TEXT_KEYS[kind]) + suffix };
}

const describeExecution = (count: number, ms: number, display: Display): Step => ({
  icon: Table2,
  text: display.getText("stepRows", { count, duration: display.formatDuration(ms) }),
});

/** The completed steps, and the state of the one in progress. */
function buildSteps(stages: Stage[], isWaiting: boolean, display: Display) {
  const { getText, hideQuery } = display;
  const steps: Step[] = [];
  let model = getText("defaultModelName");
  let activity: "stepRunning" | "stepTranslating" | "stepRepairing" = "stepRunning";
  let thinking: Extract<Stage, { stage: "thinking" }> | undefined;
  let stepStartMs = 0;
  for (const stage of stages) {
    const formatElapsed = ({ elapsedMs }: Stage) => display.formatDuration(elapsedMs - stepStartMs);
    switch (stage.stage) {
      case "thinking":
        thinking = stage;
        continue;
      case "retry":
        if (!isWaiting || stage !== stages.at(-1))
          steps.push({
            icon: Hourglass,
            text: getText("stepRetried", { duration: display.formatDuration(stage.data.delayMs) }),
          });
        [thinking, stepStartMs] = [undefined, stage.elapsedMs + stage.data.delayMs];
        continue;
      case "routing":
        model = shortenModelName(stage.data.model ?? model);
        break;
      case "cache": {
        const author = stage.data.model
          ? ` · ${getText("stepCachedModel", { model: shortenModelName(stage.data.model) })}`
          : "";
        if (stage.data.error) steps.push({ icon: TriangleAlert, tone: "warning", text: getText("stepStoreFailed") });
        if (stage.data.hit) steps.push({ icon: DatabaseZap, text: getText("stepCached") + author });
        break;
      }
      case "grounding":
        activity = "stepTranslating";
        break;
      case "generation": {
        model = shortenModelName(stage.data.model);
        // A server may report that the model thought, and withhold the text.
        const thought = thinking ? ` · ${getText("stepThought", { duration: formatElapsed(thinking) })}` : "";
        const text = getText("stepReplied", { model, duration: formatElapsed(stage) }) + thought;
        steps.push({ icon: Sparkles, text, thinking: hideQuery ? undefined : thinking?.data.text });
        [thinking, activity] = [undefined, "stepRunning"];
        break;
      }
      case "tool":
        if (!hideQuery) steps.push({ icon: Search, text: getText("stepTool", { name: stage.data.name }) });
        activity = "stepTranslating";
        break;
      case "validation": {
        const { ok, query, diagnostics } = stage.data;
        const detail = joinMessages(diagnostics.filter(({ severity }) => severity === "error")) || stage.detail;
        if (!ok && !hideQuery)
          steps.push({ icon: CircleX, tone: "error", text: getText("stepRejected", { detail }), query, diagnostics });
        break;
      }
      case "refinement": {
        const step = describeRefinement(stage, display, steps.at(-1)?.tone === "error");
        if (step) steps.push(step);
        activity = isLocalRefinement(stage.data.kind) ? "stepRunning" : "stepRepairing";
        break;
      }
      case "execution":
        steps.push(describeExecution(stage.data.rowCount, stage.elapsedMs - stepStartMs, display));
        break;
      case "final":
        if (stage.data.status === "declined") steps.push({ icon: Ban, text: getText("stepDeclined") });
        break;
    }
    stepStartMs = stage.elapsedMs;
  }
  const hasEnded = ["final", "error", undefined].includes(stages.at(-1)?.stage);
  return {
    steps,
    activityText: getText(hasEnded ? "stepRunning" : activity, { model }),
    thinking: hideQuery || hasEnded ? "" : thinking?.data.text,
  };
}

function describeUserStep(step: UserStep, display: Display): Step {
  if (step.kind === "run") return describeExecution(step.rowCount, step.durationMs, display);
  return step.kind === "edit"
    ? { icon: Pencil, text: display.getText("stepEdited") }
    : { icon: CircleStop, text: display.getText("stepCancelled") };
}

export function renderTrace({ stages, userSteps, busy, snapshot: { retryAt = 0 } }: Exchange, display: Display) {
  const seconds = Math.ceil((retryAt - Date.now()) / 1000);
  const { steps, activityText, thinking } = buildSteps(stages, seconds > 0 || !busy, display);
  steps.push(...userSteps.map((step) => describeUserStep(step, display)));
  if (!busy && steps.length === 0) return nothing;
  const activeStep = html`<li class="live"><div>${renderIcon(LoaderCircle)}<span>${seconds > 0 ? display.getText("stepWaiting", { seconds }) : activityText}</span></div>
    ${thinking ? html`<div class="ticker"><p class="thinking">${thinking.slice(-1200).trim()}</p></div>` : nothing}</li>`;
  return html`<ol class="trace" aria-label=${display.getText("steps")}>${steps.map(renderStep)}${busy ? activeStep : nothing}</ol>`;
}
