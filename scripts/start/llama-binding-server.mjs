// A subset of llama-server's API, on node-llama-cpp. It runs from that package's install directory.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { getLlama, LlamaChat } from "node-llama-cpp";

const getFlag = (name) => process.argv[process.argv.indexOf(`--${name}`) + 1];
const maxThreads = Number(process.env.LLAMA_ARG_THREADS) || undefined;

const llama = await getLlama({ build: "never", skipDownload: true, maxThreads });
const model = await llama.loadModel({ modelPath: getFlag("model") });
const context = await model.createContext({ contextSize: { max: Number(getFlag("ctx-size")) } });
const grammar = process.argv.includes("--grammar")
  ? await llama.createGrammar({ grammar: getFlag("grammar") })
  : undefined;
const sequence = context.getSequence();
const chat = new LlamaChat({ contextSequence: sequence });

const toChatTurn = ({ role, content }) =>
  role === "assistant" ? { type: "model", response: [content] } : { type: role, text: content };

async function streamCompletion({ messages, tools }, response) {
  if (tools?.length) throw new Error("Tool calls need llama-server. Install llama.cpp, and start again.");
  const disconnectController = new AbortController();
  response.on("close", () => disconnectController.abort());
  const send = (fields) => response.write(`data: ${JSON.stringify({ model: getFlag("alias"), ...fields })}\n\n`);
  response.writeHead(200, { "content-type": "text/event-stream" });
  const before = sequence.tokenMeter.getState();
  const { metadata } = await chat.generateResponse([...messages.map(toChatTurn), { type: "model", response: [] }], {
    temperature: Number(getFlag("temp")),
    maxTokens: Number(getFlag("n-predict")),
    repeatPenalty: false,
    grammar,
    signal: disconnectController.signal,
    onTextChunk: (content) => send({ choices: [{ index: 0, delta: { content } }] }),
  });
  const used = sequence.tokenMeter.diff(before);
  send({
    choices: [{ index: 0, delta: {}, finish_reason: metadata.stopReason === "maxTokens" ? "length" : "stop" }],
    usage: { prompt_tokens: used.usedInputTokens, completion_tokens: used.usedOutputTokens },
  });
  response.end("data: [DONE]\n\n");
}

createServer(async (request, response) => {
  if (request.url === "/health") return response.end();
  if (request.headers.authorization !== `Bearer ${process.env.LLAMA_API_KEY}`) return response.writeHead(401).end();
  if (request.url !== "/v1/chat/completions") return response.writeHead(404).end();
  try {
    await streamCompletion(await json(request), response);
  } catch (error) {
    const body = JSON.stringify({ error: { message: error.message } });
    if (response.headersSent) response.end(`data: ${body}\n\n`);
    else response.writeHead(400, { "content-type": "application/json" }).end(body);
  }
}).listen(Number(getFlag("port")), getFlag("host"));
