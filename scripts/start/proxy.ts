// Lets the playground, and no other page, call the model with a key that it never sees.
import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { Endpoint } from "../../pkg-template/cli/endpoint.ts";

const MOUNT = "/api/model";
const BASE_URL = `${MOUNT}/v1`;
const ROUTES = { openai: ["/chat/completions", "/responses"], anthropic: ["/messages"] };
const REQUEST_HEADERS = ["content-type", "accept", "anthropic-version", "anthropic-beta"];
const RESPONSE_HEADERS = ["content-type", "retry-after", "retry-after-ms"];

/** The Host check prevents DNS rebinding, which a browser treats as same-origin. */
function isSameOriginRequest({ headers }: IncomingMessage): boolean {
  const { host = "", origin = `http://${host}`, "sec-fetch-site": site = "none" } = headers;
  const loopback = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/.test(host);
  return loopback && origin === `http://${host}` && (site === "none" || site === "same-origin");
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json", "cache-control": "no-store" });
  response.end(JSON.stringify(body));
}

const sendError = (response: ServerResponse, status: number, message: string) =>
  sendJson(response, status, { error: { message } });

function pickHeaders(names: string[], get: (name: string) => unknown): Record<string, string> {
  return Object.fromEntries(names.filter(get).map((name) => [name, String(get(name))]));
}

async function forwardRequest(request: IncomingMessage, response: ServerResponse, route: string, endpoint: Endpoint) {
  const { provider, baseUrl, apiKey } = endpoint;
  const headers = pickHeaders(REQUEST_HEADERS, (name) => request.headers[name]);
  if (apiKey && provider === "anthropic") headers["x-api-key"] = apiKey;
  else if (apiKey) headers.authorization = `Bearer ${apiKey}`;
  const disconnectController = new AbortController();
  response.on("close", () => disconnectController.abort());
  const body = new Uint8Array(await buffer(request));
  const upstream = await fetch(baseUrl + route, {
    method: "POST",
    headers,
    body,
    redirect: "manual",
    signal: disconnectController.signal,
  });
  response.writeHead(
    upstream.status,
    pickHeaders(RESPONSE_HEADERS, (name) => upstream.headers.get(name)),
  );
  if (upstream.ok && upstream.body) return pipeline(Readable.from(upstream.body), response);
  // Some services quote a key that they refuse.
  const text = await upstream.text();
  response.end(apiKey ? text.replaceAll(apiKey, "[key]") : text);
}

/** Connect middleware. The page can load while `pending` still downloads a model. */
export function createModelProxy(pending: Promise<Endpoint>) {
  return async (request: IncomingMessage, response: ServerResponse, next: () => void) => {
    const [path = ""] = (request.url ?? "").split("?");
    if (path !== MOUNT && !path.startsWith(`${MOUNT}/`)) return next();
    if (!isSameOriginRequest(request)) return sendError(response, 403, "Only the playground may use this model.");
    const endpoint = await pending.catch((error: Error) => error);
    if (endpoint instanceof Error) return sendError(response, 503, endpoint.message);

    const { provider, model, api } = endpoint;
    if (request.method === "GET" && path === MOUNT)
      return sendJson(response, 200, { provider, model, api, baseUrl: BASE_URL });
    const route = ROUTES[provider].find((candidate) => path === BASE_URL + candidate);
    if (request.method !== "POST" || !route) return sendError(response, 404, "The model proxy has no such route.");
    // A form on another site can post without a preflight, but not with this type.
    if (!request.headers["content-type"]?.startsWith("application/json")) return sendError(response, 415, "Send JSON.");
    await forwardRequest(request, response, route, endpoint).catch(() => {
      if (response.headersSent) response.destroy();
      else sendError(response, 502, `The model at ${new URL(endpoint.baseUrl).origin} could not be reached.`);
    });
  };
}
