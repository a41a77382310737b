// Adapts a Thread to `useSyncExternalStore`.
import type { AskOptions, Stage } from "../index.ts";
import type { TurnError } from "../thread/errors.ts";
import { createConversationId, Thread } from "../thread/thread.ts";
import type { Selections, Source, TurnState } from "../thread/types.ts";

export interface UseQuerywrightOptions
  extends Omit<AskOptions, "signal" | "fresh" | "choose" | "rerun" | "occurrence"> {
  /** Whether each query waits for `run`. */
  review?: boolean;
}

export interface QuerywrightState {
  /** Oldest first. */
  turns: TurnState[];
  /** The stages of the last turn. */
  stages: Stage[];
  busy: boolean;
  /** The `conversation` option, or an id that is generated at the first question. */
  conversation?: string;
  /** Why the earlier turns of `conversation` could not be loaded. */
  error?: TurnError;
}

/** Each promise resolves when the state holds the outcome, a failure included. `turnId` defaults to the last turn's. */
export interface QuerywrightActions {
  /** Cancels the question in progress, and asks a follow-up to the earlier turns. */
  ask(question: string): Promise<void>;
  /** Answers the last turn's `choices`, with no model call. */
  choose(selections: Selections): Promise<void>;
  cancel(): void;
  /** Asks the last question again, skipping the cache. */
  askAgain(): Promise<void>;
  /** Asks for the rows that matter most, if the last turn has `canNarrow`. */
  narrow(): Promise<void>;
  /** Runs a turn's query, or `query` in its place. */
  run(options?: { turnId?: number; query?: string }): Promise<void>;
  /** Runs a query that the user wrote, as a new turn. */
  runQuery(query: string): Promise<void>;
  /** Appends the next page to a truncated result. */
  loadMore(options?: { turnId?: number }): Promise<void>;
  rate(rating: 1 | 5, options?: { turnId?: number }): Promise<void>;
  /** Starts a new conversation. */
  reset(): void;
}

export function createStore(source: Source | undefined, initialConversation: string | undefined) {
  const listeners = new Set<() => void>();
  let [conversation, options]: [string | undefined, UseQuerywrightOptions] = [initialConversation, {}];
  let thread: Thread | undefined;
  let state: QuerywrightState | undefined;

  function onChange() {
    state = undefined;
    for (const listener of listeners) listener();
  }

  /** Created on first use, so that rendering does no I/O and needs no randomness. */
  function getThread(): Thread {
    if (!source) throw new Error("`useQuerywright` has no `source`. Pass the result of `open` or `connect`.");
    if (thread) return thread;
    thread = new Thread(source, conversation ?? createConversationId(), {
      getOptions: () => options,
      onChange,
      onFinish() {},
    });
    if (conversation) thread.restore();
    return thread;
  }

  const findExchange = (turnId?: number) =>
    thread?.exchanges.findLast(({ id }) => turnId === undefined || id === turnId);

  const actions: QuerywrightActions = {
    ask: async (question) => getThread().ask(question),
    choose: async (selections) => findExchange()?.choose(selections),
    cancel: () => thread?.cancel(),
    askAgain: async () => (findExchange()?.question ? findExchange()?.ask(true) : undefined),
    narrow: async () => thread?.narrow(),
    run: async ({ turnId, query } = {}) => findExchange(turnId)?.run(query),
    async runQuery(query) {
      const exchange = getThread().addExchange("");
      exchange.query = query;
      await exchange.run();
    },
    loadMore: async ({ turnId } = {}) => findExchange(turnId)?.loadMore(),
    rate: async (rating, { turnId } = {}) => findExchange(turnId)?.rate(rating),
    reset() {
      thread?.cancel();
      thread = conversation = undefined;
      onChange();
    },
  };

  return {
    actions,
    setOptions(latest: UseQuerywrightOptions) {
      options = latest;
    },
    getSnapshot(): QuerywrightState {
      const turns = thread?.exchanges.map(({ snapshot }) => snapshot) ?? [];
      state ??= {
        turns,
        stages: turns.at(-1)?.stages ?? [],
        busy: thread?.busy ?? false,
        conversation: thread?.conversation ?? conversation,
        error: thread?.error,
      };
      return state;
    },
    subscribe(listener: () => void) {
      listeners.add(listener);
      if (source && conversation) getThread();
      return () => {
        listeners.delete(listener);
        // Strict Mode unsubscribes and subscribes again at once.
        queueMicrotask(() => listeners.size === 0 && thread?.cancel());
      };
    },
  };
}
