// The protocol between `connect` and `handler`: one POST of JSON, answered by server-sent events.
import type { ErrorCode, Trace, TraceStage } from "../generated/core.js";

export interface Failure {
  code: ErrorCode;
  message: string;
  trace?: Trace;
  status?: number;
  retryable?: boolean;
}

/** Any number of stages, and then the outcome. */
export type Event = { stage: TraceStage } | { result: unknown } | { error: Failure };

export const EVENT_STREAM = "text/event-stream";

export const encodeEvent = (event: Event) => `data: ${JSON.stringify(event)}\n\n`;

export async function* decodeEvents(body: ReadableStream<BufferSource>): AsyncGenerator<Event> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let partialLine = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    // Only the new text is searched, so parsing takes linear time.
    const [first, ...others] = chunk.value.split("\n");
    const lines = [partialLine + first, ...others];
    partialLine = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
  }
}
