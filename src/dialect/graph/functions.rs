//! The functions that have no side effects and access nothing outside the graph.
//!
//! An entry's detail is its arity: one digit, or the minimum and maximum, where 9 means unbounded. The default is 1, or
//! unbounded in a namespace. `!` marks a function that reads graph data beyond its arguments' values.

use super::name_table::NameTable;
use crate::text::WordSet;

const COMMON: &str = "abs acos asin atan atan2:2 avg ceil coalesce:19 collect cos count degrees floor id keys \
    labels left:2 length log log10 max min nodes percentileCont:2 percentileDisc:2 pi:0 radians range:23 relationships \
    replace:3 reverse right:2 sign sin size sqrt sum tan toLower toUpper";

const OPEN_CYPHER: &str = "date:01 duration endNode exists exp head last localdatetime:01 localtime:01 ltrim properties \
    rand:0 round rtrim split:2 startNode stDev stDevP substring:23 tail timestamp:0 toBoolean toFloat toInteger toString \
    trim type";

const NEO4J_AND_FALKORDB: &str = "cot e:0 haversin isEmpty point randomUUID:0 toBooleanList toBooleanOrNull toFloatList \
    toFloatOrNull toIntegerList toIntegerOrNull toStringList toStringOrNull";

const NEO4J_OWN: &str = "btrim:12 char_length character_length cosh coth datetime:02 date:02 duration:12 elementId isNaN \
    localdatetime:02 localtime:02 lower ltrim:12 normalize:12 nullIf:2 round:13 rtrim:12 sinh tanh time:02 trim:12 upper \
    valueType db.nameFromElementId:1! \
    date. realtime statement transaction truncate \
    datetime. fromepoch fromepochmillis realtime statement transaction truncate \
    localdatetime. realtime statement transaction truncate localtime. realtime statement transaction truncate \
    time. realtime statement transaction truncate duration. between inDays inMonths inSeconds \
    point. distance withinBBox vector.similarity. cosine euclidean \
    gds.similarity. cosine euclidean euclideanDistance jaccard overlap pearson \
    gds.util. asNode:! asNodes:! infinity isFinite isInfinite NaN nodeProperty:! gds. version graph.exists:! \
    gds.alpha.linkprediction. adamicAdar:! commonNeighbors:! preferentialAttachment:! resourceAllocation:! \
    sameCommunity:! totalNeighbors:!";

const CYPHER_25_OWN: &str = "cardinality ceiling collect_list duration_between:2 format:12 ln local_datetime:02 \
    local_time:02 path_length percentile_cont:2 percentile_disc:2 property_exists:2 stdev_pop stdev_samp uuid:02 vector:3 \
    vector_dimension_count vector_distance:3 vector_norm:2 zoned_datetime:02 zoned_time:02 \
    coll. distinct flatten indexOf insert max min remove sort string. indexOf join regexReplace \
    uuid. leastSignificantBits mostSignificantBits";

const APOC: &str = "apoc. version any.properties:! any.property:! bitwise.op data.url label.exists:! \
    apoc.agg. first graph:! last maxItems median minItems nth percentiles product slice statistics \
    apoc.coll. avg combinations contains containsAll containsAllSorted containsDuplicates containsSorted different \
    disjunction dropDuplicateNeighbors duplicates duplicatesWithCount fill flatten frequencies frequenciesAsMap indexOf \
    insert insertAll intersection isEqualCollection max min occurrences pairs pairsMin pairWithOffset partition \
    randomItem randomItems remove removeAll reverse runningTotal set shuffle sort sortMaps sortMulti sortNodes:! \
    sortText stdev subtract sum sumLongs toSet union unionAll zip \
    apoc.convert. fromJsonList fromJsonMap getJsonProperty:! getJsonPropertyMap:! toBoolean toFloat toInteger toJson:! \
    toList toMap toNode:! toNodeList:! toRelationship:! toRelationshipList:! toSet toSortedJsonMap toString \
    apoc.date. add convert convertFormat currentTimestamp field fields format fromISO8601 parse systemTimezone \
    toISO8601 toYears apoc.diff. maps nodes:! apoc.json. path \
    apoc.map. clean flatten fromLists fromNodes:! fromPairs fromValues get groupBy groupByMulti merge mergeList mget \
    removeKey removeKeys setEntry setKey setLists setPairs setValues sortedProperties submap unflatten values \
    apoc.math. cosh coth csch maxByte maxDouble maxInt maxLong minByte minDouble minInt minLong round sech sigmoid \
    sigmoidPrime sinh tanh apoc.meta.cypher. isType type types \
    apoc.node. degree:! degree.in:! degree.out:! id labels relationship.exists:! relationship.types:! \
    relationships.exist:! apoc.nodes. connected:! isDense:! relationship.types:! relationships.exist:! \
    apoc.number. arabicToRoman format parseFloat parseInt romanToArabic exact.add exact.div exact.mul exact.sub \
    exact.toExact exact.toFloat exact.toInteger apoc.path. combine:! create:! elements:! slice:! \
    apoc.rel. endNode:! id startNode:! type apoc.scoring. existence pareto \
    apoc.temporal. format formatDuration toZonedTemporal \
    apoc.text. base64Decode base64Encode base64UrlDecode base64UrlEncode byteCount bytes camelCase capitalize \
    capitalizeAll charAt clean code compareCleaned decapitalize decapitalizeAll distance doubleMetaphone format \
    fuzzyMatch hammingDistance hexCharAt hexValue indexesOf indexOf jaroWinklerDistance join levenshteinDistance \
    levenshteinSimilarity lpad phonetic random regexGroups regexGroupsByName regreplace repeat replace rpad slug \
    snakeCase sorensenDiceSimilarity split swapCase toCypher toUpperCase upperCamelCase urldecode urlencode \
    apoc.util. compress decompress md5 sha1 sha256 sha384 sha512";

const FALKORDB_OWN: &str = "distance:2 hasLabels:2! indegree:19! intern outdegree:19! pow:2 prev toJSON:1! typeOf vecf32 \
    date.transaction localdatetime.transaction localtime.transaction list. dedup insert insertListElements remove sort \
    string. join matchRegEx replaceRegEx vec. cosineDistance euclideanDistance";

const LADYBUG_OWN: &str = "array_append:2 array_cat:2 array_concat:2 array_contains:2 array_cosine_similarity:2 \
    array_cross_product:2 array_distance:2 array_dot_product:2 array_extract:2 array_has:2 array_indexof:2 \
    array_inner_product:2 array_position:2 array_prepend:2 array_push_back:2 array_push_front:2 array_slice:3 \
    array_squared_distance:2 array_value:19 bitshift_left:2 bitshift_right:2 bitwise_and:2 bitwise_or:2 bitwise_xor:2 \
    blob cardinality cast:2 cbrt ceiling century concat:19 concat_ws:19 constant_or_null:2 contains:2 cost cot count_if \
    current_date:0 current_timestamp:0 date date_part:2 date_trunc:2 datepart:2 datetrunc:2 dayname decode duration \
    element_at:2 encode end_node ends_with:2 epoch_ms equals:2 even factorial gamma gen_random_uuid:0 greater_than:2 \
    greater_than_equals:2 greatest:2 hash histogram:13 ifnull:2 initcap internal_id:2 interval is_acyclic is_trail label \
    last_day lcase least:2 less_than:2 less_than_equals:2 levenshtein:2 lgamma list_any_value list_append:2 list_cat:2 \
    list_concat:2 list_contains:2 list_creation:09 list_distinct list_element:2 list_extract:2 list_filter:2 list_has:2 \
    list_has_all:2 list_has_any:2 list_indexof:2 list_max list_min list_position:2 list_prepend:2 list_product \
    list_reduce:2 list_reverse list_reverse_sort:12 list_slice:3 list_sort:13 list_sum list_to_string:2 \
    list_transform:2 list_unique ln log2 lower lpad:3 ltrim make_date:3 map:2 map_extract:2 map_keys map_values md5 \
    monthname negate not_equals:2 nullif:2 octet_length offset pow:2 prefix:2 properties:12 random:0 regexp_extract:23 \
    regexp_extract_all:23 regexp_full_match:2 regexp_matches:2 regexp_replace:34 regexp_split_to_array:2 rels repeat:2 \
    round:2 rowid rpad:3 rtrim sha256 split_part:3 start_node starts_with:2 str_split:2 string string_split:2 \
    string_to_array:2 struct_extract:2 struct_pack:19 substr:3 substring:3 suffix:2 time_bucket:2 timestamp to_blob \
    to_bool to_date to_days to_double to_epoch_ms to_float to_hours to_int128 to_int16 to_int32 to_int64 to_int8 \
    to_interval to_microseconds to_milliseconds to_minutes to_months to_seconds to_serial to_string to_timestamp \
    to_uint128 to_uint16 to_uint32 to_uint64 to_uint8 to_uuid to_years trim typeof ucase union_extract:2 union_tag \
    union_value upper uuid";

const ISO_GQL: &str = "all_different:19 byte_length cardinality ceiling char_length collect_list current_date:0 \
    current_time:0 current_timestamp:0 datetime:01 day element_id hour ln local_datetime:01 local_time:01 lower minute \
    month normalize:12 now:0 nullif:2 octet_length path_length percentile_cont:2 percentile_disc:2 pow:2 power:2 \
    property_exists:2 same:19 second stddev stddev_pop stddev_samp time:01 trim:12 upper var_pop var_samp variance year \
    zoned_datetime:01 zoned_time:01";

const GRAFEO_OWN: &str = "charLength corr:2 cosine_distance:2 cosine_similarity:2 covar_pop:2 covar_samp:2 date_trunc:2 \
    dot_product:2 edges elementId end_node euclidean_distance:2 group_concat:12 hasLabel:2! info:0! isAcyclic isSimple \
    isTrail listagg:12 log2 manhattan_distance:2 property_values:1! random:0 regr_avgx:2 regr_avgy:2 regr_count:2 \
    regr_intercept:2 regr_r2:2 regr_slope:2 regr_sxx:2 regr_sxy:2 regr_syy:2 sample schema:0! start_node string_join:2 \
    text_match:2! text_score:2! toBool toDate:01 toDatetime:01 toDecimal:13 toDuration toInt toList toTime:01 \
    toZonedDatetime:01 toZonedTime:01 truncate:2 vector";

const ULTIPA_OWN: &str = "append:2 btrim:12 character_length collect_distinct cosh cot date_add:3 date_diff:3 \
    date_format:2 day_of_week difference:2 distance:2 duration_between:2 edge_ids elements ids internal_id \
    intersection:2 list_contains:2 list_union:2 log:12 ltrim:12 mod:2 node_ids pedges pnodes point:12 point3d:13 \
    point_get:2 round:12 rtrim:12 sinh tanh values base64 contains:2 e:0 ends_with:2 hex list_filter:4 list_sort:13 \
    random:0 starts_with:2 table:19 to_boolean to_float to_integer to_list to_map:09 to_string toList toMap:09 \
    trim_sc_both:2 trim_sc_leading:2 trim_sc_trailing:2 type_of typeOf unbase64 unhex \
    current_graph:0 current_user:0! local_timestamp:0 \
    ai. add cosine dimension distance dot euclidean magnitude normalize scale subtract to_list toList vector \
    db. edge_labels:! edgeLabels:! label_property:! labelProperty:! node_labels:! nodeLabels:! overview:! stats:! \
    license:! plugins:! version";

pub(super) static CYPHER_5: NameTable = NameTable::new(&[COMMON, OPEN_CYPHER, NEO4J_AND_FALKORDB, NEO4J_OWN, APOC]);
pub(super) static CYPHER_25: NameTable =
    NameTable::new(&[COMMON, OPEN_CYPHER, NEO4J_AND_FALKORDB, NEO4J_OWN, APOC, CYPHER_25_OWN]);
pub(super) static FALKORDB: NameTable = NameTable::new(&[COMMON, OPEN_CYPHER, NEO4J_AND_FALKORDB, FALKORDB_OWN]);
pub(super) static LADYBUG: NameTable = NameTable::new(&[COMMON, LADYBUG_OWN]);
pub(super) static GRAFEO: NameTable = NameTable::new(&[COMMON, OPEN_CYPHER, ISO_GQL, GRAFEO_OWN]);
pub(super) static ULTIPA: NameTable = NameTable::new(&[COMMON, OPEN_CYPHER, ISO_GQL, ULTIPA_OWN]);

pub(crate) const BARE_FUNCTIONS: WordSet =
    WordSet("current_date current_time current_timestamp local_time local_timestamp current_graph current_user");

/// Groups of names that are equivalent for the same arguments, on every engine that has them.
const SYNONYMS: &str = "toLower lower lcase,toUpper upper ucase,toString to_string,toFloat to_double,\
    toInteger toInt,size char_length character_length len,collect collect_list array_agg,stDev stddev stddev_samp,\
    stDevP stddev_pop,percentileCont percentile_cont,percentileDisc percentile_disc,relationships rels edges pedges,\
    nodes pnodes,startNode start_node,endNode end_node,elementId element_id,rand random,ceil ceiling,pow power,\
    length path_length,coalesce ifnull nvl,randomUUID gen_random_uuid,ln log,date current_date,\
    datetime current_timestamp now,point.distance distance,type label,avg average mean";

/// Approximate replacements for functions that some engine lacks.
const SUBSTITUTES: &str = "toInteger to_int64,toBoolean to_bool,split string_split,\
    datetime localdatetime,elementId id,year date_part,month date_part,\
    day date_part,head list_extract,last list_extract,tail list_slice,substr substring,apoc.coll.toSet list_distinct,\
    apoc.coll.toSet list.dedup,apoc.text.join string.join,apoc.text.join string_join,apoc.text.join list_to_string";

/// Alternatives to the function `name`: equivalent ones if `exact`, otherwise approximate ones.
pub(crate) fn list_alternatives(name: &str, exact: bool) -> impl Iterator<Item = &'static str> {
    let groups = if exact { SYNONYMS } else { SUBSTITUTES }.split(',');
    groups.filter(move |group| WordSet(group).contains(name)).flat_map(|group| group.split(' '))
}

/// An allowed function.
#[derive(Clone, Copy)]
pub(crate) struct FunctionSignature {
    pub min_arguments: usize,
    pub max_arguments: usize,
    /// Whether it reads more of the graph than its arguments' values.
    pub reads_graph: bool,
}

impl FunctionSignature {
    pub(super) fn parse(name: &str, detail: &str) -> Self {
        let count = |digit: u8| if digit == b'9' { usize::MAX } else { usize::from(digit - b'0') };
        let (min, max) = match *detail.trim_end_matches('!').as_bytes() {
            [exact] => (count(exact), count(exact)),
            [min, max] => (count(min), count(max)),
            _ if name.contains('.') => (0, usize::MAX),
            _ => (1, 1),
        };
        Self { min_arguments: min, max_arguments: max, reads_graph: detail.ends_with('!') }
    }

    pub(crate) fn accepts_argument_count(self, count: usize) -> bool {
        (self.min_arguments..=self.max_arguments).contains(&count)
    }
}
