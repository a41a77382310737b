//! The `GraphDialectSpec` of each engine.

use super::{GraphDialectSpec, algorithms, feature, functions, procedures, reserved};

pub(super) static NEO4J: GraphDialectSpec = GraphDialectSpec {
    bit: feature::CYPHER_25,
    title: "Neo4j",
    reserved: &reserved::CYPHER,
    functions: &functions::CYPHER_25,
    procedures: &procedures::NEO4J,
    streaming_algorithms: &procedures::GDS_ALGORITHMS,
    algorithms: algorithms::NEO4J,
    ignores_case: false,
    max_nesting_depth: 48,
    built_in_properties: &[],
    shortest_path_help: "write `MATCH p = shortestPath((a)-[*..15]-(b))`",
    supports_backticks_in_names: true,
    supports_schema_ddl: false,
    supports_zone_arguments: true,
    supports_bare_current_date: false,
    has_zoned_timestamps: true,
    local_time_function: "localtime",
    local_timestamp_syntax: ("localdatetime", 'T'),
    notes: "Cypher 5: count with COUNT { (a)-->() }, not size(pattern). Compare dates with date('2020-01-31').",
};

pub(super) static CYPHER_5: GraphDialectSpec =
    GraphDialectSpec { bit: feature::CYPHER_5, functions: &functions::CYPHER_5, ..NEO4J };

pub(super) static FALKORDB: GraphDialectSpec = GraphDialectSpec {
    bit: feature::FALKORDB,
    title: "FalkorDB",
    reserved: &reserved::CYPHER,
    functions: &functions::FALKORDB,
    procedures: &procedures::FALKORDB,
    streaming_algorithms: &procedures::NONE,
    algorithms: algorithms::FALKORDB,
    ignores_case: false,
    max_nesting_depth: 14,
    built_in_properties: &[],
    shortest_path_help: "write `MATCH (a), (b) WITH a, b MATCH p = allShortestPaths((a)-[*]-(b))`",
    supports_backticks_in_names: false,
    supports_schema_ddl: false,
    supports_zone_arguments: false,
    supports_bare_current_date: false,
    has_zoned_timestamps: false,
    local_time_function: "localtime",
    local_timestamp_syntax: ("localdatetime", 'T'),
    notes: "No =~, EXISTS {}, COUNT {}, datetime() or APOC. Test a pattern with WHERE (a)-[:T]->(); count one with \
        size((a)-[:T]->()) in WITH or RETURN.",
};

pub(super) static LADYBUG: GraphDialectSpec = GraphDialectSpec {
    bit: feature::LADYBUG,
    title: "Ladybug",
    reserved: &reserved::LADYBUG,
    functions: &functions::LADYBUG,
    procedures: &procedures::LADYBUG,
    streaming_algorithms: &procedures::NONE,
    algorithms: algorithms::LADYBUG,
    ignores_case: true,
    max_nesting_depth: 18,
    built_in_properties: &["_id", "_label", "_src", "_dst"],
    shortest_path_help: "write `MATCH p = (a)-[* SHORTEST 1..15]-(b)`",
    supports_backticks_in_names: true,
    supports_schema_ddl: true,
    supports_zone_arguments: false,
    supports_bare_current_date: false,
    has_zoned_timestamps: true,
    local_time_function: "local_time",
    local_timestamp_syntax: ("timestamp", ' '),
    notes: "Kuzu's Cypher: label(x), CAST(x AS DOUBLE), date_part('year', d). Lists and substring count from 1. \
        No CALL {} or pattern comprehensions; count with OPTIONAL MATCH. ORDER BY in WITH needs LIMIT. Paths may repeat edges; bound them.",
};

pub(super) static GRAFEO: GraphDialectSpec = GraphDialectSpec {
    bit: feature::GRAFEO,
    title: "Grafeo",
    reserved: &reserved::GQL,
    functions: &functions::GRAFEO,
    procedures: &procedures::GRAFEO,
    streaming_algorithms: &procedures::NONE,
    algorithms: algorithms::GRAFEO,
    ignores_case: false,
    max_nesting_depth: 48,
    built_in_properties: &[],
    shortest_path_help: "write `MATCH p = ANY SHORTEST (a)-[]-{1,15}(b)`",
    supports_backticks_in_names: true,
    supports_schema_ddl: false,
    supports_zone_arguments: false,
    supports_bare_current_date: false,
    has_zoned_timestamps: true,
    local_time_function: "local_time",
    local_timestamp_syntax: ("local_datetime", 'T'),
    notes: "Repeat with a bound: -[:T]->{1,3}. Test a pattern with EXISTS { MATCH … }. Dates: date('2020-01-31'), year(d).",
};

pub(super) static ULTIPA: GraphDialectSpec = GraphDialectSpec {
    bit: feature::ULTIPA,
    title: "Ultipa",
    reserved: &reserved::GQL,
    functions: &functions::ULTIPA,
    procedures: &procedures::ULTIPA,
    streaming_algorithms: &procedures::ULTIPA,
    algorithms: algorithms::ULTIPA,
    ignores_case: false,
    max_nesting_depth: 48,
    built_in_properties: &["_id", "_uuid", "_from", "_to"],
    shortest_path_help: "write `MATCH p = ANY SHORTEST (a)-[]-{1,15}(b)`",
    supports_backticks_in_names: true,
    supports_schema_ddl: false,
    supports_zone_arguments: false,
    supports_bare_current_date: true,
    has_zoned_timestamps: true,
    local_time_function: "local_time",
    local_timestamp_syntax: ("local_datetime", 'T'),
    notes: "GQL, not Cypher: LET, FILTER, FOR x IN list, RETURN … NEXT, GROUP BY, collect_list. Repeat with \
        -[:T]->{1,3}. Test a pattern with EXISTS { MATCH … }.",
};
