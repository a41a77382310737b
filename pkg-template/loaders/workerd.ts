// Cloudflare Workers, where wasm must be imported, and where work at module level is not billed to a request.
import module from "#module";
import { Runtime } from "../host/runtime.ts";
import type { Load } from "../host/session.ts";
import { warmUpCore } from "./warm-up.ts";

declare const HAS_SQL: boolean;

const runtime = new Runtime(module);
const warmedUp = warmUpCore(runtime.exports.Core, HAS_SQL);

export const load: Load = () => warmedUp.then(() => runtime);
