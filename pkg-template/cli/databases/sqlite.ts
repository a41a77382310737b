// A SQLite file. The bundled engine can interrupt a runaway query, which node:sqlite cannot.
import { existsSync, realpathSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type Database, sqlite } from "querywright";
import { readFirstBytes } from "../files.ts";
import type { Connection } from "./driver.ts";
import { createFileOpener } from "./sqlite-vfs.ts";

const MAX_ATTEMPTS = 4;
const BUSY_TIMEOUT_MS = 5000;

/** Unlike the bundled engine, node:sqlite takes SQLite's locks. */
function openWithNodeSqlite(path: string, isWritable: boolean): Connection {
  const { DatabaseSync } = process.getBuiltinModule("node:sqlite");
  const db = new DatabaseSync(path, { readOnly: !isWritable, timeout: BUSY_TIMEOUT_MS });
  return { database: sqlite(db), close: () => db.close() };
}

/**
 * Changes when a writer overwrites data that a reader may have read: the database file, or the write-ahead log, which
 * gets a new header on reset. Appending to the log does not affect readers.
 */
function getFileFingerprint(path: string): string {
  const { ino, size, mtimeNs } = statSync(path, { bigint: true });
  return [
    ino,
    size,
    mtimeNs,
    readFirstBytes(path, 100).toString("hex"),
    readFirstBytes(`${path}-wal`, 32).toString("hex"),
  ].join();
}

export async function openSqliteFile(inputPath: string, isWritable: boolean): Promise<Connection> {
  const path = realpathSync(inputPath);
  if (isWritable) return openWithNodeSqlite(path, true);
  const openFile = await createFileOpener();
  let lockingConnection: Connection | undefined;

  const read: Database["query"] = async (text, options) => {
    const file = openFile(path);
    try {
      return await file.database.query(text, options);
    } finally {
      file.close();
    }
  };

  const query: Database["query"] = async (text, options) => {
    for (let attempt = 1; attempt <= MAX_ATTEMPTS && !lockingConnection; attempt++) {
      const before = getFileFingerprint(path);
      const result = read(text, options);
      // A journal that is in use makes SQLite refuse to read a possibly incomplete transaction.
      const isWriteInProgress = await result.then(
        () => false,
        (error) => /READONLY/.test(String(error)) && existsSync(`${path}-journal`),
      );
      if (!isWriteInProgress && getFileFingerprint(path) === before) return result;
      await sleep(25 * attempt, undefined, { signal: options.signal });
    }
    lockingConnection ??= openWithNodeSqlite(path, false);
    return lockingConnection.database.query(text, options);
  };
  return { database: { dialect: "sqlite", query }, close: () => lockingConnection?.close() };
}
