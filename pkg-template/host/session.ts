// One instance's state: the shared core, its own overrides of the options, and its adapters.
import { QuerywrightError } from "../error.ts";
import type { Config, Core } from "../generated/core.js";
import { rejectUndefined, splitOptions } from "../options.ts";
import { toPlainOptions } from "../plain-data.ts";
import { indexedDb } from "../stores/indexed-db.ts";
import { memory } from "../stores/memory.ts";
import type { Store } from "../stores/types.ts";
import type { Options } from "../types.ts";
import { generateId } from "./clock.ts";
import { CoreHandle, createClosedError } from "./core-handle.ts";
import { runCall } from "./operations.ts";
import type { Runtime } from "./runtime.ts";
import { mergeMetadata } from "./telemetry.ts";

export type Load = (wasm: Options["wasm"]) => Promise<Runtime>;

/** The options that the host consumes. The core reads the others. */
const DEPENDENCY_NAMES = [
  "database",
  "dialect",
  "schema",
  "model",
  "store",
  "waitUntil",
  "onTrace",
  "metadata",
  "embed",
  "now",
  "timeZone",
  "wasm",
] as const;

type Dependencies = Pick<Options, (typeof DEPENDENCY_NAMES)[number]> & {
  store: Store;
  /** Set where `store` and `namespace` may serve other databases too, so that profiles must not be shared by them. */
  databaseId?: string;
};

const databaseIds = new WeakMap<object, string>();

function getDatabaseId(database: object): string {
  const id = databaseIds.get(database) ?? generateId();
  databaseIds.set(database, id);
  return id;
}

/** Writes that were passed to `waitUntil`, which an instance's next call must see. */
interface WriteQueue {
  pending?: Promise<unknown>;
}

interface SessionState {
  handle: CoreHandle;
  ownsHandle: boolean;
  /** The options of `open` that the core reads. */
  baseOptions: object;
  dependencies: Dependencies;
  overrides: readonly object[];
  client?: { sendThinking: boolean };
  writeQueue?: WriteQueue;
}

function createHandle(runtime: Runtime, { dialect, schema }: Dependencies, options: object): CoreHandle {
  const text = typeof schema === "object" ? JSON.stringify(schema) : schema;
  return new CoreHandle(runtime, ({ Core }) => new Core(dialect as NonNullable<typeof dialect>, options, text));
}

function resolveDialect(dependencies: Dependencies): Dependencies {
  const { database, dialect = database?.dialect } = dependencies;
  if (!dialect) throw new QuerywrightError("config", "Pass a `database`, or else a `dialect`.");
  if (database && database.dialect !== dialect) {
    throw new QuerywrightError("config", `\`dialect\` is "${dialect}", but the \`database\` is "${database.dialect}".`);
  }
  return { ...dependencies, dialect };
}

export class Session {
  readonly handle: CoreHandle;
  readonly dependencies: Dependencies;
  /** Set where the calls come from a client of `handler`, whose stages and traces are redacted. */
  readonly client?: { sendThinking: boolean };
  /** The options of each `with`, and then those of `configure`. */
  overrides: readonly object[];
  config: Config;
  newestTraceId?: string;
  readonly writeQueue: WriteQueue;

  readonly #state: SessionState;
  #configured: object = {};
  #isClosed = false;

  private constructor(state: SessionState) {
    this.#state = state;
    this.handle = state.handle;
    this.dependencies = { ...state.dependencies, schema: undefined };
    this.client = state.client;
    this.writeQueue = state.writeQueue ?? {};
    this.overrides = state.overrides;
    this.config = this.invoke((core) => core.getConfig(state.overrides));
  }

  static async open(load: Load, options: Options & Partial<Config>): Promise<Session> {
    const [selected, rest] = splitOptions(options, DEPENDENCY_NAMES);
    rejectUndefined(options, ["user", "scope"]);
    // The default IndexedDB store is shared by every database of the origin.
    const isStoreShared = !selected.store && "indexedDB" in globalThis && options.namespace === undefined;
    const dependencies = resolveDialect({
      ...selected,
      databaseId: isStoreShared && selected.database ? getDatabaseId(selected.database) : undefined,
      metadata: mergeMetadata(undefined, selected.metadata),
      store: selected.store ?? ("indexedDB" in globalThis ? indexedDb() : memory()),
    });
    const baseOptions = toPlainOptions(rest);
    const handle = createHandle(await load(dependencies.wasm), dependencies, baseOptions);
    try {
      const session = new Session({ handle, ownsHandle: true, baseOptions, dependencies, overrides: [] });
      if (dependencies.database && dependencies.schema === undefined) await session.refresh();
      return session;
    } catch (error) {
      handle.close();
      throw error;
    }
  }

  invoke<T>(operation: (core: Core) => T): T {
    if (this.#isClosed) throw createClosedError();
    return this.handle.invoke(operation);
  }

  refresh(): Promise<void> {
    return runCall(this, (core, request) => core.refresh(request));
  }

  with(changes: Partial<Options & Config>): Session {
    const [selected, rest] = splitOptions(changes, DEPENDENCY_NAMES);
    rejectUndefined(changes, ["user", "scope", "hide", "namespace", "database", "store"]);
    const hasSchema = this.invoke((core) => core.hasSchema());
    // Where there is no schema to share, each database supplies its own.
    const ownsHandle = selected.schema !== undefined || Boolean(selected.database && !hasSchema);
    const dialect = selected.dialect ?? selected.database?.dialect ?? this.dependencies.dialect;
    if (dialect !== this.dependencies.dialect && !ownsHandle) {
      const message = `This instance's \`dialect\` is "${this.dependencies.dialect}". Pass a \`schema\` too, or open another.`;
      throw new QuerywrightError("config", message);
    }
    const metadata = mergeMetadata(this.dependencies.metadata, selected.metadata);
    const dependencies = resolveDialect({ ...this.dependencies, ...selected, metadata, dialect });
    if (selected.database && selected.database !== this.dependencies.database) {
      dependencies.databaseId = changes.namespace === undefined ? getDatabaseId(selected.database) : undefined;
    }
    const overrides = Object.keys(rest).length > 0 ? [...this.overrides, toPlainOptions(rest)] : this.overrides;
    const { baseOptions } = this.#state;
    const handle = ownsHandle ? createHandle(this.handle.runtime, dependencies, baseOptions) : this.handle;
    return new Session({ handle, ownsHandle, baseOptions, dependencies, overrides, client: this.client });
  }

  /** Shares this session's deferred writes, so that a client's next request sees them. */
  forClient(sendThinking: boolean): Session {
    if (this.#isClosed) throw createClosedError();
    return new Session({
      ...this.#state,
      ownsHandle: false,
      overrides: this.overrides,
      client: { sendThinking },
      writeQueue: this.writeQueue,
    });
  }

  configure(changes: Partial<Config>): void {
    const patch = toPlainOptions(splitOptions(changes, [])[1]);
    const configured = { ...this.#configured, ...patch };
    const overrides = [...this.#state.overrides, configured];
    this.invoke((core) => core.validateConfigPatch(patch));
    this.config = this.invoke((core) => core.getConfig(overrides));
    [this.#configured, this.overrides] = [configured, overrides];
  }

  deferWrites(writes: Promise<void>): void {
    const allWrites = Promise.all([this.writeQueue.pending, writes]).then(() => {
      if (this.writeQueue.pending === allWrites) this.writeQueue.pending = undefined;
    });
    this.writeQueue.pending = allWrites;
    this.dependencies.waitUntil?.(writes);
  }

  close(): void {
    this.#isClosed = true;
    if (this.#state.ownsHandle) this.handle.close();
  }
}
