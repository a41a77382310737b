// Builds pkg/. With --dev the wasm is unoptimised and quick to rebuild; --only names one of the wasm builds.
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { bundleCommand, bundleLibrary, bundlePanel, bundleReact } from "./build/bundle.ts";
import { BUILDS, buildWasm } from "./build/wasm.ts";
import { rootDirectory, runProgram } from "./shell.ts";

export async function buildPackage({ dev = false, only }: { dev?: boolean; only?: string } = {}): Promise<void> {
  const selected = BUILDS.filter(({ name }) => !only || name === only);
  if (selected.length === 0) throw new Error(`--only takes one of: ${BUILDS.map(({ name }) => name).join(", ")}`);
  const cores = [];
  for (const wasmBuild of selected) cores.push({ ...wasmBuild, directory: await buildWasm(wasmBuild, dev) });

  const generated = join(rootDirectory, "pkg-template/generated");
  const [first] = cores;
  if (first?.name === "index") {
    mkdirSync(generated, { recursive: true });
    // `Symbol.dispose` would make every user's tsconfig need the newest lib.
    const types = readFileSync(join(first.directory, "core.d.ts"), "utf8").replace(/^.*Symbol\.dispose.*\n/gm, "");
    writeFileSync(join(generated, "core.d.ts"), types);
  }

  for (const stale of only ? ["panel", "cli", "types"] : [""])
    rmSync(join(rootDirectory, "pkg", stale), { recursive: true, force: true });
  mkdirSync(join(rootDirectory, "pkg"), { recursive: true });
  await Promise.all([
    ...cores.map((core) => bundleLibrary(core, core.directory)),
    bundlePanel(),
    bundleReact(),
    bundleCommand(),
  ]);
  if (first?.name === "index") {
    runProgram(process.execPath, [
      join(rootDirectory, "node_modules/typescript/bin/tsc"),
      "--project",
      "tsconfig.build.json",
    ]);
    cpSync(generated, join(rootDirectory, "pkg/types/generated"), { recursive: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  await buildPackage(parseArgs({ options: { dev: { type: "boolean" }, only: { type: "string" } } }).values);
}
