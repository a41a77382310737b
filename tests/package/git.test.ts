// npm builds a package that it takes from git, so this test runs the build script on the last commit.
import { cpSync, existsSync, mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { getOutputDirectory } from "../../scripts/build/wasm.ts";
import { rootDirectory } from "../../scripts/shell.ts";
import { createTemporaryProject } from "../support/installed.ts";

test("installs from a git URL", { timeout: 1_800_000 }, async () => {
  // The build reuses this copy of the release wasm if the commit's source hash matches, and compiles otherwise.
  const targetDirectory = mkdtempDisposableSync(join(tmpdir(), "querywright-target-"));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    targetDirectory.remove();
  });
  const releaseDirectory = getOutputDirectory("release");
  vi.stubEnv("CARGO_TARGET_DIR", targetDirectory.path);
  if (existsSync(releaseDirectory)) cpSync(releaseDirectory, getOutputDirectory("release"), { recursive: true });

  const project = createTemporaryProject();
  onTestFinished(project.remove);
  project.write("package.json", JSON.stringify({ private: true, type: "module" }));
  await project.run(
    "npm",
    "install",
    "--no-audit",
    "--no-fund",
    `git+${pathToFileURL(rootDirectory).href.replace(/\/$/, "")}`,
  );

  const script = `
    import { open } from "querywright";
    const model = async () => "SELECT count(*) FROM customers";
    const qw = await open({ dialect: "sqlite", schema: "CREATE TABLE customers (id INTEGER)", model });
    console.log((await qw.translate("How many customers are there?")).query);`;
  expect(await project.run("node", "--input-type=module", "--eval", script)).toBe("SELECT count(*) FROM customers\n");
  expect(await project.run("querywright", "check", "--dialect", "sqlite", "SELECT 1")).toBe("ok\n");
});
