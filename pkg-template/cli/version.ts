import { createRequire } from "node:module";

export function getVersion(): string {
  return createRequire(import.meta.url)("querywright/package.json").version;
}
