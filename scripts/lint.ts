// Runs the formatters and linters on all code, and the type checker on the source.
import { join } from "node:path";
import { buildPackage } from "./build.ts";
import { installNpmPackages, rootDirectory, runProgram } from "./shell.ts";
import { installWasmTarget, WASM_TARGET } from "./tools.ts";

installWasmTarget();
runProgram("cargo", ["fmt", "--check"]);
for (const variant of [
  ["--all-targets"],
  ["--target", WASM_TARGET],
  ["--target", WASM_TARGET, "--no-default-features"],
]) {
  runProgram("cargo", ["clippy", "--locked", "--quiet", ...variant, "--", "--deny", "warnings"]);
}

const runNodeTool = (tool: string, args: string[]) =>
  runProgram(process.execPath, [join(rootDirectory, "node_modules", tool), ...args]);
runNodeTool("@biomejs/biome/bin/biome", ["ci", "--error-on-warnings"]);

// The types of the core's data come from its build.
await buildPackage();
runNodeTool("typescript/bin/tsc", []);
for (const directory of ["www", "examples/extension", "examples/worker"]) {
  installNpmPackages(directory);
  runNodeTool("typescript/bin/tsc", ["--project", directory]);
}
