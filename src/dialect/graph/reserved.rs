//! Reserved words, which need backticks as identifiers. Those marked `:v` are reserved only as variable names.

use super::name_table::NameTable;

const VALUES: &str = "true:v false:v null:v";

pub(super) static CYPHER: NameTable = NameTable::new(&[VALUES]);

pub(super) static LADYBUG: NameTable = NameTable::new(&["acyclic all and any asc ascending case cast column \
    commit_skip_checkpoint create csr dbtype default desc descending distinct else end ends exists false for glob group \
    headers hint in index install join macro multi_join none not null on only optional options or order primary profile \
    rollback_skip_checkpoint shortest single sorted starts table then trail true union unwind when where with wshortest \
    xor"]);

pub(super) static GQL: NameTable = NameTable::new(&[
    VALUES,
    "acyclic cast except for group groups intersect offset ordinality otherwise remove shortest simple trail union walk \
     xor as:v call:v case:v contains:v create:v current_graph:v current_property_graph:v current_schema:v delete:v \
     detach:v distinct:v ends:v exists:v home_graph:v home_property_graph:v home_schema:v insert:v let:v like:v match:v \
     merge:v nodetach:v not:v on:v optional:v return:v session_user:v starts:v unwind:v where:v with:v yield:v",
]);
