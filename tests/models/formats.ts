// Replies in each provider's wire format, written from its documentation.
const encodeSse = (events) =>
  events
    .map((event) => `${event.type ? `event: ${event.type}\r\n` : ""}data: ${JSON.stringify(event)}\r\n\r\n`)
    .join("");
const splitInTwo = (text) => [text.slice(0, 3), text.slice(3)];

/** `reply` is `{ text, call?, cutOff? }`. Every one thinks "Hm, é." and uses 100 input tokens, 60 of them cached, and 9 output. */
export const formats = {
  chat: {
    stream({ text = "", call, cutOff }) {
      const chunk = (delta, finish_reason = null) => ({
        model: "real-1",
        choices: [{ index: 0, delta, finish_reason }],
        usage: null,
      });
      const extra_content = { google: { thought_signature: "sig" } };
      const calls = call
        ? [
            chunk({
              tool_calls: [
                { index: 0, id: "id-1", type: "function", function: { name: call.name, arguments: "" }, extra_content },
              ],
            }),
            ...splitInTwo(JSON.stringify(call.input)).map((fragment) =>
              chunk({ tool_calls: [{ index: 0, function: { arguments: fragment } }] }),
            ),
          ]
        : [];
      const events = [
        { choices: [] },
        chunk({ role: "assistant", content: null, reasoning_content: "Hm, é." }),
        ...splitInTwo(text).map((content) => chunk({ content })),
        ...calls,
        { choices: [{ index: 0, finish_reason: cutOff ? "length" : call ? "tool_calls" : "stop" }] },
        {
          choices: [],
          usage: { prompt_tokens: 100, completion_tokens: 9, prompt_tokens_details: { cached_tokens: 60 } },
        },
      ];
      return `: keep-alive\n\n${encodeSse(events)}data: [DONE]\n\n`;
    },
    createResponse: (content) => ({
      object: "chat.completion",
      model: "real-1",
      choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }],
    }),
    refusal: () => encodeSse([{ choices: [{ delta: { refusal: "I will not." }, finish_reason: "stop" }] }]),
    overloaded: () => encodeSse([{ error: { message: "Overloaded", type: "server_error" } }]),
  },

  responses: {
    stream({ text = "", call, cutOff }) {
      const reasoning = {
        type: "reasoning",
        id: "rs_1",
        summary: [{ type: "summary_text", text: "Hm, é." }],
        encrypted_content: "sig",
      };
      const item = call
        ? { type: "function_call", id: "fc_1", call_id: "id-1", name: call.name, arguments: JSON.stringify(call.input) }
        : {
            type: "message",
            id: "msg_1",
            role: "assistant",
            content: [{ type: "output_text", text, annotations: [] }],
          };
      const usage = { input_tokens: 100, output_tokens: 9, input_tokens_details: { cached_tokens: 60 } };
      const status = cutOff ? "incomplete" : "completed";
      const incomplete_details = cutOff ? { reason: "max_output_tokens" } : null;
      return encodeSse([
        { type: "response.created", response: { model: "real-1", status: "in_progress", output: [], error: null } },
        { type: "response.reasoning_summary_text.delta", delta: "Hm, é." },
        { type: "response.output_item.done", output_index: 0, item: reasoning },
        ...splitInTwo(text).map((delta) => ({ type: "response.output_text.delta", delta })),
        { type: "response.output_item.done", output_index: 1, item },
        {
          type: `response.${status}`,
          response: { model: "real-1", status, incomplete_details, error: null, output: [reasoning, item], usage },
        },
      ]);
    },
    createResponse: (text) => ({
      object: "response",
      model: "real-1",
      status: "completed",
      error: null,
      output: [{ type: "message", content: [{ type: "output_text", text }] }],
    }),
    refusal: () =>
      encodeSse([
        {
          type: "response.completed",
          response: { output: [{ type: "message", content: [{ type: "refusal", refusal: "I will not." }] }] },
        },
      ]),
    overloaded: () =>
      encodeSse([
        {
          type: "response.failed",
          response: { status: "failed", error: { code: "server_error", message: "Overloaded" } },
        },
      ]),
  },

  anthropic: {
    stream({ text = "", call, cutOff }) {
      const block = (index, content_block, deltas) => [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ];
      const usage = {
        input_tokens: 10,
        cache_creation_input_tokens: 30,
        cache_read_input_tokens: 60,
        output_tokens: 1,
      };
      const input = splitInTwo(JSON.stringify(call?.input) ?? "").map((partial_json) => ({
        type: "input_json_delta",
        partial_json,
      }));
      return encodeSse([
        {
          type: "message_start",
          message: { type: "message", role: "assistant", model: "real-1", content: [], stop_reason: null, usage },
        },
        { type: "ping" },
        ...block(0, { type: "thinking", thinking: "", signature: "" }, [
          { type: "thinking_delta", thinking: "Hm, é." },
          { type: "signature_delta", signature: "sig" },
        ]),
        ...block(
          1,
          { type: "text", text: "" },
          splitInTwo(text).map((fragment) => ({ type: "text_delta", text: fragment })),
        ),
        ...(call ? block(2, { type: "tool_use", id: "id-1", name: call.name, input: {} }, input) : []),
        {
          type: "message_delta",
          delta: { stop_reason: cutOff ? "max_tokens" : call ? "tool_use" : "end_turn" },
          usage: { output_tokens: 9 },
        },
        { type: "message_stop" },
      ]);
    },
    createResponse: (text) => ({
      type: "message",
      model: "real-1",
      content: [{ type: "text", text }],
      stop_reason: "end_turn",
    }),
    refusal: () => encodeSse([{ type: "message_delta", delta: { stop_reason: "refusal" } }, { type: "message_stop" }]),
    overloaded: () => encodeSse([{ type: "error", error: { type: "overloaded_error", message: "Overloaded" } }]),
  },
};
