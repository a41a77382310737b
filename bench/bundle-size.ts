import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

/** What a browser downloads for `source`, in kB: bundled, minified and gzipped, lazy chunks included. */
export async function measureBundleSize(source: string): Promise<number> {
  const { outputFiles } = await build({
    stdin: { contents: source, resolveDir: fileURLToPath(new URL(".", import.meta.url)) },
    bundle: true,
    minify: true,
    splitting: true,
    format: "esm",
    outdir: "out",
    write: false,
    external: ["node:*", "typeorm"],
    logLevel: "error",
  });
  return outputFiles.reduce((sum, file) => sum + gzipSync(file.contents, { level: 9 }).length, 0) / 1000;
}

/** A page that asks one database through one provider. */
export const PAGES = {
  querywright: 'export { open, openai, sqlite } from "../pkg/index.js"',
  "querywright/graph": 'export { open, openai, ladybug } from "../pkg/graph.js"',
};
