import type { Contents } from "../import/sqlite.ts";
import { createWorkerDatabase } from "./in-worker.ts";

const spawnWorker = () => new Worker(new URL("./sqlite.worker.ts", import.meta.url), { type: "module" });

export const createSqliteDatabase = (contents: Contents) => createWorkerDatabase("sqlite", spawnWorker, contents);
