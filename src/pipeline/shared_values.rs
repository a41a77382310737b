//! The stored values that a prompt lists at `share: "values"`.

use super::context::CallContext;
use super::executor::QueryExecutor;
use super::lookup_reader::{LookupReader, Values};
use super::routing::Question;
use super::value_lookup::remove_duplicates;
use crate::check::Subject;
use crate::error::Result;
use crate::ground::Selection;
use crate::ground::phrases::QuestionTerms;
use crate::ground::values::{MAX_DISTINCT_VALUES, TextField, format_literals};
use crate::language::Language;
use crate::sort;
use crate::text::truncate_text;

const MAX_SEARCHED_FIELDS: usize = 24;
const MAX_SCANNED_ROWS: u32 = 100_000;
const MAX_CATEGORY_COUNT: usize = 30;
const MAX_CATEGORY_BYTES: usize = 80;
const MAX_LISTED_BYTES: usize = 4_000;
const MAX_RANKED_VALUES: u32 = 100;
const MAX_MATCHES_PER_FIELD: usize = 3;
const MAX_MATCHES: usize = 12;

/// Each line is a field's name and its values.
#[derive(Default)]
pub(super) struct SharedValues {
    pub categories: Vec<String>,
    pub matches: Vec<String>,
}

/// The distinct values of `field` if they are few, short and repeated, and whether its table is large.
async fn list_categories(reader: &LookupReader<'_>, field: &TextField) -> Result<(Values, bool)> {
    let Some((values, row_count)) = reader.fetch_cells(&field.build_head_query()).await? else {
        return Ok((None, false));
    };
    let (value_count, is_large) = (values.len(), row_count == MAX_DISTINCT_VALUES as usize);
    let is_categorical = |values: &Vec<String>| {
        // JSON documents and dates are data even where they repeat.
        let is_label = |value: &String| {
            value.len() <= MAX_CATEGORY_BYTES
                && !value.starts_with(['{', '['])
                && !super::literal_resolver::is_date(value)
        };
        (1..=MAX_CATEGORY_COUNT).contains(&values.len()) && values.iter().all(is_label)
    };
    let mut values =
        Some(remove_duplicates(values)).filter(|values| values.len() * 2 <= value_count).filter(is_categorical);
    if is_large && values.is_some() {
        let query = field.build_listing_query(MAX_SCANNED_ROWS, MAX_CATEGORY_COUNT as u32 + 1);
        values = reader.fetch_values(&query, true).await?.filter(is_categorical);
    }
    Ok((values, is_large))
}

/// Searches the text fields of the most relevant entities in `selection`.
pub(super) async fn find_shared_values(
    context: &CallContext,
    question: &Question,
    language: Language,
    selection: &Selection,
) -> Result<SharedValues> {
    let mut shared = SharedValues::default();
    let (Ok(executor), Some(schema)) = (QueryExecutor::new(context), context.instance.get_language_schema(language))
    else {
        return Ok(shared);
    };
    let (dialect, rendered, mut fields) = (schema.dialect(), schema.get_rendered(), Vec::new());
    let ranked = Selection::rank_entities(rendered, schema.get_index(), &question.text).into_iter();
    let ranked = ranked.filter(|index| selection.entities.iter().any(|selected| selected.entity == *index));
    for entity in ranked.take(MAX_SEARCHED_FIELDS).map(|index| &rendered.entities[index]) {
        let subject =
            if dialect.is_sql() { Subject::Table(entity.source) } else { Subject::Label(entity.name.clone()) };
        let members = entity.members.iter();
        fields.extend(members.filter_map(|member| TextField::new(dialect, schema.visible, &subject, &member.name)));
    }
    let reader = LookupReader::new(context, executor, language, !question.options.fresh);
    let terms = QuestionTerms::new(&question.text);
    let (mut listed_bytes, mut match_count) = (0, 0);
    for field in fields.iter().take(MAX_SEARCHED_FIELDS) {
        let format_line = |values: &[String]| format!("{}: {}", field.name, format_literals(dialect, values));
        let (categories, is_large) = list_categories(&reader, field).await?;
        if let Some(mut values) = categories {
            sort::sort_by(&mut values, String::cmp);
            let line = format_line(&values);
            if listed_bytes + line.len() <= MAX_LISTED_BYTES {
                listed_bytes += line.len();
                shared.categories.push(line);
                continue;
            }
        }
        if terms.phrases.is_empty() || match_count == MAX_MATCHES {
            continue;
        }
        let query = field.build_phrase_query(&terms, MAX_SCANNED_ROWS, MAX_RANKED_VALUES);
        let values = reader.fetch_values(&query, is_large).await?.unwrap_or_default();
        let scores: Vec<usize> = values.iter().map(|value| terms.score_value(value)).collect();
        let order = sort::sort_indexes(values.len(), &|left, right| scores[right].cmp(&scores[left]));
        let best = order.into_iter().take(MAX_MATCHES_PER_FIELD.min(MAX_MATCHES - match_count));
        let best: Vec<String> = best.map(|index| truncate_text(&values[index], 100).to_string()).collect();
        match_count += best.len();
        shared.matches.extend((!best.is_empty()).then(|| format_line(&best)));
    }
    Ok(shared)
}
