// The part of React 18 and later that the hook uses, so that building the package does not need React.
declare module "react" {
  export function useInsertionEffect(effect: () => void): void;
  export function useMemo<Value>(create: () => Value, dependencies: unknown[]): Value;
  export function useSyncExternalStore<Snapshot>(
    subscribe: (listener: () => void) => () => void,
    getSnapshot: () => Snapshot,
    getServerSnapshot: () => Snapshot,
  ): Snapshot;
}
