// A session-level advisory lock survives a rollback, and a view can take one where the guard does not see it.

const OWN_LOCKS = "FROM pg_catalog.pg_locks WHERE locktype = 'advisory' AND pid = pg_catalog.pg_backend_pid()";
const LOCK_ID = "pg_catalog.concat_ws(':', classid, objid, objsubid, mode)";

/** An expression for the ids of the session's advisory locks, separated by commas. */
export const HELD_LOCKS = `(SELECT coalesce(pg_catalog.string_agg(${LOCK_ID}, ','), '') ${OWN_LOCKS})`;

/** Matches a call, in a verbose plan, that takes or releases a session-level lock. */
export const LOCK_CALL = /\bpg_(try_)?advisory_(un)?lock\w*\(/;

/** The statement that releases the locks in `after` but not in `before`, if there are any. Both are `HELD_LOCKS`. */
export function buildUnlockStatement(before: string, after: string): string | undefined {
  const applicationLocks = new Set(before.split(","));
  const leaked = after.split(",").filter((id) => id && !applicationLocks.has(id));
  if (leaked.length === 0) return undefined;
  const formatUnlockCall = (suffix: string) => `CASE objsubid
    WHEN 1 THEN pg_catalog.pg_advisory_unlock${suffix}((classid::int8 << 32) | objid::int8)
    ELSE pg_catalog.pg_advisory_unlock${suffix}(classid::int4, objid::int4) END`;
  // A lock is held once for each time it was taken, so each is released until that fails.
  return `WITH RECURSIVE leaked AS (
    SELECT classid, objid, objsubid, mode ${OWN_LOCKS} AND ${LOCK_ID} = ANY ('{${leaked}}')
    UNION ALL
    SELECT * FROM leaked WHERE CASE mode WHEN 'ShareLock' THEN ${formatUnlockCall("_shared")} ELSE ${formatUnlockCall("")} END
  ) SELECT pg_catalog.count(*) FROM leaked`;
}
