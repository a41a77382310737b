// Converts the caller's tools to the definitions that are sent to the model.
import { QuerywrightError } from "./error.ts";
import type { ToolSpec } from "./generated/core.js";
import type { Tools } from "./types.ts";

/** Marks the `execute` of a tool that can change data. */
export const WRITES = Symbol.for("querywright.writes");

interface AnySchema {
  jsonSchema?: unknown;
  "~standard"?: { jsonSchema?: { input(options: { target: string }): unknown } };
}

export function buildToolSpecs(tools: Tools): Promise<ToolSpec[]> {
  const specs = Object.entries(tools).map(
    async ([name, { description = "", inputSchema = { type: "object" }, execute }]) => {
      if (WRITES in execute) {
        throw new QuerywrightError(
          "config",
          `The tool \`${name}\` can write, and a natural-language question must not. Leave it out of \`tools\`.`,
        );
      }
      const schema = inputSchema as AnySchema;
      const json =
        schema["~standard"]?.jsonSchema?.input({ target: "draft-07" }) ?? (await schema.jsonSchema) ?? schema;
      return { name, description, inputSchema: json as ToolSpec["inputSchema"] };
    },
  );
  return Promise.all(specs);
}
