-- The planner's estimate for this is kept low, since past 500,000 its JIT spends seconds on it.
WITH RECURSIVE spaces AS NOT MATERIALIZED (
  SELECT oid, nspname::text AS name FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
), relations AS NOT MATERIALIZED (
  SELECT c.oid, s.name AS space, c.relname::text AS name, c.relkind, c.relispartition,
    has_schema_privilege(s.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
    AND c.oid <> ALL (ARRAY(SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e')) AS shown
  FROM pg_class c JOIN spaces s ON s.oid = c.relnamespace WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm')
), shown AS NOT MATERIALIZED (
  SELECT * FROM relations WHERE shown
), domains(oid, base, size) AS (
  SELECT oid, typbasetype, typtypmod FROM pg_type WHERE typtype = 'd'
  UNION ALL SELECT d.oid, t.typbasetype, t.typtypmod FROM domains d JOIN pg_type t ON t.oid = d.base AND t.typtype = 'd'
), fields AS (
  SELECT r.oid, r.space, r.name AS owner, a.attname::text AS name, a.attnum, a.attnotnull, a.attgenerated,
    coalesce(d.base, a.atttypid) AS type, coalesce(d.size, a.atttypmod) AS size
  FROM shown r JOIN pg_attribute a ON a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped
  LEFT JOIN domains d ON d.oid = a.atttypid AND d.base <> ALL (ARRAY(SELECT oid FROM domains))
  WHERE has_column_privilege(r.oid, a.attnum, 'SELECT')
), functions AS (
  SELECT p.oid, p.proname::text AS name, s.name AS space, p.prokind, p.provolatile, p.prosecdef, l.lanname,
    l.lanname IN ('c', 'internal') AND p.provolatile = 'i' AS is_native
  FROM pg_proc p JOIN spaces s ON s.oid = p.pronamespace JOIN pg_language l ON l.oid = p.prolang
  WHERE p.prorettype <> 'trigger'::regtype
), calls AS MATERIALIZED (
  SELECT DISTINCT lower(name) AS name, word
  FROM functions, unnest(regexp_split_to_array(lower(
    CASE WHEN prokind = 'f' AND provolatile <> 'v' AND lanname IN ('sql', 'plpgsql') THEN pg_get_functiondef(oid) END
  ), '[^\w$]+')) word
  UNION SELECT lower(f.name), lower(p.proname) FROM functions f JOIN pg_aggregate g ON g.aggfnoid = f.oid
  JOIN pg_proc p ON p.oid IN (g.aggtransfn, g.aggfinalfn, g.aggcombinefn, g.aggmtransfn, g.aggminvtransfn, g.aggmfinalfn)
), unproven(names) AS (
  -- A STABLE function cannot write, but it can call one that does. Each row adds the callers of the last one's names.
  SELECT ARRAY(
    SELECT lower(proname) COLLATE "C" FROM pg_proc
    WHERE provolatile = 'v' AND prorettype NOT IN ('trigger'::regtype, 'tsm_handler'::regtype)
    UNION SELECT lower(name) FROM functions WHERE prosecdef OR NOT (is_native OR lanname IN ('sql', 'plpgsql'))
    UNION SELECT 'execute')
  UNION SELECT names || ARRAY(
    SELECT name FROM calls WHERE word COLLATE "C" IN (SELECT unnest(names)) EXCEPT SELECT unnest(names)) FROM unproven
)
SELECT CASE WHEN relkind IN ('v', 'm') THEN 'view' WHEN relispartition THEN 'partition' ELSE 'table' END, space, name, '',
  obj_description(oid, 'pg_class'), CASE WHEN relkind IN ('v', 'm') THEN pg_get_viewdef(oid) END, '', '', 0, 0::float8
FROM shown
UNION ALL SELECT 'column', space, owner, name, col_description(oid, attnum),
  CASE WHEN attgenerated <> '' THEN (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = f.oid AND adnum = attnum) END,
  format_type(type, size), CASE WHEN attnotnull THEN 'n' END, 1, attnum
FROM fields f
UNION ALL SELECT 'label', space, owner, name, enumlabel::text, '', '', '', 2, enumsortorder
FROM fields f JOIN pg_type t ON t.oid = f.type JOIN pg_enum ON enumtypid = CASE WHEN t.typtype = 'e' THEN t.oid ELSE t.typelem END
UNION ALL SELECT CASE WHEN indisprimary THEN 'p' ELSE 'u' END, r.space, r.name, indexrelid::text, attname::text, '', '', '',
  3, indexrelid::int8 * 64 + n
FROM shown r JOIN pg_index ON indrelid = r.oid AND indisunique AND indpred IS NULL AND indexprs IS NULL
CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY k(number, n)
JOIN pg_attribute ON attrelid = r.oid AND attnum = number AND n <= indnkeyatts
UNION ALL SELECT 'f', r.space, r.name, c.oid::text, a.attname::text, t.space, t.name, b.attname::text, 4, c.oid::int8 * 64 + n
FROM pg_constraint c JOIN shown r ON r.oid = conrelid JOIN shown t ON t.oid = confrelid
CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY k(own, other, n)
JOIN pg_attribute a ON a.attrelid = r.oid AND a.attnum = own JOIN pg_attribute b ON b.attrelid = t.oid AND b.attnum = other
WHERE contype = 'f' AND NOT (conparentid <> 0 AND t.relispartition)
UNION ALL SELECT 'check', r.space, r.name, '', pg_get_expr(conbin, conrelid), '', '', '', 5, c.oid::int8
FROM pg_constraint c JOIN shown r ON r.oid = conrelid WHERE contype = 'c' AND cardinality(conkey) = 1
UNION ALL SELECT 'kin', r.space, r.name, o.name, '', '', '', '', 5, 0
FROM (
  WITH RECURSIVE line(child, parent) AS (
    SELECT inhrelid, inhparent FROM pg_inherits
    UNION SELECT child, inhparent FROM line JOIN pg_inherits ON inhrelid = parent WHERE parent NOT IN (SELECT oid FROM shown)
  ) SELECT child, parent FROM line UNION ALL SELECT parent, child FROM line
) k(own, other) JOIN shown r ON r.oid = own JOIN shown o ON o.oid = other
UNION ALL SELECT 'path', '', '', name::text, '', '', '', '', 6, n FROM unnest(current_schemas(false)) WITH ORDINALITY p(name, n)
UNION ALL SELECT DISTINCT 'routine', '', '', name, '', '', '', '', 7, 0 FROM functions
WHERE prokind <> 'p' AND space = ANY (current_schemas(false)) AND has_function_privilege(oid, 'EXECUTE')
  AND lower(name) <> ALL ((SELECT max(names) FROM unproven)::text[])
  AND name NOT IN (SELECT proname FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace)
UNION ALL SELECT 'extension', '', min(extname::text), name, '', '', '', '', 7, 0 FROM functions f
LEFT JOIN pg_depend d ON classid = 'pg_proc'::regclass AND objid = f.oid AND deptype = 'e'
LEFT JOIN pg_extension e ON e.oid = refobjid
GROUP BY name HAVING every(extname IS NOT NULL) AND (min(extname::text) = max(extname::text) OR every(extname ~ '^postgis'))
UNION ALL SELECT 'opaque', '', '', name, '', '', '', '', 8, 0 FROM relations WHERE NOT shown
UNION ALL SELECT 'opaque', '', '', name || '(', '', '', '', '', 8, 0 FROM functions
WHERE NOT is_native OR prokind = 'a' AND oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')
ORDER BY 9, 2, 3, 10, 4;
