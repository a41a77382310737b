//! The features that some engines do not support, with alternatives. Ladybug's, FalkorDB's and Grafeo's entries are
//! tested on the engines; Neo4j's on its parser, and Ultipa's come from its manual.

pub(super) const CYPHER_25: u8 = 1;
pub(super) const FALKORDB: u8 = 2;
pub(super) const LADYBUG: u8 = 4;
pub(super) const GRAFEO: u8 = 8;
pub(super) const ULTIPA: u8 = 16;
pub(super) const CYPHER_5: u8 = 32;
const NEO4J: u8 = CYPHER_5 | CYPHER_25;
const OLDER_CYPHER: u8 = CYPHER & !CYPHER_25;
const CYPHER: u8 = NEO4J | FALKORDB | LADYBUG;
const EMBEDDED_CYPHER: u8 = FALKORDB | LADYBUG;
const GQL: u8 = GRAFEO | ULTIPA;
const ALL: u8 = CYPHER | GQL;

pub(crate) struct Feature {
    pub(super) unsupported_engines: u8,
    /// Completes "Ladybug has no …".
    pub title: &'static str,
    /// Help text that names the alternative.
    pub help: &'static str,
}

macro_rules! features {
    ($($name:ident: $unsupported_engines:expr, $title:literal, $help:literal;)*) => {
        $(pub(crate) static $name: Feature = Feature { unsupported_engines: $unsupported_engines, title: $title, help: $help };)*
    };
}

// Tokens
features! {
    SLASH_COMMENT: GRAFEO, "`//` comments", "write `-- `";
    DASH_COMMENT: CYPHER, "`--` comments", "write `//`";
    BARE_DASHES: ULTIPA, "`--` in patterns, where it could start a comment", "write `-[]-`";
    STARRED_COMMENT: LADYBUG | ULTIPA, "reliable parsing of a comment that ends with `**/`", "close it with ` */`";
    DOUBLED_QUOTE: CYPHER, "doubled quotes in strings", "write `\\'`";
    DOUBLED_BACKTICK: FALKORDB, "way to write a backtick in a name", "use another name";
    UNICODE_ESCAPE: FALKORDB, "`\\u` escapes", "write the character itself";
    LOOSE_ESCAPE: LADYBUG, "such escape", "write a backslash as `\\\\`";
    UNICODE_NAME: FALKORDB, "unquoted names outside ASCII", "put the name in backticks";
    UNICODE_SPACE: FALKORDB | ULTIPA, "spaces outside ASCII", "write a plain space";
    ORNATE_INTEGER: EMBEDDED_CYPHER, "such number", "write plain decimal digits";
    LEADING_ZERO: CYPHER, "decimal numbers with a leading zero", "drop the zero, or quote it as a string";
    HUGE_INTEGER: ALL & !LADYBUG, "integers beyond 64 bits", "write a float";
}

// Expressions
features! {
    BANG_EQUALS: CYPHER, "`!=`", "write `<>`";
    DOUBLE_EQUALS: ALL, "`==`", "write `=`";
    CONCATENATION: EMBEDDED_CYPHER, "`||`", "write `+`";
    CHAINED_COMPARISON: LADYBUG | GRAFEO, "chained comparisons", "write `a < b AND b < c`";
    LESS_MINUS: GRAFEO, "`<-` between values", "write `< -`";
    CONSTRUCTOR: ALL & !ULTIPA, "RECORD, LIST or PATH before a bracket", "drop the word";
    BITWISE: ALL & !LADYBUG, "bit operators", "write AND or OR";
    REGEX: FALKORDB, "`=~`", "use CONTAINS, STARTS WITH or ENDS WITH on `toLower(x)`, or `string.matchRegEx(x, pattern)`";
    REGEXP: ALL & !ULTIPA, "REGEXP", "use `=~` or CONTAINS";
    LIKE: ALL & !GRAFEO, "LIKE", "use CONTAINS, STARTS WITH or ENDS WITH";
    BETWEEN: ALL & !ULTIPA, "BETWEEN", "write `x >= a AND x <= b`";
    INFIX_NOT: ALL & !ULTIPA, "NOT after a value", "write `NOT x IN list`";
    ROUND_LIST: ALL, "lists in parentheses", "write `[a, b]`";
    TRUTH_TEST: ALL & !ULTIPA, "IS TRUE or IS FALSE", "write `= true` or `= false`";
    TYPE_TEST: EMBEDDED_CYPHER, "such IS test", "compare `typeof(x)`";
    COLON_TYPE_TEST: EMBEDDED_CYPHER | GRAFEO, "`::`", "use a conversion function";
    CAST: NEO4J | FALKORDB, "CAST", "use `toInteger`, `toFloat`, `toString` or `date`";
    TYPED_LITERAL: CYPHER, "typed literals", "write `date('2020-01-31')`";
    EXTENDED_CASE: EMBEDDED_CYPHER | GRAFEO, "lists or operators after WHEN", "write `CASE WHEN x IN [1, 2] THEN`";
    LET_EXPRESSION: CYPHER, "LET expressions", "name the value in a WITH";
    TRIM_FROM: EMBEDDED_CYPHER, "`trim(… FROM …)`", "use `trim(x)`, `ltrim(x)` or `rtrim(x)`";
    COLON_SLICE: NEO4J | FALKORDB | GRAFEO, "`[a:b]` slices", "write `[a..b]`";
    OLD_COMPREHENSION: ALL, "`filter()` or `extract()`", "write `[x IN list WHERE … | …]`";
    NAMED_ARGUMENT: ALL & !LADYBUG, "named arguments", "pass the values in order, or in a map";
    LAMBDA: ALL & !LADYBUG, "`x -> …` functions", "write `[x IN list WHERE … | …]`";
    STAR_PROPERTY: ALL & !LADYBUG, "`n.*`", "return `n` or `properties(n)`";
    MAP_PROJECTION: LADYBUG | GQL, "map projections", "write `{name: n.name}`";
    LIST_COMPREHENSION: LADYBUG, "list comprehensions", "use `list_filter(list, x -> …)` and `list_transform(list, x -> …)`";
    REDUCE: LADYBUG, "`reduce`", "use `list_sum(list)` or `list_reduce(list, (a, b) -> …)`";
    PATTERN_COMPREHENSION: LADYBUG | GRAFEO, "pattern comprehensions", "use OPTIONAL MATCH and `collect`";
    PATTERN_PREDICATE: GQL, "bare patterns as conditions", "write `EXISTS { MATCH (a)-[:T]->() }`";
    PATTERN_SIZE: ALL & !FALKORDB, "`size(pattern)`", "write `COUNT { MATCH (a)-[:T]->() }`";
    PATTERN_VALUE: NEO4J | GQL, "patterns as values", "write `EXISTS { MATCH … }` or `COUNT { MATCH … }`";
    NESTED_PATTERN_TEST: FALKORDB, "pattern tests except those joined by AND, OR and NOT in a WHERE", "write `size((a)-[:T]->()) > 0` in a WITH or RETURN";
    PATTERN_OUTSIDE_ITEM: FALKORDB, "pattern values outside WITH and RETURN items", "write `WITH a, size([(a)-[:T]->(b) WHERE … | 1]) AS n WHERE n > 0`";
    LIST_PROPERTY: CYPHER, "properties of lists", "take each item's property in turn";
    RELATIONSHIP_LIST: EMBEDDED_CYPHER, "lists as values of variable-length relationships", "write `relationships(r)`";
    LOOSE_LENGTH: CYPHER, "one function for both paths and lists", "write `length(path)`, and `size(x)` for a list or string";
    COERCION: NEO4J | FALKORDB, "comparison of strings with numbers or dates", "convert the string";
    BUILT_IN_PROPERTY: LADYBUG, "built-in properties except on a list's items", "write `id(n)` or `label(n)`";
    TEXT_KEY: ALL & !LADYBUG, "quoted keys", "use backticks";
    ZERO_COUNT: LADYBUG, "rows for a COUNT {} of 0 unless a property of the outer node is read", "use OPTIONAL MATCH and `count`";
    INDEX_ZERO: LADYBUG, "index 0: lists and strings are 1-based", "add 1 to every list index and substring start";
    LABEL_LIST: LADYBUG, "list of labels", "write `label(n)`";
    EMPTY_MAP: LADYBUG, "empty maps", "leave it out";
    ENCLOSED_AGGREGATE: GRAFEO, "aggregates inside lists, maps or `[…]`", "name the aggregate in a WITH first";
    KEY_BESIDE_AGGREGATE: FALKORDB, "grouped property beside an aggregate", "aggregate in a WITH first";
    OWNER_BESIDE_AGGREGATE: LADYBUG, "grouped node's property beside an aggregate", "aggregate in a WITH first";
    UNDIRECTED_SHORTEST: FALKORDB, "`shortestPath()` without a direction", "write `WITH a, b MATCH p = allShortestPaths((a)-[*]-(b))`";
    ID_AS_ELEMENT: CYPHER, "ids in place of nodes", "match the node by its id";
    RELATIONSHIP_LABELS: NEO4J | FALKORDB | GRAFEO, "labels on relationships", "write `type(r)`";
    NEW_NAME_IN_PATTERN: NEO4J | FALKORDB, "new variables in a pattern used as a value", "leave the node unnamed, or MATCH it first";
    EXISTS_PATTERN: EMBEDDED_CYPHER | GRAFEO, "`exists(pattern)`", "write the pattern as an existence test";
    EXISTS_PROPERTY: NEO4J | LADYBUG, "`exists(property)`", "write `n.name IS NOT NULL`";
    SUBQUERY_EXPRESSION: FALKORDB, "`EXISTS {}` or `COUNT {}`", "write `WHERE (a)-[:T]->()` or `size([(a)-[:T]->(b) WHERE … | 1])`";
    COLLECT_SUBQUERY: ALL & !NEO4J, "`COLLECT {}`", "use OPTIONAL MATCH and `collect`";
    VALUE_SUBQUERY: CYPHER, "`VALUE {}`", "compute the value first and carry it with WITH";
    BARE_SUBQUERY: LADYBUG, "subqueries without MATCH", "write `{ MATCH (a)-[:T]->() }`";
    SEVERAL_MATCHES: LADYBUG, "second MATCH in EXISTS or COUNT", "separate the patterns with a comma";
    LONG_SUBQUERY: LADYBUG | GRAFEO, "clauses except MATCH and WHERE in EXISTS or COUNT", "keep only `MATCH … WHERE …`";
    ROUND_SUBQUERY: ALL & !ULTIPA, "`EXISTS (MATCH …)`", "write `EXISTS { MATCH … }`";
    KEY_INDEX: LADYBUG, "`n['name']`", "write `n.name`";
    LABEL_TEST: LADYBUG, "`n:Label` conditions", "write `label(n) = 'Label'`";
    TYPE_AS_LABEL: EMBEDDED_CYPHER | GRAFEO, "label tests on relationships", "write `type(r) = 'TYPE'`";
    IS_LABELED: OLDER_CYPHER, "IS LABELED", "write `n:Label`";
    TEMPORAL_FIELD: LADYBUG | GRAFEO, "fields of dates", "use the function that returns that field";
    INFINITY: ALL & !NEO4J, "INF or NAN", "use a large number";
    ALL_REDUCE: ALL & !CYPHER_25, "`allReduce`", "use `reduce` and `all`";
    ITEM_FILTER: ALL & !ULTIPA, "FILTER in a comprehension", "write WHERE";
    FULL_TEXT: ALL & !ULTIPA, "`~index` searches", "use CONTAINS on a property";
}

// Patterns
features! {
    IS_TYPE: GRAFEO, "IS before a type, or in a condition", "write `:`";
    ANONYMOUS_IS: GRAFEO, "IS on a node without a name", "name the node";
    LEADING_IS: GRAFEO, "IS on a path's first node, where it ignores it", "write `(n:A)` or `(n WHERE n:A OR n:B)`";
    LABEL_IN_GROUP: GRAFEO, "labels in a repeated group, where it ignores them", "write `-[:T]->{1,3}`";
    IS_LABEL: EMBEDDED_CYPHER, "`IS Label`", "write `:Label`";
    SEVERAL_LABELS: LADYBUG, "nodes with several labels", "name one label";
    LABEL_TEST_ALGEBRA: FALKORDB | GRAFEO, "label expressions in conditions", "write `n:A OR n:B`";
    NODE_COLON_CHOICE: ALL & !LADYBUG, "`|:`", "write `:A|B`";
    OMITTED_NODE: ALL & !ULTIPA, "relationships without a node at each end", "write `()`";
    ADJACENT_NODES: CYPHER, "adjacent node patterns", "separate patterns with a comma";
    LABEL_CHOICE: FALKORDB, "`:A|B` on nodes", "write `WHERE n:A OR n:B`";
    LABEL_ALGEBRA: EMBEDDED_CYPHER, "label expressions", "test the label or type in WHERE";
    COLON_ALGEBRA: GRAFEO, "label expressions after `:`", "write `(n IS A|B)`";
    TYPE_ALGEBRA: EMBEDDED_CYPHER | GRAFEO, "`!`, `&` or `%` on relationships", "test the type in WHERE";
    COLON_CHOICE: GQL, "`|:`", "write `:A|B`";
    NAMED_COLON_CHOICE: NEO4J, "`|:` beside a variable, properties or a length", "write `:A|B`";
    INLINE_WHERE: EMBEDDED_CYPHER, "WHERE inside a pattern", "put it after the pattern";
    QUANTIFIER: EMBEDDED_CYPHER, "quantifiers", "write `-[:T*1..3]->`";
    STAR_LENGTH: ULTIPA, "`*1..3`", "write `-[:T]->{1,3}`";
    GROUP: EMBEDDED_CYPHER, "groups in a pattern", "write `-[:T*1..3]->`";
    BRACKETED_PATH: FALKORDB, "parentheses around a path", "drop them";
    SELECTOR: EMBEDDED_CYPHER, "path selectors", "use its shortest-path form";
    CHEAPEST: ALL & !ULTIPA, "CHEAPEST, KHOP or COST", "use a shortest-path algorithm";
    PATH_MODE: OLDER_CYPHER, "path modes", "drop it";
    SIMPLE_MODE: CYPHER, "SIMPLE paths", "drop it";
    DYNAMIC_LABEL: ALL & !NEO4J, "`$(…)` labels", "write the label or type itself";
    ONTOLOGY_LABEL: ALL & !ULTIPA, "`@prefix:Class` labels", "write `:Label`";
    MATCH_MODE: EMBEDDED_CYPHER, "match modes", "drop it";
    SHORTEST_FUNCTION: LADYBUG | ULTIPA, "`shortestPath()`", "use its shortest-path form";
    SHORTEST_IN_MATCH: FALKORDB, "`shortestPath()` in MATCH", "write `MATCH (a), (b) WITH a, b MATCH p = allShortestPaths((a)-[*]-(b)) RETURN p LIMIT 1`";
    SHORTEST_OF_NEW_NODES: FALKORDB, "shortest paths between nodes of the same clause", "write `MATCH (a), (b) WITH a, b MATCH p = allShortestPaths((a)-[*]-(b))`";
    SHORTEST_VALUE: LADYBUG | GQL, "`shortestPath()` as a value", "bind the path in a MATCH";
    RECURSIVE_OPTIONS: ALL & !LADYBUG, "options after `*`", "use its shortest-path form, or filter in WHERE";
    ENDLESS_WALK: GRAFEO, "termination for an unbounded undirected path", "give it an upper bound, or put TRAIL before the path";
    LONG_PATH: LADYBUG, "paths longer than 30 hops", "write `*1..30`";
    SHORT_ARROW: CYPHER, "one-dash arrows", "write `-->`, `<--` or `--`";
    LONE_DASH: CYPHER | GRAFEO, "`-` between nodes", "write `-[]-`";
    TILDE: CYPHER, "`~` in patterns", "write `-[]-`";
    BOTH_ARROWS: LADYBUG | GRAFEO, "arrows with two heads", "write `-[]-`";
    REPEATED_RELATIONSHIP: CYPHER, "way to match one relationship twice in a pattern", "give the second another name";
}

// Clauses
features! {
    CALL_SUBQUERY: LADYBUG, "`CALL {}`", "chain the parts with WITH";
    CALL_IMPORTS: FALKORDB, "`CALL (x) {}`", "write `CALL { WITH x … }`";
    CALL_SEES_OUTSIDE: CYPHER, "outer variables in `CALL {}`", "import them";
    OPTIONAL_CALL: EMBEDDED_CYPHER, "OPTIONAL CALL", "use OPTIONAL MATCH";
    LET: OLDER_CYPHER, "LET", "write `WITH *, value AS name`";
    FILTER: OLDER_CYPHER, "FILTER", "write `WITH * WHERE`";
    SECOND_WHERE: CYPHER, "WHERE as a clause of its own", "write `WITH * WHERE`";
    FOR: OLDER_CYPHER, "FOR", "write `UNWIND list AS x`";
    UNWIND: ULTIPA, "UNWIND", "write `FOR x IN list`";
    NEXT: OLDER_CYPHER, "NEXT", "use WITH in place of RETURN";
    NEXT_YIELD: ALL & !ULTIPA, "YIELD after NEXT", "return only those columns";
    ORDINALITY: CYPHER, "WITH ORDINALITY", "write `UNWIND range(0, size(list) - 1) AS i`";
    BRANCHES: ALL & !CYPHER_25, "WHEN or braces around a query", "use CASE, or UNION with a WHERE on each side";
    SEARCH: ALL & !CYPHER_25, "SEARCH", "call the index's procedure";
    OPTIONAL_BLOCK: ALL & !ULTIPA, "`OPTIONAL { … }`", "write one OPTIONAL MATCH";
    ALL_ITEMS: OLDER_CYPHER | GRAFEO, "ALL after WITH or RETURN", "drop it";
    ALL_VALUES: EMBEDDED_CYPHER | GRAFEO, "ALL before an argument", "drop it";
    LET_AGGREGATE: ALL & !ULTIPA, "aggregates in LET", "use WITH";
    GROUP_BY: OLDER_CYPHER, "GROUP BY", "drop it: what is returned beside an aggregate is the group";
    HAVING: CYPHER, "HAVING", "write `WITH x, count(*) AS n WHERE n > 1 RETURN x, n`";
    LONG_DIRECTION: GRAFEO, "ASCENDING or DESCENDING", "write ASC or DESC";
    NULLS_ORDER: CYPHER, "NULLS FIRST or NULLS LAST", "sort by `x IS NULL` first";
    OFFSET: EMBEDDED_CYPHER, "OFFSET", "write SKIP";
    LOOSE_PAGE: EMBEDDED_CYPHER, "ORDER BY, SKIP or LIMIT here", "put `WITH *` before it";
    LIMIT_BEFORE_SKIP: ALL, "SKIP after LIMIT", "write `SKIP a LIMIT b`";
    COMPUTED_LIMIT: FALKORDB | GRAFEO, "computed SKIP or LIMIT", "write a number";
    ORDER_WITHOUT_LIMIT: LADYBUG, "ORDER BY without LIMIT in a WITH", "sort in the RETURN, or add a LIMIT";
    ORDER_BY_ELEMENT: LADYBUG, "order on nodes, relationships or their ids", "sort by a property";
    ORDER_BEHIND_DISTINCT: ALL & !FALKORDB, "order by what DISTINCT drops", "return it too";
    SET_OPERATORS: CYPHER, "EXCEPT, INTERSECT or OTHERWISE", "use a condition on one MATCH";
    MIXED_UNION: CYPHER, "mix of UNION and UNION ALL", "use one of them";
    UNION_BY_POSITION: ALL & !LADYBUG, "UNION of differently named columns", "give both sides the same names with AS";
    LEADING_WITH: GRAFEO, "WITH at the start of a query", "write `LET x = …`";
    WHERE_BEHIND_WITH: LADYBUG | GRAFEO, "WHERE on what its WITH drops", "carry it in the WITH";
    REPEATED_COLUMN: ALL & !LADYBUG, "two columns of one name", "rename one with AS";
    MATCH_AFTER_OPTIONAL: FALKORDB, "MATCH directly after OPTIONAL MATCH", "put `WITH *` between them";
    MATCH_YIELD: ALL & !ULTIPA, "YIELD after MATCH", "use WITH";
    IMPLICIT_YIELD: ALL & !LADYBUG, "columns without YIELD", "write `CALL … YIELD column`";
    LEADING_CALL: GRAFEO, "clause except RETURN after a leading CALL", "write `CALL … YIELD x RETURN x NEXT MATCH …`";
    STAR_WITH_ITEMS: GRAFEO, "`*` beside other items", "list the variables";
    GROUP_BY_IN_WITH: GRAFEO, "GROUP BY in a WITH", "write `RETURN … GROUP BY … NEXT`";
    RELATIONSHIP_AS_PATTERN: EMBEDDED_CYPHER, "way to match a relationship that is already bound", "carry its end nodes instead";
    PAGED_CALL: ALL & !ULTIPA, "ORDER BY or LIMIT at the end of a CALL", "end with RETURN";
    WHERE_REPEATS_ITEM: EMBEDDED_CYPHER | GRAFEO, "WHERE on an expression that its WITH has named", "use its name";
    TABLES: ALL & !LADYBUG, "tables", "create nodes with the new label";
    BARE_CALL: LADYBUG, "CALL without RETURN", "add `RETURN *`";
    REBINDING: CYPHER, "variable redeclaration", "use another name";
    FINISH: EMBEDDED_CYPHER, "FINISH", "end with RETURN";
    SELECT: ALL & !GRAFEO, "SELECT", "write `MATCH … RETURN`";
    USING_HINT: ALL & !NEO4J, "USING hints", "drop it";
    JOIN_HINT: ALL & !LADYBUG, "HINT", "drop it";
    CYPHER_PREFIX: LADYBUG | GQL, "CYPHER prefix", "drop it";
}
