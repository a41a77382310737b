// Runs every test: the crate's natively, then the built package's on real engines, browsers and workerd.
// Arguments narrow the second part, as in `npm test -- engines/`.
import { join } from "node:path";
import { buildPackage } from "./build.ts";
import { installNpmPackages, rootDirectory, runProgram } from "./shell.ts";

const filters = process.argv.slice(2);
const stdio = ["ignore", "inherit", "inherit"] as ["ignore", "inherit", "inherit"];

if (filters.length === 0) runProgram("cargo", ["test", "--locked", "--quiet"], { stdio });
await buildPackage();
for (const directory of ["tests", "www", "examples/extension"]) installNpmPackages(directory);
runProgram(process.execPath, ["tests/install.ts"]);
runProgram(process.execPath, ["node_modules/vitest/vitest.mjs", "run", ...filters], {
  cwd: join(rootDirectory, "tests"),
  stdio,
});
