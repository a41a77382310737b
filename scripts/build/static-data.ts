// Zeroes the static data that only removed code used, so that it compresses to nothing.
import binaryen from "binaryen";

// Binaryen's type declarations omit these members.
type Module = binaryen.Module & {
  getNumDataSegments(): number;
  getDataSegmentInfo(segment: number): { offset: number; data: ArrayBuffer };
};

interface StaticObject {
  start: number;
  end: number;
}

/** Needs a module that was linked with `--no-merge-data-segments`, in which each segment is one object. */
export class StaticData {
  readonly #module: Module;
  readonly #memory: Buffer;
  /** Sorted by address. */
  readonly #objects: StaticObject[];
  readonly #originalReferences: Set<number>;

  /** Construct it before any code is removed. */
  constructor(module: binaryen.Module) {
    this.#module = module as Module;
    const segments = Array.from({ length: this.#module.getNumDataSegments() }, (_, index) =>
      this.#module.getDataSegmentInfo(module.getDataSegmentByIndex(index)),
    );
    this.#objects = segments
      .map(({ offset, data }) => ({ start: offset, end: offset + data.byteLength }))
      .sort((a, b) => a.start - b.start);
    this.#memory = Buffer.alloc(this.#objects.at(-1)?.end ?? 0);
    for (const { offset, data } of segments) this.#memory.set(new Uint8Array(data), offset);
    this.#originalReferences = new Set([...this.#listConstants(), ...this.#objects.flatMap(this.#listWords, this)]);
  }

  /** Every constant and memory offset in the code and the globals, any of which may be an address. */
  #listConstants(): number[] {
    const { getFunctionInfo, getGlobalInfo } = binaryen;
    const module = this.#module;
    const expressions = [
      ...Array.from(
        { length: module.getNumFunctions() },
        (_, index) => getFunctionInfo(module.getFunctionByIndex(index)).body,
      ),
      ...Array.from(
        { length: module.getNumGlobals() },
        (_, index) => getGlobalInfo(module.getGlobalByIndex(index)).init,
      ),
    ];
    return expressions.filter(Boolean).flatMap(
      (expression) =>
        binaryen
          .emitText(expression)
          .match(/(?<=\.const |offset=)\d{7,}/g)
          ?.map(Number) ?? [],
    );
  }

  /** The aligned 32-bit words of an object, any of which may be a pointer. */
  #listWords({ start, end }: StaticObject): number[] {
    const words = [];
    for (let address = start + (-start & 3); address + 4 <= end; address += 4)
      words.push(this.#memory.readUInt32LE(address));
    return words;
  }

  /** A `core::panic::Location` is four words: the address and length of a NUL-terminated `.rs` path, a line and a column. */
  clearPanicLocations(): void {
    const locations = this.#objects.filter((object) => {
      const [pathAddress = 0, pathLength = 0, ...rest] = this.#listWords(object);
      const path = this.#memory.toString("latin1", pathAddress, pathAddress + Math.min(pathLength, 300) + 1);
      return rest.length === 2 && /^[\w./\\+-]+\.rs\0$/.test(path);
    });
    if (locations.length === 0) throw new Error("No panic location was found. Update scripts/build/static-data.ts.");
    for (const { start, end } of locations) this.#memory.fill(0, start, end);
  }

  /**
   * An object is kept if a reachable address is inside it or at its end. So is one that was never referenced by its start,
   * since LLVM may have folded an offset into its address.
   */
  clearUnreferencedObjects(): void {
    const objectsByAddress = new Map<number, StaticObject[]>();
    for (const object of this.#objects) {
      for (let address = object.start; address <= object.end; address++) {
        objectsByAddress.set(address, [...(objectsByAddress.get(address) ?? []), object]);
      }
    }
    const findObjects = (address: number) => objectsByAddress.get(address) ?? [];
    const reachable = new Set([
      ...this.#objects.filter(({ start }) => !this.#originalReferences.has(start)),
      ...this.#listConstants().flatMap(findObjects),
    ]);
    for (const object of reachable) {
      for (const target of this.#listWords(object).flatMap(findObjects)) reachable.add(target);
    }
    for (const object of this.#objects) if (!reachable.has(object)) this.#memory.fill(0, object.start, object.end);
  }

  writeAsOneSegment(): void {
    const { initial, max = -1 } = this.#module.getMemoryInfo();
    const start = this.#objects[0]?.start ?? 0;
    const segment = { offset: this.#module.i32.const(start), data: this.#memory.subarray(start), passive: false };
    this.#module.setMemory(initial, max, null, [segment]);
  }
}
