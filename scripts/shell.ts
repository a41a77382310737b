// Running programs, and the directories that the scripts share.
import { type SpawnSyncOptions, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const rootDirectory = fileURLToPath(new URL("..", import.meta.url));

/** Where installed tools and downloaded models are kept, outside the checkout. */
export const cacheDirectory =
  process.env.QUERYWRIGHT_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "querywright");

/** Runs a program to its end, and throws if it fails. Its output goes to stderr, so that stdout stays the caller's. */
export function runProgram(program: string, args: string[], options: SpawnSyncOptions = {}): void {
  const { status, error } = spawnSync(program, args, { cwd: rootDirectory, stdio: ["ignore", 2, 2], ...options });
  if (status !== 0) throw new Error(`\`${program} ${args.join(" ")}\` failed${error ? `: ${error.message}` : ""}`);
}

/** Returns the stdout of `program`, or `undefined` if it is missing or fails. */
export function readProgramOutput(program: string, args: string[], options: SpawnSyncOptions = {}): string | undefined {
  const { status, stdout } = spawnSync(program, args, { cwd: rootDirectory, ...options, encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}

export function findOnPath(program: string): string | undefined {
  const directories = (process.env.PATH ?? "").split(delimiter);
  return directories.map((directory) => join(directory, program)).find((path) => existsSync(path));
}

/** Installs the npm packages of a directory that has its own package.json. */
export function installNpmPackages(directory: string): void {
  runProgram("npm", ["install", "--silent", "--ignore-scripts"], { cwd: join(rootDirectory, directory) });
}
