// Drivers come from the user's own installation.
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import type { Database } from "querywright";

export interface Connection {
  database: Database;
  close(): unknown;
}

/** Loads the module `name`, resolved from the working directory or this package. `purpose` starts the error message. */
export function loadDriver<Module>(name: string, purpose: string): Module {
  const load = createRequire(import.meta.url);
  const paths = [process.cwd(), fileURLToPath(new URL(".", import.meta.url))];
  let file: string;
  try {
    file = load.resolve(name, { paths });
  } catch {
    const packageName = name.replace(/^((?:@[^/]+\/)?[^/]+).*/, "$1");
    throw new Error(`${purpose} needs the ${packageName} package. Install it here: npm install ${packageName}`);
  }
  return load(file);
}
