WITH relations AS (
  SELECT database_name, schema_name, table_name, table_oid AS oid, 'table' AS kind, comment, NULL AS body, internal FROM duckdb_tables()
  UNION ALL SELECT database_name, schema_name, view_name, view_oid, 'view', comment, sql, internal FROM duckdb_views()
), placed AS (
  -- Another database's main schema goes by that database's name. Its other schemas have no two-part name.
  SELECT *, CASE WHEN database_name = current_database() THEN schema_name WHEN schema_name = 'main' THEN database_name END AS space
  FROM relations WHERE NOT internal
), shown AS (
  -- A full-text index keeps its table's words in a schema of its own.
  SELECT * FROM placed WHERE NOT starts_with(space, 'fts_main_')
), keys AS (
  SELECT space, r.table_name, constraint_index, constraint_type, referenced_table, unnest(constraint_column_names) AS own,
    unnest(referenced_column_names) AS other, generate_subscripts(constraint_column_names, 1) AS n
  FROM duckdb_constraints() JOIN shown r USING (database_name, schema_name, table_name)
  WHERE constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY')
)
SELECT kind, space, table_name, '', comment, body, '', '', 0, 0 FROM shown
-- The catalog gives a generated column's expression as its default.
UNION ALL SELECT 'column', space, table_name, column_name, c.comment, column_default, data_type,
  CASE WHEN NOT is_nullable THEN 'n' END, 1, column_index
FROM duckdb_columns() c JOIN shown USING (database_name, schema_name, table_name)
UNION ALL SELECT lower(constraint_type[1]), space, table_name, constraint_index::VARCHAR, own, space, referenced_table, other,
  2, constraint_index * 4096 + n
FROM keys
UNION ALL SELECT 'index', space, table_name, '', '', sql, '', '', 3, 0
FROM duckdb_indexes() JOIN shown USING (database_name, schema_name, table_name) WHERE is_unique
UNION ALL SELECT 'check', space, table_name, '', expression, '', '', '', 3, constraint_index
FROM duckdb_constraints() JOIN shown USING (database_name, schema_name, table_name) WHERE constraint_type = 'CHECK'
UNION ALL SELECT DISTINCT 'path', '', '', 'temp', '', '', '', '', 4, 0 FROM shown WHERE space = 'temp'
UNION ALL SELECT 'path', '', '', name, '', '', '', '', 4, min(n) FROM (
  SELECT unnest(names) AS name, generate_subscripts(names, 1) AS n FROM (SELECT list_append(current_schemas(false), 'main') AS names)
) GROUP BY name
UNION ALL SELECT 'opaque', '', '', table_name, '', '', '', '', 5, 0 FROM placed WHERE space IS NULL OR starts_with(space, 'fts_main_')
UNION ALL SELECT DISTINCT 'opaque', '', '', function_name || '(', '', '', '', '', 5, 0 FROM duckdb_functions() WHERE NOT internal
ORDER BY 9, 2, 3, 10;
