// A SQL function that fails after the deadline, for the SQLite drivers that have no progress handler.
import type { Prepare, SynchronousHandle } from "./drivers.ts";

const FUNCTION_NAME = "querywright_check_deadline";

export const DEADLINE_PREDICATE = `${FUNCTION_NAME}()`;

// Statements run synchronously, so every adapter can share one deadline, as those on one handle share the function.
let currentDeadline = Number.POSITIVE_INFINITY;

export function setDeadline(deadline: number): void {
  currentDeadline = deadline;
}

function checkDeadline(): number {
  if (Date.now() > currentDeadline) throw new Error(`${FUNCTION_NAME}: the deadline has passed.`);
  return 1;
}

type Register = (name: string, implementation: () => number) => unknown;

/** Registers the function when a statement lacks it: on first use, and after sql.js's `export()` has dropped it. */
export function withDeadlineFunction(db: SynchronousHandle, prepare: Prepare): Prepare {
  const handle = db as Partial<Record<"function" | "createFunction" | "create_function", Register>>;
  return (text, values, exact) => {
    try {
      return prepare(text, values, exact);
    } catch (error) {
      if (!String(error).includes(`no such function: ${FUNCTION_NAME}`)) throw error;
      (handle.function ?? handle.createFunction ?? handle.create_function)?.call(db, FUNCTION_NAME, checkDeadline);
      return prepare(text, values, exact);
    }
  };
}
