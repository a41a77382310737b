// The panel's state as a React hook, for an application's own UI.
import { useInsertionEffect, useMemo, useSyncExternalStore } from "react";
import type { Source } from "../thread/types.ts";
import { createStore, type QuerywrightActions, type QuerywrightState, type UseQuerywrightOptions } from "./store.ts";

export type { TurnError } from "../thread/errors.ts";
export type { Source, TurnState } from "../thread/types.ts";
export type { QuerywrightActions, QuerywrightState, UseQuerywrightOptions };

/** Another `source` or `options.conversation` replaces the turns, so create `source` once. Unmounting cancels. */
export function useQuerywright(
  source: Source | undefined,
  options: UseQuerywrightOptions = {},
): QuerywrightState & QuerywrightActions {
  const store = useMemo(() => createStore(source, options.conversation), [source, options.conversation]);
  // Runs before the effects of child components, which may already ask.
  useInsertionEffect(() => store.setOptions(options));
  const state = useSyncExternalStore(store.subscribe, store.getSnapshot, store.getSnapshot);
  return useMemo(() => ({ ...state, ...store.actions }), [state, store]);
}
