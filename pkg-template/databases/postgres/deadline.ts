// PGlite accepts `statement_timeout` and ignores it, so the query itself compares it with the clock.

const MARKER = "querywright_deadline";

// The subquery is evaluated once. A timeout of 0 makes it NULL, which no time exceeds.
const DEADLINE =
  "(SELECT pg_catalog.clock_timestamp() + nullif(pg_catalog.current_setting('statement_timeout')::interval, '0'))";

/** Fails with an invalid cast after the deadline. The clock in the operand keeps the planner from folding it. */
export const DEADLINE_PREDICATE = `CASE WHEN pg_catalog.clock_timestamp() > ${DEADLINE} THEN ('${MARKER}' || pg_catalog.clock_timestamp())::boolean ELSE true END`;

export const isDeadlineError = (error?: { code?: string; message?: string }) =>
  error?.code === "22P02" && Boolean(error.message?.includes(MARKER));
