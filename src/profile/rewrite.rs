//! Converts the encoded values of a SQL query.

use super::actions::{Action, Planner, is_decimal};
use super::conversion::{build_conversion, build_strict_conversion};
use super::format::{DatePattern, Encoding};
use super::plan::{ColumnId, Conversion, DecodingPlan, NOT_CONVERTED, is_enclosed_by};
use crate::check::sql::{ColumnReference, ComparedValue, Site, UseKind, ValueSet};
use crate::diagnostic::{Edit, Span};
use crate::dialect::Dialect;

/// Bounds the rounds in which converting one operand of a comparison converts the other.
const MAX_ROUNDS: usize = 8;

/// The columns that `sets` use as dates or numbers.
pub(crate) fn list_typed_columns(sets: &[ValueSet]) -> Vec<ColumnId> {
    let is_typed = |(kind, _): &(UseKind, Site)| match kind {
        UseKind::Comparison { is_equality: true, others, .. } => {
            others.iter().any(|other| matches!(other, ComparedValue::IsoLiteral(..) | ComparedValue::Date { .. }))
        }
        kind => !matches!(kind, UseKind::Parsing),
    };
    let typed_sets = sets.iter().filter(|set| set.uses.iter().any(is_typed));
    typed_sets.flat_map(|set| &set.references).map(|reference| reference.column).collect()
}

pub(crate) fn plan_decoding(
    dialect: Dialect,
    query: &str,
    sets: &[ValueSet],
    get_encoding: &dyn Fn(ColumnId) -> Option<Encoding>,
) -> DecodingPlan {
    let is_converted = vec![false; sets.len()];
    let mut planner = Planner { dialect, query, sets, get_encoding, is_converted, plan: DecodingPlan::default() };
    let mut pending: Vec<usize> = (0..sets.len()).collect();
    pending.retain(|&index| !planner.record_existing_conversions(&sets[index]));
    for _ in 0..MAX_ROUNDS {
        let previous = planner.is_converted.clone();
        pending.iter().for_each(|&index| planner.is_converted[index] |= planner.requires_conversion(&sets[index]));
        if planner.is_converted == previous {
            break;
        }
    }
    pending.into_iter().for_each(|index| planner.rewrite_set(index));
    planner.plan
}

impl Planner<'_> {
    /// Whether the values of `set` sort correctly as stored, so that each use can convert them for itself.
    fn is_converted_on_use(&self, set: &ValueSet, encoding: Encoding) -> bool {
        encoding.is_sortable()
            && set.references.iter().all(|one| self.get_reference_encoding(one).is_none_or(|own| own == encoding))
            && !set
                .others
                .iter()
                .any(|other| matches!(other, ComparedValue::IsoLiteral(..) | ComparedValue::Date { .. }))
    }

    /// Records the conversion that encloses `site`, and returns whether there is one.
    fn record_conversion(&mut self, site: &Site, encoding: Encoding, column: ColumnId) -> bool {
        let Some(text) = build_conversion(self.dialect, encoding, &site.text) else { return false };
        if !is_enclosed_by(self.query, &site.span, &text) {
            return false;
        }
        if matches!(encoding, Encoding::Date(DatePattern { has_short_year: true, .. })) {
            self.plan.add_problem(column, "has two-digit years, which are read as the 100 years from about 1970");
        }
        if let Some(strict_text) = build_strict_conversion(self.dialect, encoding, &site.text) {
            self.plan.add_conversion(Conversion { column, text, strict_text });
        }
        true
    }

    /// Returns whether `set` is only a part of a conversion.
    fn record_existing_conversions(&mut self, set: &ValueSet) -> bool {
        let mut is_part = true;
        for reference in &set.references {
            is_part &= match (&reference.site, self.get_reference_encoding(reference)) {
                (Some(site), Some(encoding)) => self.record_conversion(site, encoding, reference.column),
                _ => false,
            };
        }
        is_part
    }

    fn replace_site(&mut self, site: &Site, column: ColumnId, text: String) {
        if self.plan.add_edit(site.span.clone(), text) {
            self.plan.converted.push(column);
            site.alias.iter().for_each(|alias| _ = self.plan.add_edit(alias.span.clone(), alias.text.clone()));
        }
    }

    /// Unlike a replacement, this combines with the conversions within `site`.
    fn wrap_site(&mut self, site: &Site, column: ColumnId, before: &str, after: &str) {
        let Span { start, end } = site.span;
        let is_replaced = |edit: &Edit| edit.span != site.span && edit.span.start <= start && end <= edit.span.end;
        if !self.plan.edits.iter().any(is_replaced) {
            // Insertions at one offset keep their order, and an alias must come last.
            self.plan.edits.splice(..0, [Edit::new(start..start, before), Edit::new(end..end, after)]);
            self.plan.converted.push(column);
            let is_new = |alias: &&Edit| !self.plan.edits.contains(alias);
            self.plan.edits.extend(site.alias.as_ref().filter(is_new).cloned());
        }
    }

    fn requires_conversion(&self, set: &ValueSet) -> bool {
        let Some((encoding, _)) = self.find_set_encoding(set) else { return false };
        let is_required = |(kind, _): &(UseKind, Site)| match self.select_action(kind, encoding) {
            Action::Convert | Action::ConvertToDay => true,
            // Values in different formats do not sort together.
            _ => encoding.is_sortable() && !matches!(kind, UseKind::Parsing | UseKind::Arithmetic),
        };
        !encoding.is_iso() && !self.is_converted_on_use(set, encoding) && set.uses.iter().any(is_required)
    }

    fn rewrite_set(&mut self, index: usize) {
        let (dialect, set) = (self.dialect, &self.sets[index]);
        let Some((encoding, column)) = self.find_set_encoding(set) else { return };
        let is_converted = self.is_converted[index];
        if is_converted && !self.convert_references(set) {
            return self.plan.add_problem(column, NOT_CONVERTED);
        }
        for (kind, site) in &set.uses {
            if !is_converted && self.record_conversion(site, encoding, column) {
                continue;
            }
            let action = self.select_action(kind, encoding);
            let conversion = build_conversion(dialect, encoding, &site.text).filter(|_| !is_converted);
            let (before, after) = match (&action, dialect) {
                (Action::Warn(problem), _) => {
                    self.plan.add_problem(column, problem);
                    continue;
                }
                (Action::Wrap(before, after), _) => (*before, after.as_str()),
                (Action::ConvertToDay, Dialect::Sqlite) => ("date(", ")"),
                (Action::ConvertToDay, _) => ("CAST(", " AS date)"),
                _ => ("", ""),
            };
            let conversion = conversion.filter(|_| matches!(action, Action::Convert | Action::ConvertToDay));
            match conversion {
                Some(conversion) => self.replace_site(site, column, [before, &conversion, after].concat()),
                None if !after.is_empty() => self.wrap_site(site, column, before, after),
                None => {}
            }
            let separator =
                if action == Action::Keep && encoding == (Encoding::Timestamp { separator: 'T' }) { 'T' } else { ' ' };
            match kind {
                UseKind::Comparison { others, upper_bound, .. }
                    if action != Action::ConvertToDay && encoding.is_date() =>
                {
                    for (position, other) in others.iter().enumerate() {
                        self.normalize_literal(other, (encoding, column), separator, Some(position) == *upper_bound);
                    }
                }
                UseKind::JulianBound(bound) => self.normalize_literal(bound, (encoding, column), ' ', true),
                _ => {}
            }
        }
    }

    /// Returns false, and changes nothing, where a part of the query depends on the stored form.
    fn convert_references(&mut self, set: &ValueSet) -> bool {
        let is_parsed = set.uses.iter().any(|(kind, _)| matches!(kind, UseKind::Parsing));
        let is_unconvertible = |reference: &ColumnReference| {
            reference.site.is_none() || self.get_reference_encoding(reference).is_some_and(Encoding::is_unreadable)
        };
        if is_parsed || set.references.iter().any(is_unconvertible) {
            return false;
        }
        for reference in &set.references {
            if let (Some(site), Some(encoding)) = (&reference.site, self.get_reference_encoding(reference))
                && let Some(conversion) = build_conversion(self.dialect, encoding, &site.text)
            {
                self.replace_site(site, reference.column, conversion);
            }
        }
        let compared = set.uses.iter().flat_map(|(kind, _)| match kind {
            UseKind::Comparison { others, .. } => &others[..],
            _ => &[],
        });
        for other in set.others.iter().chain(compared) {
            // In SQLite, a quoted number is greater than every computed one.
            if let ComparedValue::OtherLiteral(text, span) = other
                && is_decimal(text)
                && self.find_set_encoding(set).is_some_and(|(encoding, _)| !encoding.is_date())
            {
                self.plan.add_edit(span.clone(), text.clone());
            }
        }
        true
    }

    /// Makes a date constant compare correctly with the values of a column, whose time follows `separator`.
    fn normalize_literal(
        &mut self,
        operand: &ComparedValue,
        (encoding, column): (Encoding, ColumnId),
        separator: char,
        is_upper_bound: bool,
    ) {
        let ComparedValue::IsoLiteral(text, span) = operand else { return };
        let (date, time) = text.split_at(10);
        let normalized = match time {
            "" if !is_upper_bound || !encoding.has_time() => return,
            // The first of a month may be meant as the exclusive end of the month before.
            "" if date.ends_with("-01") => {
                return self.plan.add_problem(column, "has times of day, so its date-only bound means midnight");
            }
            // As text, `Z` sorts after any fraction or offset.
            "" if separator == 'T' => format!("'{date}T23:59:59Z'"),
            "" => format!("'{date} 23:59:59.999999'"),
            _ if self.dialect != Dialect::Sqlite
                || !time.chars().all(|c| c.is_ascii_digit() || " T:.Z".contains(c)) =>
            {
                return;
            }
            _ if !encoding.has_time() && !time.contains(|c| ('1'..='9').contains(&c)) => format!("'{date}'"),
            _ if separator == ' ' && time.starts_with('T') => format!("'{date} {}'", time[1..].trim_end_matches('Z')),
            _ => return,
        };
        self.plan.add_edit(span.clone(), normalized);
    }
}
