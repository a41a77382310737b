import { createWorkerDatabase } from "./in-worker.ts";

const spawnWorker = () => new Worker(new URL("./ladybug.worker.ts", import.meta.url), { type: "module" });

export const createLadybugDatabase = (statements: string[]) => createWorkerDatabase("ladybug", spawnWorker, statements);
