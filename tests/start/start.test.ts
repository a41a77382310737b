// The start script's two forms, on the package as it was last built.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { rootDirectory } from "../../scripts/shell.ts";
import { findFreePort } from "../../scripts/start/port.ts";
import { prepareSmolLm } from "../../scripts/start/smollm.ts";
import { formatQueryReply, startModelServer } from "../support/model.ts";

const LONG_TIMEOUT = { timeout: 900_000 };
const START = [join(rootDirectory, "scripts", "start.ts"), "--no-build"];
const withoutModel = Object.entries(process.env).filter(
  ([name]) => !/^(OPENAI_|ANTHROPIC_|QUERYWRIGHT_MODEL|VITEST|NODE_ENV)/.test(name),
);
const createSpawnOptions = (env: object) => ({
  cwd: rootDirectory,
  env: { ...Object.fromEntries(withoutModel), ...env },
});

test("a real model, served by llama.cpp, counts the customers", LONG_TIMEOUT, async () => {
  const env = { QUERYWRIGHT_GGUF: await prepareSmolLm(), LLAMA_ARG_THREADS: "1" };
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [...START, "How many customers are there?"],
    createSpawnOptions(env),
  );
  expect(stdout).toMatch(/generation +SmolLM2-135M-Instruct.*\d+ tokens in/);
  expect(stdout).toMatch(/\nSELECT count\(.*\).* FROM customers/i);
  expect(stdout).toMatch(/│ 120 +│/);
});

test(
  "with no question it serves the playground, and the environment's model without its key",
  LONG_TIMEOUT,
  async () => {
    const model = await startModelServer(() => formatQueryReply("SELECT 1"));
    const env = {
      OPENAI_BASE_URL: model.baseUrl,
      OPENAI_API_KEY: "sk-start",
      QUERYWRIGHT_MODEL: "m",
      PORT: await findFreePort(),
    };
    const server = spawn(process.execPath, START, { ...createSpawnOptions(env), stdio: ["ignore", "pipe", "inherit"] });
    onTestFinished(async () => {
      if (server.kill()) await once(server, "exit");
      await model.close();
    });
    let url: string | undefined;
    for await (const line of createInterface(server.stdout)) {
      url = /playground is at (\S+)/.exec(line)?.[1];
      if (url) break;
    }
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
    expect(await (await fetch(url)).text()).toContain("Querywright");

    const described = await (await fetch(`${url}api/model`)).json();
    expect(described).toEqual({ provider: "openai", api: "chat", model: "m", baseUrl: "/api/model/v1" });
    const init = { method: "POST", headers: { "content-type": "application/json" }, body: '{"messages":[]}' };
    await (await fetch(`${url}api/model/v1/chat/completions`, init)).text();
    expect(model.requests[0].headers.authorization).toBe("Bearer sk-start");
  },
);
