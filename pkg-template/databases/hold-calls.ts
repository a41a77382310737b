// Keeps the application's statements out of the adapter's transaction on a connection that both use.

/**
 * What a deferred call returns to the application, given its arguments and the promise of its real result.
 * That is boxed, since mysql2's commands have a `then` method that throws.
 */
export type DeferredResult = (args: unknown[], result: Promise<[unknown]>) => unknown;

export const returnPromise: DeferredResult = (_, result) => result.then(([value]) => value);

let isAdapterCall = false;

/** Runs `send`, whose synchronous calls to the driver are not deferred. */
export function bypassHold<T>(send: () => T): T {
  const previous = isAdapterCall;
  isAdapterCall = true;
  try {
    return send();
  } finally {
    isAdapterCall = previous;
  }
}

/** Defers the application's calls to `methods` of `connection` until `work` settles, then makes them in order. */
export async function holdCalls<T>(
  connection: object,
  methods: Record<string, DeferredResult>,
  work: () => Promise<T>,
): Promise<T> {
  let queue: (() => void)[] | undefined = [];
  const restorers = Object.entries(methods).map(([name, getDeferredResult]) => {
    const original: unknown = Reflect.get(connection, name);
    if (typeof original !== "function") return undefined;
    const isOwnProperty = Object.hasOwn(connection, name);
    const interceptCall = (...args: unknown[]) => {
      if (isAdapterCall || !queue) return original.apply(connection, args);
      const { promise, resolve } = Promise.withResolvers<[unknown]>();
      // The method is looked up again, since a driver may replace it when the connection closes.
      const callMethod = async (): Promise<[unknown]> => [Reflect.get(connection, name).apply(connection, args)];
      queue.push(() => resolve(callMethod()));
      return getDeferredResult(args, promise);
    };
    Reflect.set(connection, name, interceptCall);
    return () => {
      if (Reflect.get(connection, name) !== interceptCall) return;
      if (isOwnProperty) Reflect.set(connection, name, original);
      else Reflect.deleteProperty(connection, name);
    };
  });
  try {
    return await work();
  } finally {
    const deferredCalls = queue;
    queue = undefined;
    for (const restore of restorers) restore?.();
    for (const call of deferredCalls) call();
  }
}
