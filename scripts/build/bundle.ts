// Bundles the TypeScript into pkg/.
import { chmodSync, copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { rootDirectory } from "../shell.ts";
import type { WasmBuild } from "./wasm.ts";

const getSourcePath = (path: string) => join(rootDirectory, "pkg-template", path);
const getOutputPath = (path: string) => join(rootDirectory, "pkg", path);

const COMMON_OPTIONS: BuildOptions = {
  absWorkingDir: rootDirectory,
  bundle: true,
  format: "esm",
  target: "es2023",
  logLevel: "warning",
  legalComments: "eof",
  // As a literal, string-width's emoji pattern is compiled at import, which takes 16 ms.
  supported: { "regexp-set-notation": false },
};

/** Leaves imports of these names to the runtime, under other paths. */
function createExternalPlugin(paths: Record<string, string>): Plugin {
  return {
    name: "external",
    setup: (bundler) =>
      bundler.onResolve({ filter: /^(#|querywright$|\.\/display-width\.ts$)/ }, ({ path }) =>
        paths[path] ? { path: paths[path], external: true } : undefined,
      ),
  };
}

/** Wraps wasm-bindgen's glue, which holds its instance in a module variable, so that each call makes a new instance. */
function writeGlueFactory(directory: string): string {
  const glue = readFileSync(join(directory, "core.js"), "utf8");
  const names = Array.from(glue.matchAll(/^export (?:class|function) (\w+)/gm), ([, name]) => name);
  const body = glue.replace(/^export \{.*$/gm, "").replace(/^export /gm, "");
  const detach = "detach() { wasm = new Proxy({}, { get: () => () => [] }); }";
  const path = join(directory, "glue-factory.js");
  writeFileSync(
    path,
    `export function createGlue() {\n${body}\nreturn { ${names.join(", ")}, initSync, ${detach} };\n}\n`,
  );
  return path;
}

/** One entry for each `exports` condition, from the wasm build in `directory`. */
export async function bundleLibrary(wasmBuild: WasmBuild, directory: string): Promise<void> {
  const { name, features, browserCompression } = wasmBuild;
  copyFileSync(join(directory, "core_bg.wasm"), getOutputPath(`${name}.wasm`));
  const externalPaths: Record<string, string> = {
    "#module": `./${name}.wasm`,
    "./display-width.ts": "./display-width.js",
  };
  for (const runtime of ["node", "browser"]) {
    externalPaths[`#packed-${runtime}`] = `./${name}.packed-${runtime}.js`;
    copyFileSync(join(directory, `packed-${runtime}.js`), getOutputPath(`${name}.packed-${runtime}.js`));
  }
  const entries = Object.entries({ default: "", node: ".node", workerd: ".workerd" }).map(([loader, suffix]) =>
    build({
      ...COMMON_OPTIONS,
      entryPoints: [getSourcePath("index.ts")],
      outfile: getOutputPath(`${name}${suffix}.js`),
      external: ["node:*"],
      alias: {
        "#glue": writeGlueFactory(directory),
        "#loader": getSourcePath(`loaders/${loader}.ts`),
        "#decompress": getSourcePath(`loaders/${browserCompression}.ts`),
      },
      // Turbopack would follow the AMD branch of xz-decompress's wrapper, and fail to resolve "stream/web".
      define: { HAS_SQL: String(features.includes("sql")), define: "undefined" },
      plugins: [createExternalPlugin(externalPaths)],
    }),
  );
  const displayWidth = build({
    ...COMMON_OPTIONS,
    entryPoints: [getSourcePath("format/display-width.ts")],
    outfile: getOutputPath("display-width.js"),
  });
  await Promise.all([...entries, displayWidth]);
}

export async function bundlePanel(): Promise<void> {
  await build({
    ...COMMON_OPTIONS,
    entryPoints: [getSourcePath("panel/index.ts")],
    outdir: getOutputPath("panel"),
    // Lit's build for Node also runs in browsers, and does not throw during server-side rendering.
    platform: "neutral",
    conditions: ["node"],
    mainFields: ["module", "main"],
    splitting: true,
    minify: true,
  });
}

export async function bundleReact(): Promise<void> {
  await build({
    ...COMMON_OPTIONS,
    entryPoints: [getSourcePath("react/index.ts")],
    outfile: getOutputPath("react.js"),
    external: ["react"],
    banner: { js: '"use client";' },
  });
}

export async function bundleCommand(): Promise<void> {
  await build({
    ...COMMON_OPTIONS,
    entryPoints: [getSourcePath("cli/main.ts")],
    outdir: getOutputPath("cli"),
    platform: "node",
    splitting: true,
    minify: true,
    banner: {
      js: 'import { createRequire as $createRequire } from "node:module"; const require = $createRequire(import.meta.url);',
    },
    plugins: [createExternalPlugin({ querywright: "../index.node.js" })],
  });
  copyFileSync(
    join(rootDirectory, "node_modules/@sqlite.org/sqlite-wasm/dist/sqlite3.wasm"),
    getOutputPath("cli/sqlite3.wasm"),
  );
  chmodSync(getOutputPath("cli/main.js"), 0o755);
}
