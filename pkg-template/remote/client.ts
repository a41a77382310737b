// The HTTP client for a remote instance.
import { messageOf, QuerywrightError } from "../error.ts";
import type { Trace, TraceStage, Verdict } from "../generated/core.js";
import type { Querywright } from "../instance.ts";
import { parseOptions, splitOptions } from "../options.ts";
import type {
  Answer,
  AskOptions,
  Declined,
  PageOptions,
  PageSource,
  RunOptions,
  Skills,
  Stage,
  Translation,
} from "../types.ts";
import type { Method } from "./methods.ts";
import type { Limits } from "./request.ts";
import { decodeEvents, EVENT_STREAM, type Failure } from "./wire.ts";

export interface ConnectOptions {
  /** A function is called for each request, so that it can renew a token. */
  headers?: HeadersInit | (() => HeadersInit | Promise<HeadersInit>);
  fetch?: typeof fetch;
}

/** A limit applies only if it is lower than the server's. */
export type RemoteAskOptions = Pick<
  AskOptions,
  | "instruction"
  | "conversation"
  | "language"
  | "fresh"
  | "choose"
  | "resolveValues"
  | "rerun"
  | "occurrence"
  | "signal"
  | "onStage"
> &
  Limits;
type RemoteRunOptions = Pick<RunOptions, "params" | "question" | "conversation" | "occurrence" | "signal"> & Limits;

export interface RemoteQuerywright extends Pick<Querywright, "traces" | "rate" | "history"> {
  ask(question: string, options?: RemoteAskOptions): Promise<Answer | Declined>;
  translate(question: string, options?: RemoteAskOptions): Promise<Translation | Declined>;
  stream(question: string, options?: RemoteAskOptions & { run?: boolean }): AsyncIterable<Stage>;
  narrow(answer: Answer, options?: RemoteAskOptions): Promise<Answer | Declined>;
  check(query: string): Promise<Verdict>;
  run(query: string, options?: RemoteRunOptions): ReturnType<Querywright["run"]>;
  fetchPage(
    answer: PageSource,
    options: Pick<PageOptions, "offset" | "signal"> & Limits,
  ): ReturnType<Querywright["run"]>;
  forget(options: { conversation: string }): Promise<void>;
  readonly skills: Omit<Skills, "run"> & {
    run(name: string, values?: Parameters<Skills["run"]>[1], options?: RemoteAskOptions): ReturnType<Skills["run"]>;
  };
}

const toError = ({ code, message, trace, status, retryable }: Failure) =>
  new QuerywrightError(code, message, { trace, status, retryable });

/** The error for a response that is not the handler's stream. */
async function readErrorResponse(response: Response): Promise<QuerywrightError> {
  const { status, headers } = response;
  const type = headers.get("content-type") ?? "";
  const body = await response.text();
  const failure: Failure | undefined = type.includes("json") ? JSON.parse(body || "{}")?.error : undefined;
  if (failure?.code && failure.message) return toError({ status, ...failure });
  const bodyExcerpt = type.includes("html") ? "" : body.slice(0, 300).trim();
  const advice =
    status === 401 || status === 403 ? "Check the token in `headers`." : "Check that `handler` serves this URL.";
  const isTransient = status === 408 || status === 429 || status >= 500;
  const message = `The server answered HTTP ${status}. ${bodyExcerpt || (isTransient ? "Try again in a moment." : advice)}`;
  return new QuerywrightError(isTransient ? "network" : "config", message, { status, retryable: isTransient });
}

function serializeRequest(request: object): string {
  return JSON.stringify(request, (name, value) => {
    // JSON would drop a function, such as a `model`, and the call would go ahead without it.
    if (typeof value !== "function" && typeof value !== "bigint") return value;
    throw new QuerywrightError("config", `\`${name}\` is a ${typeof value}, which cannot be sent to a server.`);
  });
}

/** A client of the `handler` at `url`. It loads no WebAssembly. */
export function connect(url: string | URL, options: ConnectOptions = {}): RemoteQuerywright {
  if (typeof url !== "string" && !(url instanceof URL))
    throw new QuerywrightError("config", "`connect` needs the handler's URL.");
  const { headers, fetch: send = fetch } = parseOptions(options, ["headers", "fetch"]);
  let newestTraceId: string | undefined;

  async function postRequest(body: string, signal: AbortSignal) {
    const requestHeaders = new Headers(typeof headers === "function" ? await headers() : headers);
    requestHeaders.set("content-type", "application/json");
    const response = await send(url, { method: "POST", headers: requestHeaders, body, signal });
    const isStream = response.ok && response.headers.get("content-type")?.startsWith(EVENT_STREAM);
    if (!isStream || !response.body) throw await readErrorResponse(response);
    return decodeEvents(response.body);
  }

  /** A call's events. The request ends when they are no longer read, and that cancels it on the server. */
  async function* streamEvents(method: Method, fields: object, signal?: AbortSignal) {
    const body = serializeRequest({ method, ...fields });
    const controller = new AbortController();
    try {
      yield* await postRequest(body, signal ? AbortSignal.any([signal, controller.signal]) : controller.signal);
      throw new Error("the stream closed before the result arrived");
    } catch (cause) {
      if (cause instanceof QuerywrightError) throw cause;
      if (signal?.aborted)
        throw new QuerywrightError(
          signal.reason?.name === "TimeoutError" ? "timeout" : "aborted",
          "The call was cancelled.",
          { cause },
        );
      throw new QuerywrightError(
        "network",
        `The connection to the server failed: ${messageOf(cause)}. Check the URL, and the handler's \`origins\`.`,
        { cause, retryable: true },
      );
    } finally {
      controller.abort();
    }
  }

  /** A call's stages, and at the end its result. */
  async function* streamStages(
    method: Method,
    fields: object,
    callOptions?: RemoteAskOptions | RemoteRunOptions,
  ): AsyncGenerator<Stage, unknown> {
    const { signal, onStage, ...options }: RemoteAskOptions = callOptions ?? {};
    const notifyStage = (stage: Stage) => {
      onStage?.(stage);
      return stage;
    };
    let final: TraceStage | undefined;
    for await (const event of streamEvents(method, { ...fields, options }, signal)) {
      if ("error" in event) {
        newestTraceId = event.error.trace?.id || newestTraceId;
        throw toError(event.error);
      }
      if (!("stage" in event)) {
        if (!final) return event.result;
        newestTraceId = (event.result as { trace: Trace }).trace.id;
        yield notifyStage({ ...final, data: event.result } as Stage);
        return event.result;
      }
      if (event.stage.stage === "final") final = event.stage;
      else yield notifyStage(event.stage);
    }
  }

  async function callMethod<Result>(
    method: Method,
    fields: object,
    options?: RemoteAskOptions | RemoteRunOptions,
  ): Promise<Result> {
    const iterator = streamStages(method, fields, options);
    for (;;) {
      const { done, value } = await iterator.next();
      if (done) return value as Result;
    }
  }

  return {
    ask: (question, options) => callMethod("ask", { question }, options),
    translate: (question, options) => callMethod("translate", { question }, options),
    stream: (question, { run = true, ...options } = {}) =>
      streamStages(run ? "ask" : "translate", { question }, options),
    narrow: ({ trace, rows, truncated }, options) =>
      callMethod("narrow", { question: trace?.question, query: trace?.query, count: rows?.length, truncated }, options),
    check: (query) => callMethod("check", { query }),
    run: (query, options) => callMethod("run", { query }, options),
    async fetchPage(answer, options) {
      const [{ offset }, rest] = splitOptions(options, ["offset"]);
      return callMethod("fetchPage", { query: answer?.query, params: answer?.params, offset }, rest);
    },
    traces: (count) => callMethod("traces", { count }),
    rate: async (rating, { trace = newestTraceId, comment } = {}) =>
      trace !== undefined && callMethod<boolean>("rate", { rating, trace, comment }),
    history: (conversation) => callMethod("history", { conversation }),
    forget: (options) => callMethod("forget", { conversation: options?.conversation }),
    skills: {
      save: (name, question, options) => callMethod("saveSkill", { name, question, query: options?.query }),
      get: (name) => callMethod("getSkill", { name }),
      list: () => callMethod("listSkills", {}),
      drop: (name) => callMethod("dropSkill", { name }),
      run: (name, values, options) => callMethod("runSkill", { name, values }, options),
    },
  };
}
