// Installs and builds the playground and the extension.
import { execFile } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { installNpmPackages, rootDirectory } from "../../scripts/shell.ts";

/** Builds the Vite project in `directory` for production, and returns the output directory. */
export async function buildViteProject(directory: string) {
  for (const project of new Set(["www", directory])) installNpmPackages(project);
  const outputDirectory = mkdtempSync(join(tmpdir(), "querywright-built-"));
  const options = { cwd: join(rootDirectory, directory), env: { ...process.env, NODE_ENV: "production" } };
  await promisify(execFile)(
    process.execPath,
    ["node_modules/vite/bin/vite.js", "build", "--outDir", outputDirectory],
    options,
  );
  return outputDirectory;
}
