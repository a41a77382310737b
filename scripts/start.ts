// `npm start -- "a question"` asks the sample shop. `npm start` alone serves the playground.
// With --no-build, either uses the package as it was last built.
import { constants } from "node:os";
import { parseArgs } from "node:util";
import { findEndpoint } from "../pkg-template/cli/endpoint.ts";
import { buildPackage } from "./build.ts";
import { askShop } from "./start/ask.ts";
import { startLocalModel } from "./start/local-model.ts";
import { servePlayground } from "./start/serve.ts";

const findModel = async () => (await findEndpoint(process.env)) ?? (await startLocalModel());

// Ending through `exit` stops the local model too.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const)
  process.on(signal, () => process.exit(128 + constants.signals[signal]));

try {
  const { values, positionals } = parseArgs({ options: { "no-build": { type: "boolean" } }, allowPositionals: true });
  const question = positionals.join(" ").trim();
  if (!values["no-build"]) await buildPackage();
  if (question) {
    await askShop(question, await findModel());
    process.stdout.write("", () => process.exit());
  } else await servePlayground(findModel);
} catch (error) {
  console.error((error as Error).message);
  process.exit(1);
}
