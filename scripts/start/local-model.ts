// An open model, served on this machine by llama.cpp.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Endpoint } from "../../pkg-template/cli/endpoint.ts";
import { findOnPath } from "../shell.ts";
import { installCondaEnvironment } from "../tools.ts";
import { downloadFile, HubUnavailableError } from "./hub.ts";
import { installBindingServer } from "./llama-binding.ts";
import { findFreePort } from "./port.ts";
import { prepareSmolLm, SMOLLM } from "./smollm.ts";

/**
 * Good at SQL for its 2.5 GB, which suits a laptop with 8 GB of memory. It answers without thinking first, can call
 * tools, and is under the Apache licence.
 */
const DEFAULT_MODEL = ["unsloth/Qwen3-4B-Instruct-2507-GGUF", "Qwen3-4B-Instruct-2507-Q4_K_M.gguf"] as const;

const GENERATION = { "ctx-size": 8192, "n-predict": 768, temp: 0 };

/** SmolLM2 is too small to follow the prompt's reply format, so a grammar constrains its sampling. */
const SMOLLM_GENERATION = {
  "n-predict": 160,
  grammar: 'root ::= "```" ("sql" | "cypher") "\\n" [^`]+ "```" | "DECLINE " [^\\n]+',
};

async function resolveWeightsPath(): Promise<string> {
  const configuredPath = process.env.QUERYWRIGHT_GGUF;
  if (configuredPath) {
    const path = resolve(process.env.INIT_CWD ?? ".", configuredPath);
    if (!existsSync(path)) throw new Error(`QUERYWRIGHT_GGUF names ${path}, and there is no such file.`);
    return path;
  }
  try {
    return await downloadFile(...DEFAULT_MODEL);
  } catch (error) {
    if (!(error instanceof HubUnavailableError)) throw error;
    console.error(`${error.message} Using SmolLM2-135M, which is tiny and gets only the simplest questions right.`);
    return prepareSmolLm();
  }
}

function resolveServerCommand(): [string, ...string[]] {
  const installed = findOnPath("llama-server");
  if (installed) return [installed];
  const bin = installCondaEnvironment("llama.cpp", [process.platform === "darwin" ? "llama.cpp" : "llama.cpp=*=cpu*"]);
  return bin ? [join(bin, "llama-server")] : installBindingServer();
}

/** Serves the model until this process ends. */
export async function startLocalModel(): Promise<Endpoint> {
  const path = await resolveWeightsPath();
  const model = basename(path, ".gguf");
  const [program, ...prefix] = resolveServerCommand();
  const port = await findFreePort();
  // llama.cpp lets any web page call it, unless it has a key.
  const apiKey = randomUUID();
  const settings = {
    model: path,
    alias: model,
    host: "127.0.0.1",
    port,
    ...GENERATION,
    ...(model === SMOLLM && SMOLLM_GENERATION),
  };
  const flags = Object.entries(settings).flatMap(([name, setting]) => [`--${name}`, String(setting)]);
  console.error(`Starting ${model} with llama.cpp`);
  const server = spawn(program, [...prefix, ...flags, "--jinja"], {
    env: { ...process.env, LLAMA_API_KEY: apiKey },
    stdio: ["ignore", "ignore", "pipe"],
  });
  process.on("exit", () => server.kill());

  let log = "";
  let hasExited = false;
  const appendLog = (text: unknown) => {
    log = (log + text).slice(-2000);
  };
  server.stderr.on("data", appendLog);
  server.on("error", appendLog).on("close", () => {
    hasExited = true;
  });
  const origin = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${origin}/health`).catch(() => undefined))?.ok) {
    if (hasExited) throw new Error(`llama.cpp stopped before it could serve ${model}:\n${log}`);
    await sleep(150);
  }
  return { provider: "openai", api: "chat", baseUrl: `${origin}/v1`, model, apiKey };
}
