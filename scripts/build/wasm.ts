// Compiles the crate to WebAssembly with wasm-pack, for each build in wasm-pack.toml.
import { createHash } from "node:crypto";
import { existsSync, globSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { XzCompressor } from "@napi-rs/lzma";
import { parse } from "smol-toml";
import { splitOperands } from "../../pkg-template/loaders/operand-streams.ts";
import { rootDirectory, runProgram } from "../shell.ts";
import { installWasmBindgen, installWasmPack, installWasmTarget } from "../tools.ts";

type Compression = "gzip" | "xz";

export interface WasmBuild {
  name: string;
  /** The cargo features to enable. Default features are disabled. */
  features: string[];
  browserCompression: Compression;
}

type Profile = "dev" | "release";

const config = parse(readFileSync(join(rootDirectory, "wasm-pack.toml"), "utf8")) as {
  version: string;
  target: string;
  builds: Record<string, { features: string[]; "browser-compression": Compression }>;
};

export const BUILDS: WasmBuild[] = Object.entries(config.builds).map(([name, build]) => ({
  name,
  features: build.features,
  browserCompression: build["browser-compression"],
}));

/** The files that determine a build's output. */
const INPUT_PATTERNS = [
  "src/**",
  "Cargo.{toml,lock}",
  "build.rs",
  "wasm-pack.toml",
  "package-lock.json",
  "pkg-template/loaders/operand-streams.ts",
  "scripts/build/{wasm,optimize,static-data}.ts",
];

function hashInputs(): string {
  const hash = createHash("sha256");
  for (const file of globSync(INPUT_PATTERNS, { cwd: rootDirectory }).sort()) {
    if (statSync(join(rootDirectory, file)).isFile()) hash.update(file).update(readFileSync(join(rootDirectory, file)));
  }
  return hash.digest("hex");
}

/** The directory that has one subdirectory for each build of `profile`. */
export function getOutputDirectory(profile: Profile): string {
  return resolve(rootDirectory, process.env.CARGO_TARGET_DIR ?? "target", "wasm", profile);
}

function runWasmPack({ features }: WasmBuild, profile: Profile, outputDirectory: string): void {
  installWasmTarget();
  // The remapping keeps the builder's home directory out of panic locations.
  const registry = join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "registry", "src");
  const releaseFlags = [
    `--remap-path-prefix=${registry}=`,
    '--cfg=sha2_backend_soft="compact"',
    "-Clink-arg=--no-merge-data-segments",
    // Copies 16 bytes with one instruction, which shortens the code.
    "-Ctarget-feature=+simd128",
  ];
  const env = {
    ...process.env,
    PATH: [dirname(installWasmBindgen()), process.env.PATH].join(delimiter),
    ...(profile === "release" && { CARGO_ENCODED_RUSTFLAGS: releaseFlags.join("\x1f") }),
  };
  const modeFlags = [`--${profile}`, "--mode", "no-install", "--no-opt", "--no-pack", "--no-gitignore"];
  const outputFlags = ["--target", config.target, "--out-name", "core", "--out-dir", outputDirectory];
  const cargoFlags = ["--locked", "--no-default-features", "--features", features.join(",")];
  const args = ["--quiet", "build", ...modeFlags, ...outputFlags, rootDirectory, "--", ...cargoFlags];
  runProgram(installWasmPack(config.version), args, { env });
}

async function compress(wasm: Uint8Array, compression: Compression, dev: boolean): Promise<Buffer> {
  if (compression === "gzip") return gzipSync(wasm, { level: dev ? 1 : 9 });
  const xz = new XzCompressor({ preset: dev ? 0 : 7 });
  return Buffer.concat([xz.update(wasm), await xz.finish()]);
}

/** Replaces the hash in each import's name with a counter of the same length, since hashes do not compress. */
function renumberImports(outputDirectory: string): void {
  const numbers = new Map<string, number>();
  for (const name of ["core.js", "core_bg.wasm"]) {
    const file = join(outputDirectory, name);
    const text = readFileSync(file, "latin1").replace(/(__wbg_\w+?_)([0-9a-f]{16})/g, (_, prefix, hash) => {
      if (!numbers.has(hash)) numbers.set(hash, numbers.size);
      return prefix + String(numbers.get(hash)).padStart(hash.length, "0");
    });
    writeFileSync(file, text, "latin1");
  }
}

/** Returns the directory of core.js, core.d.ts, core_bg.wasm and packed-*.js, which are rebuilt if an input changed. */
export async function buildWasm(build: WasmBuild, dev: boolean): Promise<string> {
  const profile = dev ? "dev" : "release";
  const outputDirectory = join(getOutputDirectory(profile), build.name);
  const [hashFile, hash] = [join(outputDirectory, "input-hash"), hashInputs()];
  if (existsSync(hashFile) && readFileSync(hashFile, "utf8") === hash) return outputDirectory;

  console.error(`Compiling the ${build.name} core`);
  rmSync(hashFile, { force: true });
  runWasmPack(build, profile, outputDirectory);

  const wasmFile = join(outputDirectory, "core_bg.wasm");
  if (!dev) {
    // Imported here because binaryen is slow to load.
    const { optimizeWasm } = await import("./optimize.ts");
    writeFileSync(wasmFile, optimizeWasm(readFileSync(wasmFile), build.features));
    renumberImports(outputDirectory);
  }
  const wasm = readFileSync(wasmFile);
  // Node reads from disk, so only the time to decode matters there.
  const packed = {
    node: await compress(wasm, "gzip", dev),
    browser: await compress(splitOperands(wasm), build.browserCompression, dev),
  };
  for (const [runtime, bytes] of Object.entries(packed)) {
    writeFileSync(join(outputDirectory, `packed-${runtime}.js`), `export default "${bytes.toString("base64")}";\n`);
  }
  writeFileSync(hashFile, hash);
  return outputDirectory;
}
