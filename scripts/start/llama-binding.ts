// llama.cpp from npm, for a machine that has neither llama-server nor micromamba.
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cacheDirectory, runProgram } from "../shell.ts";

const VERSION = "3.21.1";
const SYSTEMS: Record<string, string> = { "darwin-arm64": "mac-arm64-metal", "darwin-x64": "mac-x64" };

/** A command that takes llama-server's flags. */
export function installBindingServer(): [string, string] {
  const installDirectory = join(cacheDirectory, `node-llama-cpp-${VERSION}`);
  const markerFile = join(installDirectory, ".installed");
  if (!existsSync(markerFile)) {
    console.error("Installing node-llama-cpp");
    const system = `${process.platform}-${process.arch}`;
    // Naming this machine's build leaves out the CUDA builds, which are hundreds of megabytes.
    const build = `@node-llama-cpp/${SYSTEMS[system] ?? system.replace("win32", "win")}`;
    mkdirSync(installDirectory, { recursive: true });
    const dependencies = { "node-llama-cpp": VERSION, [build]: VERSION };
    writeFileSync(join(installDirectory, "package.json"), JSON.stringify({ private: true, dependencies }));
    runProgram("npm", ["install", "--silent", "--ignore-scripts", "--omit=optional"], { cwd: installDirectory });
    writeFileSync(markerFile, "");
  }
  const server = join(installDirectory, "server.mjs");
  copyFileSync(new URL("llama-binding-server.mjs", import.meta.url), server);
  return [process.execPath, server];
}
