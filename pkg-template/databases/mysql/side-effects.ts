// Refuses views that take named locks or advance sequences. No rollback undoes either, and a session cannot list its
// named locks, so the query's could not be distinguished from the application's afterwards.
import type { Session } from "./session.ts";

const CACHE_TTL_MS = 60_000;
const SIDE_EFFECT = "(get_lock|release_lock|release_all_locks|nextval|setval)[[:space:]]*[(]|next value for";
const toLowerCase = (column: string) => `LOWER(CONVERT(${column} USING utf8mb4))`;
const DEFINITIONS = `(SELECT ${toLowerCase("table_name")} AS name, ${toLowerCase("view_definition")} AS body
    FROM information_schema.views WHERE table_schema = DATABASE()
  UNION ALL SELECT ${toLowerCase("routine_name")}, ${toLowerCase("routine_definition")}
    FROM information_schema.routines WHERE routine_schema = DATABASE()) AS definitions`;
/** Overrides `sql_select_limit`. */
const NO_LIMIT = "LIMIT 4294967295";

/** Every word and quoted name in `text`, in lower case. */
function listIdentifiers(text: string): string[] {
  const lowerCase = text.toLowerCase();
  const quoted = Array.from(lowerCase.matchAll(/`((?:[^`]|``)+)`/g), ([, name = ""]) => name.replaceAll("``", "`"));
  return [...(lowerCase.match(/[\p{L}\p{N}_$]+/gu) ?? []), ...quoted].filter((name) => /\D/.test(name));
}

/** The views and routines that have a side effect, directly or through others. */
async function findUnsafeNames(session: Session): Promise<Set<string>> {
  const sendSelect = (rest: string) => session.selectRows<[string, string | null]>(`SELECT ${rest} ${NO_LIMIT}`);
  const direct = await sendSelect(`name FROM ${DEFINITIONS} WHERE body REGEXP '${SIDE_EFFECT}'`);
  const unsafeNames = new Set(direct.map(([name]) => name));
  if (unsafeNames.size === 0) return unsafeNames;
  const definitions = await sendSelect(`name, body FROM ${DEFINITIONS}`);
  const references = definitions.map(([name, body]) => [name, new Set(listIdentifiers(body ?? ""))] as const);
  // Iteration also visits the names that it adds.
  for (const unsafeName of unsafeNames) {
    for (const [name, identifiers] of references) if (identifiers.has(unsafeName)) unsafeNames.add(name);
  }
  return unsafeNames;
}

/** Returns a check that reads the catalog only for an identifier that it has not seen within `CACHE_TTL_MS`. */
export function createSideEffectCheck() {
  const isUnsafe = new Map<string, boolean>();
  let expiresAt = 0;
  return async (session: Session, text: string): Promise<void> => {
    if (Date.now() > expiresAt) {
      isUnsafe.clear();
      expiresAt = Date.now() + CACHE_TTL_MS;
    }
    const identifiers = listIdentifiers(text);
    if (identifiers.some((name) => isUnsafe.get(name) !== false)) {
      const unsafeNames = await findUnsafeNames(session);
      for (const name of identifiers) isUnsafe.set(name, unsafeNames.has(name));
    }
    const name = identifiers.find((name) => isUnsafe.get(name));
    if (name) throw new RangeError(`\`${name}\` uses a named lock or a sequence, so the query is not read-only.`);
  };
}
