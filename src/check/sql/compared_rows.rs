//! Which rows a comparison reads: those that a key selects, and the elements that a table function expands.

use super::checker::{Checker, Resolution, Slot};
use crate::check::{EXPANDED_COLUMN, Elements, KeyFilter};
use crate::dialect::Dialect;
use crate::syntax::sql::Lexeme;
use crate::syntax::sql::tree::{Expr, Factor, Kind, Operand, Relation};

const MAX_CONJUNCTS: usize = 16;
const MAX_KEY_VALUES: usize = 64;
const MAX_FILTERED_COMPARISONS: usize = 256;
const MAX_ARGUMENT_TOKENS: usize = 64;
const TEXT_EXPANSIONS: &str = "unnest json_each_text jsonb_each_text json_array_elements_text \
    jsonb_array_elements_text string_to_table regexp_split_to_table";
/// Except in SQLite, their elements are JSON, so only a field of one is text.
const JSON_EXPANSIONS: &str = "json_each json_tree jsonb_each json_array_elements jsonb_array_elements";

/// Appends the column references in `expr`. Returns false if it has a subquery.
fn collect_columns<'e>(expr: &'e Expr, columns: &mut Vec<&'e Expr>) -> bool {
    if matches!(expr.kind, Kind::Column(_)) {
        columns.push(expr);
    }
    !matches!(expr.kind, Kind::Query(_)) && expr.args.iter().all(|argument| collect_columns(argument, columns))
}

impl Checker<'_> {
    /// The conjuncts of the current WHERE that equate another column of the table of `slot` with constants.
    pub(crate) fn list_key_filters(&self, slot: Slot) -> Vec<KeyFilter> {
        let source = &self.sources[slot.source];
        let is_eligible = source.table.is_some()
            && self.frame.sources.contains(&slot.source)
            && self.frame.merged_column_pairs.is_empty()
            && !self.frame.has_duplicate_name
            && self.analysis.comparisons.len() < MAX_FILTERED_COMPARISONS;
        let Some(filter) = self.frame.select.and_then(|select| select.filter.as_ref()).filter(|_| is_eligible) else {
            return Vec::new();
        };
        let is_constant = |value: &Expr| matches!(value.kind, Kind::Literal(token) if matches!(self.tokens[token].lexeme, Lexeme::String | Lexeme::Number));
        let to_key_filter = |conjunct: &Expr| {
            let [key @ Expr { kind: Kind::Column(path), .. }, values @ ..] = &conjunct.args[..] else { return None };
            let last = match conjunct.kind {
                Kind::Compare(token) if self.tokens.is_any_of(token, "= ==") => values.last()?.last,
                Kind::In(token) if self.tokens.is_any_of(token, "in") => values.last()?.last + 1,
                _ => return None,
            };
            let is_own = path.qualifier().is_none_or(|qualifier| self.matches_qualifier(source, qualifier));
            if !is_own || values.len() > MAX_KEY_VALUES || !values.iter().all(is_constant) {
                return None;
            }
            let key_slot = self.find_slot(slot.source, &self.tokens.get_normalized_name(path.last()))?;
            (key_slot != slot).then(|| KeyFilter {
                column: source.column_name(key_slot.column).to_owned(),
                test: self.tokens.get_span(key.last + 1, last),
            })
        };
        filter.conjuncts().iter().take(MAX_CONJUNCTS).filter_map(to_key_filter).collect()
    }

    /// The table function in FROM that the column reference `operand` reads from.
    pub(crate) fn find_function_factor(&self, operand: &Expr) -> Option<&Factor> {
        let Kind::Column(path) = operand.kind else { return None };
        match self.get_resolution(operand) {
            Resolution::Column(slot) => self.sources[slot.source].function,
            Resolution::Unknown => {
                let sources = self.iter_frames().flat_map(|frame| &frame.sources).map(|&index| &self.sources[index]);
                let mut sources = sources.filter(|source| match path.qualifier() {
                    Some(qualifier) => self.matches_qualifier(source, qualifier),
                    None => source.is_open() || self.has_source_name(source, path.first),
                });
                sources.next()?.function
            }
            _ => None,
        }
    }

    /// The only item and the only source of `subquery`, as in `(SELECT value FROM json_each(tags))`.
    pub(crate) fn get_single_item<'e>(&self, subquery: &'e Expr) -> Option<(&'e Expr, &'e Factor)> {
        let Kind::Query(query) = &subquery.kind else { return None };
        let [Operand::Select(select)] = &query.operands[..] else { return None };
        let ([item], [from]) = (&select.items[..], &select.from[..]) else { return None };
        from.joins.is_empty().then_some((&item.expr, &from.first))
    }

    /// The text of `expr`, with [`EXPANDED_COLUMN`] in place of `operand`.
    pub(crate) fn replace_operand(&self, expr: &Expr, operand: &Expr) -> String {
        let (outer, inner, text) = (self.get_span(expr), self.get_span(operand), self.get_text(expr));
        [&text[..inner.start - outer.start], EXPANDED_COLUMN, &text[inner.end - outer.start..]].concat()
    }

    /// The stored column that `factor` expands, and how to read `operand` for each of its elements. `is_field` is true
    /// where a field of `operand` is compared.
    pub(crate) fn describe_elements(
        &self,
        factor: &Factor,
        operand: &Expr,
        is_field: bool,
    ) -> Option<(Slot, Elements)> {
        let (Relation::Function { call, ordinality: false }, Kind::Column(path)) = (&factor.relation, &operand.kind)
        else {
            return None;
        };
        let name = call.as_call()?.name;
        let returns_text = match self.engine.dialect {
            _ if !self.tokens.is_any_of(name, JSON_EXPANSIONS) => self.tokens.is_any_of(name, TEXT_EXPANSIONS),
            Dialect::Sqlite => self.tokens.is_any_of(path.last(), "value atom"),
            _ => is_field,
        };
        let mut columns = Vec::new();
        if !returns_text || call.last - call.first > MAX_ARGUMENT_TOKENS || !collect_columns(call, &mut columns) {
            return None;
        }
        let [column] = columns[..] else { return None };
        let mut call = self.replace_operand(call, column);
        if let Some(alias) = &factor.alias {
            let last = alias.columns.last().map_or(alias.name, |last| last + 1);
            call.extend([" AS ", self.tokens.get_text_between(alias.name, last)]);
        }
        Some((self.get_slot(column)?, Elements::Function { call, element: self.get_text(operand).to_owned() }))
    }
}
