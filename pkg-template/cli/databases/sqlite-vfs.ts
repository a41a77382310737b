// SQLite's WebAssembly build, reading real files. It cannot write to them, and it takes no locks.
import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";
import loadSqlite, { type Sqlite3Static } from "@sqlite.org/sqlite-wasm";
import { sqlite } from "querywright";
import type { Connection } from "./driver.ts";

const VFS = "read-only-files";

function installReadOnlyVfs({ capi, wasm, vfs: { installVfs } }: Sqlite3Static): void {
  const OK = capi.SQLITE_OK;
  const READ_ONLY = () => capi.SQLITE_READONLY;
  /** File descriptors by SQLite handle. A missing write-ahead log has no descriptor, and reads as empty. */
  const descriptors = new Map<number, number>();
  const readString = (pointer: number) => wasm.cstrToJs(pointer) ?? "";
  const writeOutput = (pointer: number, value: number, type: "i32" | "i64" = "i32") => {
    wasm.poke(pointer, value, type);
    return OK;
  };

  const io = Object.assign(new capi.sqlite3_io_methods(), { $iVersion: 1 });
  const ioMethods: Partial<typeof io> = {
    xClose(file) {
      const descriptor = descriptors.get(file);
      if (descriptor !== undefined) closeSync(descriptor);
      descriptors.delete(file);
      return OK;
    },
    xRead(file, destination, length, offset) {
      const descriptor = descriptors.get(file);
      const bytes = wasm.heap8u().subarray(destination, destination + length);
      try {
        const read = descriptor === undefined ? 0 : readSync(descriptor, bytes, 0, length, Number(offset));
        bytes.fill(0, read);
        return read === length ? OK : capi.SQLITE_IOERR_SHORT_READ;
      } catch {
        return capi.SQLITE_IOERR_READ;
      }
    },
    xFileSize(file, size) {
      const descriptor = descriptors.get(file);
      return writeOutput(size, descriptor === undefined ? 0 : fstatSync(descriptor).size, "i64");
    },
    xWrite: READ_ONLY,
    xTruncate: READ_ONLY,
    xSync: () => OK,
    xLock: () => OK,
    xUnlock: () => OK,
    xCheckReservedLock: (_file, isLockedPointer) => writeOutput(isLockedPointer, 0),
    xFileControl: () => capi.SQLITE_NOTFOUND,
    xDeviceCharacteristics: () => 0,
  };

  const builtIn = new capi.sqlite3_vfs(capi.sqlite3_vfs_find(null));
  const vfs = new capi.sqlite3_vfs();
  for (const inheritedField of ["$szOsFile", "$xRandomness", "$xSleep", "$xCurrentTimeInt64"])
    Reflect.set(vfs, inheritedField, Reflect.get(builtIn, inheritedField));
  Object.assign(vfs, { $iVersion: 2, $mxPathname: 4096 });
  const vfsMethods: Partial<typeof vfs> = {
    xOpen(_vfs, name, file, flags, outputFlags) {
      try {
        const absentLog = flags & capi.SQLITE_OPEN_WAL && !existsSync(readString(name));
        if (!absentLog) descriptors.set(file, openSync(readString(name), "r"));
      } catch {
        return capi.SQLITE_CANTOPEN;
      }
      wasm.pokePtr(file, io.pointer ?? 0);
      return outputFlags ? writeOutput(outputFlags, capi.SQLITE_OPEN_READONLY) : OK;
    },
    xDelete: () => OK,
    xAccess: (_vfs, name, _flags, exists) => writeOutput(exists, Number(existsSync(readString(name)))),
    xFullPathname: (_vfs, name, capacity, destination) =>
      wasm.cstrncpy(destination, name, capacity) < capacity ? OK : capi.SQLITE_CANTOPEN,
  };
  installVfs({ io: { struct: io, methods: ioMethods }, vfs: { struct: vfs, methods: vfsMethods, name: VFS } });
}

/** Returns a function that opens the database file at a resolved path. */
export async function createFileOpener(): Promise<(path: string) => Connection> {
  // sqlite-wasm would otherwise log each error that it throws.
  Object.assign(globalThis, { sqlite3ApiConfig: { warn() {} } });
  const sqlite3 = await loadSqlite();
  installReadOnlyVfs(sqlite3);
  return (filename) => {
    const db = new sqlite3.oo1.DB({ filename, flags: "r", vfs: VFS });
    // In this mode SQLite indexes the write-ahead log in its own memory, and needs no -shm file.
    db.exec("PRAGMA locking_mode = EXCLUSIVE");
    return { database: sqlite(db, { sqlite3 }), close: () => db.close() };
  };
}
