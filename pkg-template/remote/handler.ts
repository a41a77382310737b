// Serves an instance through the Fetch API's Request and Response.
import { QuerywrightError } from "../error.ts";
import type { Querywright } from "../instance.ts";
import { parseOptions } from "../options.ts";
import { METHODS, type Method, parseAllowedMethods } from "./methods.ts";
import { BadRequest, createBadRequest, type Fields, parseString, readBody } from "./request.ts";
import { EVENT_STREAM, type Event, encodeEvent, type Failure } from "./wire.ts";

export interface HandlerOptions {
  /** Other origins whose pages may call this, such as "https://app.example.com". By default there are none. */
  origins?: string[];
  /** The methods that clients may call, such as "ask", "skills.run" or all "skills". By default they may call all. */
  methods?: string[];
  /** Sends the model's thinking and raw reply, which can repeat `notes` and `examples`. Default false. */
  sendThinking?: boolean;
  /** Receives each error whose message is withheld from the client. The default is `console.error`. */
  onError?: (error: unknown, request: Request) => void;
}

type ForRequest = (request: Request) => Querywright | Response | Promise<Querywright | Response>;
type ErrorReporter = (error: unknown) => void;

/** Proxies close an idle connection, and some servers detect a disconnect only when they write. */
const HEARTBEAT_MS = 1000;

const SETUP_MESSAGE = "The server is not set up to answer this. Its log says why.";

/** Whether `hide`, `scope` and the like are valid for the schema. Their validation errors contain hidden names. */
function isPolicyValid(qw: Querywright): boolean {
  try {
    qw.check("");
    return true;
  } catch {
    return false;
  }
}

/** `qw` is the client's instance, which has redacted the trace of its own errors. Without one, the server failed. */
function toFailure(error: unknown, reportError: ErrorReporter, qw?: Querywright): Failure {
  if (error instanceof BadRequest) return { code: error.code, message: error.message };
  const { code = "config", trace, status, retryable } = error instanceof QuerywrightError ? error : {};
  if (error instanceof QuerywrightError && qw) {
    const lastStage = trace?.stages.at(-1);
    const isPublic =
      code === "config" ? isPolicyValid(qw) : lastStage === undefined || lastStage.detail === error.message;
    if (isPublic) return { code, message: error.message, trace, status, retryable };
    reportError(error);
    return { code, message: lastStage?.detail ?? SETUP_MESSAGE, trace, retryable };
  }
  reportError(error);
  return { code, message: SETUP_MESSAGE };
}

function dispatchMethod(
  qw: Querywright,
  request: Fields,
  disconnectSignal: AbortSignal,
  reportError: ErrorReporter,
  allowedMethods: string[],
): Response {
  const method = parseString(request, "method");
  if (!allowedMethods.includes(method))
    throw createBadRequest(`A client may call ${allowedMethods.join(", ") || "no method"}.`);
  const controller = new AbortController();
  const cancel = () => controller.abort();
  if (disconnectSignal.aborted) cancel();
  disconnectSignal.addEventListener("abort", cancel);

  async function run(stream: ReadableStreamDefaultController<Uint8Array>) {
    const encoder = new TextEncoder();
    const write = (chunk: string) => isStreamOpen && stream.enqueue(encoder.encode(chunk));
    const send = (event: Event) => void write(encodeEvent(event));
    const heartbeat = setInterval(() => write(":\n\n"), HEARTBEAT_MS);
    try {
      const { signal } = controller;
      const result = await METHODS[method as Method]({
        qw,
        request,
        signal,
        // The result follows as an event of its own, and `connect` puts it back in the final stage.
        onStage: (stage) =>
          send({ stage: stage.stage === "final" ? { ...stage, data: { status: stage.data.status } } : stage }),
      });
      send({ result });
    } catch (error) {
      send({ error: toFailure(error, reportError, qw) });
    } finally {
      clearInterval(heartbeat);
      disconnectSignal.removeEventListener("abort", cancel);
      if (isStreamOpen) stream.close();
    }
  }

  let isStreamOpen = true;
  const body = new ReadableStream<Uint8Array>({
    start: (stream) => void run(stream),
    cancel() {
      isStreamOpen = false;
      cancel();
    },
  });
  // The last two keep a proxy from holding stages back to compress or buffer them.
  const headers = {
    "content-type": EVENT_STREAM,
    "cache-control": "no-store, no-transform",
    "x-accel-buffering": "no",
  };
  return new Response(body, { headers });
}

async function handleRequest(
  forRequest: ForRequest,
  request: Request,
  reportError: ErrorReporter,
  sendThinking: boolean,
  allowedMethods: string[],
): Promise<Response> {
  try {
    const qw = await forRequest(request);
    if (qw && "status" in qw) return qw;
    if (typeof qw?.ask !== "function")
      throw new TypeError("The function given to `handler` must return an instance or a Response.");
    return dispatchMethod(
      qw.forClient(sendThinking),
      await readBody(request),
      request.signal,
      reportError,
      allowedMethods,
    );
  } catch (error) {
    const isBadRequest = error instanceof BadRequest;
    const status = isBadRequest ? (error.code === "too-large" ? 413 : 400) : 500;
    return Response.json({ error: toFailure(error, reportError) }, { status });
  }
}

/**
 * A fetch handler for `connect` to call. `forRequest` returns the instance for this user, or a Response that refuses
 * them. It must leave the request's body unread.
 */
export function handler(forRequest: ForRequest, options: HandlerOptions = {}): (request: Request) => Promise<Response> {
  const {
    origins = [],
    methods,
    sendThinking,
    onError = (error: unknown) => console.error(error),
  } = parseOptions(options, ["origins", "methods", "sendThinking", "onError"]);
  if (typeof forRequest !== "function")
    throw createBadRequest("`handler` takes a function from a request to an instance, such as `() => qw`.");
  if (!Array.isArray(origins)) throw createBadRequest('`origins` must be a list, such as ["https://app.example.com"].');
  const allowedMethods = parseAllowedMethods(methods);

  return async (request) => {
    const origin = request.headers.get("origin") ?? "";
    const isAllowedOrigin = origin !== "" && origins.includes(origin);
    const isPreflight = isAllowedOrigin && request.method === "OPTIONS";
    const baseResponse = isPreflight
      ? new Response(null, { status: 204 })
      : await handleRequest(
          forRequest,
          request,
          (error) => onError(error, request),
          sendThinking === true,
          allowedMethods,
        );
    if (!isAllowedOrigin) return baseResponse;
    // A Response from `forRequest` may have headers that cannot change.
    const response = new Response(baseResponse.body, baseResponse);
    response.headers.set("access-control-allow-origin", origin);
    response.headers.append("vary", "origin");
    if (isPreflight) {
      response.headers.set("access-control-allow-headers", request.headers.get("access-control-request-headers") ?? "");
      response.headers.set("access-control-max-age", "7200");
    }
    return response;
  };
}
