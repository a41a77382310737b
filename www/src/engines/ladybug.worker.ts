import type * as Ladybug from "@ladybugdb/wasm-core/sync";
// Imported by URL, so that the bundler copies this large file without parsing it.
import address from "@ladybugdb/wasm-core/sync?url";
import { ladybug } from "querywright";
import { serveEngine } from "./serve.ts";

serveEngine(async (statements: string[]) => {
  const { default: engine }: { default: typeof Ladybug } = await import(/* @vite-ignore */ address);
  await engine.init();
  const connection = new engine.Connection(new engine.Database(":memory:"));
  for (const statement of statements) {
    const result = connection.query(statement);
    if (!result.isSuccess()) throw new Error(result.getErrorMessage());
    result.close();
  }
  return ladybug(connection);
});
