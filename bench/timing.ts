export interface Figure {
  description: string;
  measured: number;
  /** The comparison value, which `description` names. */
  baseline?: number;
  unit: string;
}

export const getMedian = (values: number[]): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

/** The median time of one call, in milliseconds, over nine batches that follow a batch to warm up. */
export async function measureTime(work: (callIndex: number) => unknown, batchMs = 150): Promise<number> {
  const batches: number[] = [];
  let callIndex = 0;
  for (let batch = 0; batch < 10; batch++) {
    const [start, first] = [performance.now(), callIndex];
    do {
      const result = work(callIndex++);
      if (result instanceof Promise) await result;
    } while (performance.now() - start < batchMs);
    batches.push((performance.now() - start) / (callIndex - first));
  }
  return getMedian(batches.slice(1));
}

/** Throws if `condition` is falsy, since the measurement would then be invalid. */
export function assertBenchmark(condition: unknown, description: string): void {
  if (!condition) throw new Error(`Invalid benchmark: ${description}`);
}
