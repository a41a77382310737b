//! Looks up all of a query's compared literals, with the cheapest searches first.

use super::lookup_reader::{LookupReader, Values};
use super::value_lookup::{Depth, FieldLookup};
use crate::check::{Comparison, Context};
use crate::error::Result;
use crate::ground::values::TextField;

pub(super) const MAX_FIELDS: usize = 16;
const MAX_LITERALS: usize = 256;
const MAX_LITERAL_BYTES: usize = 256;

/// One comparison and the result of its look-up.
pub(super) struct Member<'a> {
    pub comparison: &'a Comparison,
    /// An index into the look-ups; `None` past a limit.
    pub lookup_index: Option<usize>,
    pub column: String,
    pub matches: Values,
    /// Whether rows that the search did not read may hold another spelling.
    pub is_partial: bool,
}

impl Member<'_> {
    pub(super) fn is_miss(&self) -> bool {
        self.matches.as_ref().is_some_and(Vec::is_empty)
    }
}

/// Whether no alternative in the IN list or OR of `members[index]` matches a stored value.
pub(super) fn is_group_miss(members: &[Member], index: usize) -> bool {
    let group = members[index].comparison.form.group;
    members.iter().all(|member| member.comparison.form.group != group || member.is_miss())
}

pub(super) fn is_first_in_group(members: &[Member], index: usize) -> bool {
    members[..index].iter().all(|member| member.comparison.form.group != members[index].comparison.form.group)
}

/// Pairs each comparison with its field. Those that test one field of the same rows for equality share a look-up.
pub(super) fn collect_members<'q, 'r>(
    reader: &'r LookupReader<'r>,
    check_context: &Context,
    comparisons: &'q [Comparison],
) -> (Vec<Member<'q>>, Vec<FieldLookup<'r>>) {
    let (mut members, mut lookups) = (Vec::<Member>::new(), Vec::<FieldLookup>::new());
    for comparison in comparisons.iter().filter(|comparison| !comparison.value.trim().is_empty()) {
        let field = check_context
            .visible
            .and_then(|visible| TextField::from_comparison(check_context.dialect, visible, comparison));
        let Some(field) = field else { continue };
        let column = field.name.clone();
        let mut lookup_index = members.iter().filter(|_| field.pattern_operator.is_none()).find_map(|member| {
            let has_same_rows = member.comparison.form.key_filters == comparison.form.key_filters;
            member.lookup_index.filter(|&index| has_same_rows && lookups[index].field == field)
        });
        if comparison.value.len() > MAX_LITERAL_BYTES || members.len() == MAX_LITERALS {
            lookup_index = None;
        } else if lookup_index.is_none() && lookups.len() < MAX_FIELDS {
            lookup_index = Some(lookups.len());
            lookups.push(FieldLookup::new(reader, field));
        }
        members.push(Member { comparison, lookup_index, column, matches: None, is_partial: false });
        if members.len() > MAX_LITERALS {
            break;
        }
    }
    (members, lookups)
}

fn list_member_indexes(members: &[Member], lookup_index: usize, is_included: &dyn Fn(usize) -> bool) -> Vec<usize> {
    (0..members.len())
        .filter(|&index| members[index].lookup_index == Some(lookup_index) && is_included(index))
        .collect()
}

async fn update_matches(
    lookup: &mut FieldLookup<'_>,
    members: &mut [Member<'_>],
    indexes: Vec<usize>,
    depth: Depth,
) -> Result<()> {
    if !indexes.is_empty() {
        let literals: Vec<String> = indexes.iter().map(|&index| members[index].comparison.value.clone()).collect();
        for (index, matches) in indexes.into_iter().zip(Box::pin(lookup.find_matches(&literals, depth)).await?) {
            (members[index].matches, members[index].is_partial) = (matches, lookup.is_partial);
        }
    }
    Ok(())
}

/// Sets the `matches` of `members`, whose comparisons are in `query`.
pub(super) async fn search_members<'a>(
    reader: &'a LookupReader<'a>,
    query: &str,
    members: &mut [Member<'_>],
    lookups: &mut [FieldLookup<'a>],
) -> Result<()> {
    #[cfg(feature = "sql")]
    let key_columns = Box::pin(set_access_paths(reader, members, lookups)).await?;
    let mut is_filtered = vec![false; lookups.len()];
    // Indexed fields come first, since their literals can narrow the search of the others.
    for is_indexed in [true, false] {
        for (lookup_index, lookup) in lookups.iter_mut().enumerate() {
            if lookup.is_indexed() != is_indexed {
                continue;
            }
            let indexes = list_member_indexes(members, lookup_index, &|_| true);
            #[cfg_attr(not(feature = "sql"), allow(unused_mut))]
            let mut filtered = None;
            #[cfg(feature = "sql")]
            if !is_indexed {
                let filters = &members[indexes[0]].comparison.form.key_filters;
                let field = find_key_filter(members, filters, &key_columns[lookup_index])
                    .and_then(|filter| lookup.field.restrict_rows(&filter.column, &query[filter.test.clone()]));
                filtered = field.map(|field| FieldLookup::new(reader, field));
            }
            is_filtered[lookup_index] = filtered.is_some();
            update_matches(filtered.as_mut().unwrap_or(lookup), members, indexes, Depth::Bounded).await?;
        }
    }
    let _ = (reader, query);
    // Where a whole group has no match, the rest of the table tells a misspelling from an empty result.
    for depth in [Depth::Head, Depth::Full] {
        for (lookup_index, lookup) in lookups.iter_mut().enumerate() {
            let is_unread = |member: &Member| match is_filtered[lookup_index] {
                true => depth == Depth::Head || member.comparison.form.is_required,
                false => depth == Depth::Full && member.is_partial,
            };
            let is_included = |index: usize| is_unread(&members[index]) && is_group_miss(members, index);
            let indexes = list_member_indexes(members, lookup_index, &is_included);
            update_matches(lookup, members, indexes, depth).await?;
        }
    }
    Ok(())
}

/// Returns, for each look-up, the indexed columns of its table, primary key first.
#[cfg(feature = "sql")]
async fn set_access_paths(
    reader: &LookupReader<'_>,
    members: &[Member<'_>],
    lookups: &mut [FieldLookup<'_>],
) -> Result<Vec<Vec<String>>> {
    use super::value_lookup::AccessPath;

    let instance = &reader.context.instance;
    let mut key_columns = vec![Vec::new(); lookups.len()];
    for (lookup_index, lookup) in lookups.iter_mut().enumerate() {
        let member = members.iter().find(|member| member.lookup_index == Some(lookup_index));
        let (Some(Member { comparison, .. }), Some(view)) = (member, &instance.view) else { continue };
        let crate::check::Subject::Table(table_index) = comparison.subject else { continue };
        let table = &view.visible.schema.tables[table_index];
        if table.view || !lookup.field.is_plain_column() && comparison.form.key_filters.is_empty() {
            continue;
        }
        let columns = reader.list_indexed_columns(table).await?;
        if lookup.field.is_plain_column() && columns.contains(&comparison.column) {
            lookup.access_path =
                if instance.is_restricted() { AccessPath::IndexEquality } else { AccessPath::IndexRange };
        }
        key_columns[lookup_index] = table.primary_key.iter().take(1).cloned().chain(columns).collect();
    }
    Ok(key_columns)
}

/// The first of `filters` on one of `key_columns` that will run as written.
#[cfg(feature = "sql")]
fn find_key_filter<'f>(
    members: &[Member],
    filters: &'f [crate::check::KeyFilter],
    key_columns: &[String],
) -> Option<&'f crate::check::KeyFilter> {
    let is_verbatim =
        |member: &Member| member.matches.as_deref() == Some(std::slice::from_ref(&member.comparison.value));
    key_columns.iter().find_map(|column| {
        filters.iter().filter(|filter| filter.column == *column).find(|filter| {
            members.iter().all(|member| !filter.test.contains(&member.comparison.span.start) || is_verbatim(member))
        })
    })
}
