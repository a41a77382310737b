// The methods that a client can call.
import type { Querywright } from "../instance.ts";
import type { Answer, AskOptions, PageSource, Stage } from "../types.ts";
import {
  createBadRequest,
  type Fields,
  parseCallOptions,
  parseId,
  parseInteger,
  parseObject,
  parseOptional,
  parseString,
} from "./request.ts";

interface Call {
  qw: Querywright;
  request: Fields;
  signal: AbortSignal;
  onStage(stage: Stage): void;
}

const MAX_ROWS = 25_000;

function buildAskOptions({ qw, request, signal, onStage }: Call): AskOptions {
  return {
    ...parseCallOptions(request, qw.config, [
      "instruction",
      "conversation",
      "language",
      "fresh",
      "choose",
      "resolveValues",
      "rerun",
      "occurrence",
    ]),
    signal,
    onStage,
  };
}

/** Builds only the fields that `narrow` reads, so that a client does not send its rows back. */
function buildAnswerToNarrow(request: Fields): Answer {
  const trace = { question: parseString(request, "question"), query: parseString(request, "query") };
  const rows = new Array(parseInteger(request, "count", MAX_ROWS));
  return { status: "answered", query: trace.query, trace, rows, truncated: request.truncated === true } as Answer;
}

export const METHODS = {
  ask: (call) => call.qw.ask(parseString(call.request, "question"), buildAskOptions(call)),
  translate: (call) => call.qw.translate(parseString(call.request, "question"), buildAskOptions(call)),
  narrow: (call) => call.qw.narrow(buildAnswerToNarrow(call.request), buildAskOptions(call)),

  check: ({ qw, request }) => qw.check(parseString(request, "query")),
  run: ({ qw, request, signal }) =>
    qw.run(parseString(request, "query"), {
      ...parseCallOptions(request, qw.config, ["params", "question", "conversation", "occurrence"]),
      signal,
    }),
  fetchPage: ({ qw, request, signal }) =>
    qw.fetchPage(
      { query: parseString(request, "query"), params: request.params as PageSource["params"] },
      { ...parseCallOptions(request, qw.config, []), offset: parseInteger(request, "offset"), signal },
    ),

  traces: ({ qw, request }) => qw.traces(parseOptional(parseInteger, request, "count")),
  // The server's newest trace may be another user's, so the client always names one.
  rate: ({ qw, request }) =>
    qw.rate(request.rating as 1, {
      trace: parseId(request, "trace"),
      comment: parseOptional(parseString, request, "comment"),
    }),
  history: ({ qw, request }) => qw.history(parseId(request, "conversation")),
  // Only one conversation: a namespace may hold records of other users or of the application.
  forget: ({ qw, request }) => qw.forget({ conversation: parseId(request, "conversation") }),

  saveSkill: ({ qw, request }) =>
    qw.skills.save(parseId(request, "name"), parseString(request, "question"), {
      query: parseOptional(parseString, request, "query"),
    }),
  getSkill: ({ qw, request }) => qw.skills.get(parseId(request, "name")),
  listSkills: ({ qw }) => qw.skills.list(),
  dropSkill: ({ qw, request }) => qw.skills.drop(parseId(request, "name")),
  async runSkill(call) {
    const values = parseObject(call.request.values, "values") as Parameters<Querywright["skills"]["run"]>[1];
    return call.qw.skills.run(parseId(call.request, "name"), values, buildAskOptions(call));
  },
} satisfies Record<string, (call: Call) => unknown>;

export type Method = keyof typeof METHODS;

const SKILL_METHODS: Record<string, Method> = {
  "skills.save": "saveSkill",
  "skills.get": "getSkill",
  "skills.list": "listSkills",
  "skills.drop": "dropSkill",
  "skills.run": "runSkill",
};

/** The request methods that the `methods` option allows. It names them as a client calls them. */
export function parseAllowedMethods(names: unknown = Object.keys(METHODS)): string[] {
  if (!Array.isArray(names)) throw createBadRequest('`methods` must be a list, such as ["ask", "rate"].');
  return names.flatMap((name) => {
    if (name === "skills") return Object.values(SKILL_METHODS);
    if (name === "stream") return "ask";
    if (Object.hasOwn(SKILL_METHODS, name)) return SKILL_METHODS[name] as Method;
    if (Object.hasOwn(METHODS, name)) return name;
    const expected = [
      ...Object.keys(METHODS).filter((method) => !method.includes("Skill")),
      ...Object.keys(SKILL_METHODS),
    ];
    throw createBadRequest(`Invalid option \`methods\`: expected ${expected.join(", ")} or skills, received ${name}.`);
  });
}
