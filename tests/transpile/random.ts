/** A seeded generator, so that failures are reproducible. */
export function createRandom(seed: number) {
  let state = seed;
  const nextInt = (bound: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
  return {
    nextInt,
    nextBoolean: (truePercent: number) => nextInt(100) < truePercent,
    pickItem: <T>(items: readonly T[]): T => items[nextInt(items.length)],
    /** Between `min` and `max` results of `createItem`. */
    createList: <T>(min: number, max: number, createItem: (index: number) => T): T[] =>
      Array.from({ length: min + nextInt(max - min + 1) }, (_, index) => createItem(index)),
  };
}

export type Random = ReturnType<typeof createRandom>;
