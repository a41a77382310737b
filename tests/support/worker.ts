// Runs a Worker in workerd, on the built package.
import { readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { build, type Plugin } from "esbuild";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { rootDirectory } from "../../scripts/shell.ts";

/** A Worker's entry file, or its TypeScript text. */
export type WorkerSource = { file: string } | { source: string };

/** The Worker as one script, followed by the wasm files that it imports, which workerd takes as modules of their own. */
export async function bundleWorker(worker: WorkerSource) {
  const wasmFiles = new Set<string>();
  const plugin: Plugin = {
    name: "worker",
    setup(bundler) {
      bundler.onResolve({ filter: /\.wasm$/ }, ({ path, resolveDir }) => {
        wasmFiles.add(resolve(resolveDir, path));
        return { path: `./${basename(path)}`, external: true };
      });
      // Only from the root does the package's own name resolve through its `exports`.
      bundler.onResolve({ filter: /^querywright(\/|$)/ }, ({ path, kind, resolveDir }) =>
        resolveDir === resolve(rootDirectory)
          ? undefined
          : bundler.resolve(path, { kind, resolveDir: resolve(rootDirectory) }),
      );
    },
  };
  const { outputFiles } = await build({
    ...("file" in worker
      ? { entryPoints: [worker.file] }
      : { stdin: { contents: worker.source, loader: "ts", resolveDir: join(rootDirectory, "tests") } }),
    bundle: true,
    write: false,
    format: "esm",
    conditions: ["workerd", "worker"],
    external: ["cloudflare:*"],
    tsconfigRaw: {},
    loader: { ".sql": "text" },
    nodePaths: [join(rootDirectory, "tests", "node_modules")],
    plugins: [plugin],
  });
  return [
    { type: "ESModule" as const, path: "/worker.js", contents: outputFiles[0]?.text ?? "" },
    ...[...wasmFiles].map((file) => ({
      type: "CompiledWasm" as const,
      path: `/${basename(file)}`,
      contents: readFileSync(file),
    })),
  ];
}

/** Starts the Worker. `options` are Miniflare's, such as `d1Databases`, `kvNamespaces` and `bindings`. Call `dispose` after. */
export async function startWorker(worker: WorkerSource, options = {}) {
  const modules = await bundleWorker(worker);
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      cf: false,
      compatibilityDate: "2026-04-01",
      ...options,
      modules,
      modulesRoot: "/",
    }),
  );
  await miniflare.ready;
  return miniflare;
}
