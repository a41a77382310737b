// Finds the programs that building and testing need, and installs into the cache directory those that are missing.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { cacheDirectory, findOnPath, readProgramOutput, rootDirectory, runProgram } from "./shell.ts";

export const WASM_TARGET = "wasm32-unknown-unknown";

/** The bin directory of a conda-forge environment holding `packages`, or undefined where there is no micromamba. */
export function installCondaEnvironment(name: string, packages: string[]): string | undefined {
  const prefix = join(cacheDirectory, name);
  const markerFile = join(prefix, ".installed");
  if (!existsSync(markerFile)) {
    if (!findOnPath("micromamba")) return undefined;
    console.error(`Installing ${packages.join(", ")} from conda-forge`);
    runProgram("micromamba", [
      "create",
      "--yes",
      "--quiet",
      "--prefix",
      prefix,
      "--channel",
      "conda-forge",
      ...packages,
    ]);
    writeFileSync(markerFile, "");
  }
  return join(prefix, "bin");
}

/** Installs Debian packages where this user may, and returns whether it did. */
export function installAptPackages(packages: string[]): boolean {
  if (process.getuid?.() !== 0 || !findOnPath("apt-get")) return false;
  console.error(`Installing ${packages.join(", ")}`);
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  runProgram("apt-get", ["update", "-qq"], { env });
  runProgram("apt-get", ["install", "--yes", "-qq", ...packages], { env, stdio: ["ignore", "ignore", 2] });
  return true;
}

/** Adds Rust's WebAssembly target where it is missing. */
export function installWasmTarget(): void {
  const libraryDirectory = readProgramOutput("rustc", ["--print", "target-libdir", "--target", WASM_TARGET]);
  if (!libraryDirectory || !existsSync(libraryDirectory)) runProgram("rustup", ["target", "add", WASM_TARGET]);
}

/** Returns the version of `crate` in Cargo.lock. */
export function getLockedVersion(crate: string): string {
  const lockFile = parse(readFileSync(join(rootDirectory, "Cargo.lock"), "utf8"));
  const packages = lockFile.package as { name: string; version: string }[];
  const version = packages.find(({ name }) => name === crate)?.version;
  if (!version) throw new Error(`Cargo.lock does not list ${crate}.`);
  return version;
}

/** Returns the path of `program` from `crate` at `version`, and runs `cargo install` first if it is not in the cache. */
function installCargoProgram(crate: string, program: string, version: string, cargoFlags: string[]): string {
  const installDirectory = join(cacheDirectory, `${program}-${version}`);
  const path = join(installDirectory, "bin", program);
  if (!existsSync(path) && !existsSync(`${path}.exe`)) {
    const selection = [crate, "--version", version, "--bin", program];
    runProgram("cargo", ["install", ...selection, "--locked", "--root", installDirectory, ...cargoFlags]);
  }
  return path;
}

/** Returns the path of wasm-pack at `version`. */
export function installWasmPack(version: string): string {
  const path = installCargoProgram("wasm-pack", "wasm-pack", version, ["--debug"]);
  // wasm-pack queries the registry for a newer release unless this file is less than a day old.
  writeFileSync(`${path}.stamp`, `created ${new Date().toISOString()}\nversion ${version}`);
  return path;
}

/** Returns the path of wasm-bindgen, whose version must equal the library's in Cargo.lock. */
export function installWasmBindgen(): string {
  // Optimising only the crates that process the wasm keeps the installation short.
  const optimizedCrates = ["walrus", "wasmparser", "wasm-encoder", "wasm-bindgen-cli-support"];
  const settings = ["opt-level=0", ...optimizedCrates.map((crate) => `package.${crate}.opt-level=1`)];
  const cargoFlags = settings.map((setting) => `--config=profile.release.${setting}`);
  return installCargoProgram("wasm-bindgen-cli", "wasm-bindgen", getLockedVersion("wasm-bindgen"), cargoFlags);
}

/** The path of a Chromium to test in. */
export function installChromium(): string {
  const findExecutable = () => process.env.CHROMIUM ?? findOnPath("chromium") ?? findOnPath("chromium-browser");
  const executable = findExecutable() ?? (installAptPackages(["chromium"]) ? findExecutable() : undefined);
  if (executable) return executable;
  const options = {
    cwd: join(rootDirectory, "tests"),
    env: { ...process.env, PLAYWRIGHT_BROWSERS_PATH: join(cacheDirectory, "browsers") },
  };
  runProgram("npx", ["playwright-core", "install", "chromium"], options);
  const path = readProgramOutput("node", ["-p", "require('playwright-core').chromium.executablePath()"], options);
  if (!path) throw new Error("No Chromium was found. Install one, or set CHROMIUM to its path.");
  return path;
}
