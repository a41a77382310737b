// A scripted model behind OpenAI's Chat Completions API.
import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { startHttpServer } from "./http.ts";

export interface ModelRequest {
  path: string;
  headers: IncomingHttpHeaders;
  body: { model: string; messages: { role: string; content: string | null }[]; [key: string]: unknown };
  /** The text of all the messages. */
  prompt: string;
  /** The text of the last message. */
  last: string;
  /** Whether the client disconnected before the reply ended. */
  aborted: boolean;
}

export interface Reply {
  text?: string;
  thinking?: string;
  toolCalls?: { name: string; arguments: unknown }[];
  /** Delay between the thinking and the text. It ends early if the client disconnects. */
  delayMs?: number;
  /** Fails with this HTTP status, and `text` as the error's message. */
  status?: number;
  headers?: Record<string, string>;
}

export type Script = (request: ModelRequest, index: number) => string | Reply | Promise<string | Reply>;

/** A reply as a well-behaved model writes it. */
export function formatQueryReply(query: string, explanation = "Answers the question.", language = "sql"): string {
  return `\`\`\`${language}\n${query}\n\`\`\`\n${explanation}`;
}

const splitWords = (text = "") => text.match(/\s*\S+|\s+/g) ?? [];

async function streamReply(response: ServerResponse, request: ModelRequest, reply: Reply, signal: AbortSignal) {
  const send = (fields: object) => {
    const chunk = { id: "chatcmpl-1", object: "chat.completion.chunk", model: request.body.model, ...fields };
    response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  };
  const delta = (delta: object, finish_reason: string | null = null) =>
    send({ choices: [{ index: 0, delta, finish_reason }] });

  response.writeHead(200, { "content-type": "text/event-stream" });
  delta({ role: "assistant", content: "" });
  for (const word of splitWords(reply.thinking)) delta({ reasoning_content: word });
  if (reply.delayMs) await sleep(reply.delayMs, undefined, { signal });
  for (const word of splitWords(reply.text)) delta({ content: word });
  for (const [index, call] of (reply.toolCalls ?? []).entries()) {
    const called = { name: call.name, arguments: JSON.stringify(call.arguments) };
    delta({ tool_calls: [{ index, id: `call_${index}`, type: "function", function: called }] });
  }
  delta({}, reply.toolCalls?.length ? "tool_calls" : "stop");
  send({
    choices: [],
    usage: { prompt_tokens: splitWords(request.prompt).length, completion_tokens: splitWords(reply.text).length },
  });
  response.end("data: [DONE]\n\n");
}

function sendError(response: ServerResponse, status: number, message = "Scripted failure") {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ error: { message } }));
}

/** Starts the server. Pass its `baseUrl` to `openai()`; its `script` may be replaced between questions. */
export async function startModelServer(script: Script) {
  const requests: ModelRequest[] = [];
  const server = await startHttpServer(async (incoming, response) => {
    response.setHeader("access-control-allow-origin", "*");
    response.setHeader("access-control-allow-headers", incoming.headers["access-control-request-headers"] ?? "*");
    if (incoming.method === "OPTIONS") return response.writeHead(204).end();
    if (!incoming.url?.endsWith("/chat/completions")) return sendError(response, 404, "No such route");

    const disconnect = new AbortController();
    try {
      const body = (await json(incoming)) as ModelRequest["body"];
      const texts = body.messages.map((message) => message.content ?? "");
      const received = { path: incoming.url, headers: incoming.headers, body };
      const request = { ...received, prompt: texts.join("\n"), last: texts.at(-1) ?? "", aborted: false };
      response.on("close", () => {
        request.aborted = !response.writableEnded;
        disconnect.abort();
      });
      const scripted = await model.script(request, requests.push(request) - 1);
      const reply = typeof scripted === "string" ? { text: scripted } : scripted;
      response.setHeaders(new Headers(reply.headers));
      if (reply.status) sendError(response, reply.status, reply.text);
      else await streamReply(response, request, reply, disconnect.signal);
    } catch (error) {
      // Status 400 is not retried, so an error in the script fails the test immediately.
      if (!disconnect.signal.aborted) sendError(response, 400, `The script failed: ${error}`);
    }
  });
  const model = { baseUrl: `${server.url}/v1`, requests, script, close: server.close };
  return model;
}
