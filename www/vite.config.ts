import { createReadStream } from "node:fs";
import { defineConfig, type Plugin } from "vite";

const LADYBUG = "/node_modules/@ladybugdb/wasm-core/sync/index.js";

/** The dev server would otherwise parse these 25 MB and map them, which takes many seconds. */
const ladybugAsItIs: Plugin = {
  name: "ladybug-as-it-is",
  configureServer({ middlewares, config }) {
    middlewares.use(({ url = "" }, response, next) => {
      const [path, query] = url.split("?");
      if (path !== LADYBUG || new URLSearchParams(query).has("url")) return next();
      createReadStream(config.root + LADYBUG)
        .on("error", next)
        .pipe(response.setHeader("content-type", "text/javascript"));
    });
  },
};

export default defineConfig({
  // Relative addresses, so that the built site works from any directory of any host.
  base: "./",
  plugins: [ladybugAsItIs],
  worker: { format: "es" },
  optimizeDeps: {
    // SQLite finds its wasm file beside its own script.
    exclude: ["@sqlite.org/sqlite-wasm", "@ladybugdb/wasm-core"],
    // Vite would find these only when a worker first runs, and then reload the page.
    include: [
      "papaparse",
      "fflate",
      "hyparquet",
      "hyparquet-compressors",
      "read-excel-file/universal",
      "@exodus/bytes/encoding-lite.js",
    ],
  },
  server: { fs: { allow: [".", "../pkg", "../samples"] } },
  // The largest chunk is Querywright's own wasm.
  build: { chunkSizeWarningLimit: 1500 },
});
