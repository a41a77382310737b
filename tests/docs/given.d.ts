// Globals that the manual's samples assume. A sample's own declarations shadow these.
import type * as querywright from "querywright";

type First<Adapter extends (handle: never, ...rest: never[]) => unknown> = Parameters<Adapter>[0];

declare global {
  const qw: querywright.Querywright;
  const model: querywright.Model;
  const db: First<typeof querywright.sqlite>;
  const pool: First<typeof querywright.postgres>;
  const client: First<typeof querywright.falkordb>;
  const languageModel: import("ai").LanguageModel;
  const apiKey: string;
  const ddl: string;
  const panel: HTMLElementTagNameMap["querywright-panel"];
  const myCanvas: { show(rows: querywright.Value[][]): void };
  function tenantOf(request: Request): Promise<string | undefined>;

  interface Env {
    DB: First<typeof querywright.d1>;
    KV: First<typeof querywright.kv>;
    ANTHROPIC_API_KEY: string;
  }
  interface ExecutionContext {
    waitUntil(work: Promise<unknown>): void;
  }
}
