// Reads what the core needs for a retry from the error of a model function.
import type { Failure } from "../generated/core.js";

const MAX_DELAY_MS = 2 ** 31;

/** The fields of the AI SDK's errors, of OpenAI's and Anthropic's SDKs, and of `QuerywrightError`. */
interface ProviderError {
  status?: unknown;
  statusCode?: unknown;
  retryable?: unknown;
  isRetryable?: unknown;
  headers?: Headers | Record<string, string>;
  responseHeaders?: Record<string, string>;
  code?: unknown;
  type?: unknown;
  responseBody?: unknown;
}

export function getRetryDetails(error: unknown): Pick<Failure, "status" | "retryable" | "retryAfterMs" | "origin"> {
  const fields: ProviderError = Object(error);
  const headers = Object(fields.responseHeaders ?? fields.headers);
  const getHeader = (name: string) => String(typeof headers.get === "function" ? headers.get(name) : headers[name]);
  const status = Number(fields.statusCode ?? fields.status);
  const shouldRetry = getHeader("x-should-retry");
  const retryable = /^(true|false)$/.test(shouldRetry)
    ? shouldRetry === "true"
    : (fields.retryable ?? fields.isRetryable);
  const retryAfter = getHeader("retry-after");
  const delaysMs = [
    Number(getHeader("retry-after-ms")),
    Number(retryAfter) * 1000,
    Date.parse(retryAfter) - Date.now(),
  ];
  const delayMs = delaysMs.find(Number.isFinite);
  return {
    status: Number.isInteger(status) && status >= 400 && status < 600 ? status : undefined,
    retryable: typeof retryable === "boolean" ? retryable : undefined,
    retryAfterMs: delayMs === undefined ? undefined : Math.round(Math.min(Math.max(delayMs, 0), MAX_DELAY_MS)),
    origin: [fields.type, fields.code, fields.responseBody].filter((part) => typeof part === "string").join(" "),
  };
}
