//! Decides what each use of an encoded value in a SQL query needs.

use super::format::{DatePattern, Encoding, FieldOrder};
use super::plan::{ColumnId, DecodingPlan, describe_problem};
use crate::check::sql::{ColumnReference, ComparedValue, UseKind, ValueSet};
use crate::dialect::Dialect;
use crate::dialect::sql::Type;

#[derive(PartialEq)]
pub(super) enum Action {
    Keep,
    Convert,
    /// Convert, and discard the time of day.
    ConvertToDay,
    /// Put this text around the stored value.
    Wrap(&'static str, String),
    Warn(&'static str),
}

pub(super) struct Planner<'a> {
    pub dialect: Dialect,
    pub query: &'a str,
    pub sets: &'a [ValueSet],
    pub get_encoding: &'a dyn Fn(ColumnId) -> Option<Encoding>,
    /// By set: whether its references are converted, so that all its uses see converted values.
    pub is_converted: Vec<bool>,
    pub plan: DecodingPlan,
}

impl Planner<'_> {
    pub(super) fn get_reference_encoding(&self, reference: &ColumnReference) -> Option<Encoding> {
        match reference.is_timestamp {
            true => Some(Encoding::Timestamp { separator: ' ' }),
            false => (self.get_encoding)(reference.column),
        }
    }

    /// The encoding of `set` that is furthest from ISO 8601, and its column.
    pub(super) fn find_set_encoding(&self, set: &ValueSet) -> Option<(Encoding, ColumnId)> {
        let encodings = set.references.iter().filter_map(|one| Some((self.get_reference_encoding(one)?, one.column)));
        encodings.min_by_key(|(encoding, _)| (*encoding == Encoding::Text, encoding.is_iso(), !encoding.has_time()))
    }

    pub(super) fn select_action(&self, kind: &UseKind, encoding: Encoding) -> Action {
        let coerces_text = matches!(self.dialect, Dialect::Sqlite | Dialect::Mysql);
        match (encoding, kind) {
            (_, UseKind::Comparison { is_equality, others, upper_bound }) => {
                self.select_comparison_action(encoding, *is_equality, others, *upper_bound)
            }
            (
                Encoding::AmbiguousDate | Encoding::OtherDate,
                UseKind::DateArgument { .. } | UseKind::Order | UseKind::IsoPattern,
            ) => create_warning(encoding),
            (
                Encoding::Epoch { units_per_second: units @ 2.., .. },
                UseKind::DateArgument { expects_seconds: true },
            ) => Action::Wrap("", format!(" / {units}.0")),
            (Encoding::Epoch { .. }, UseKind::DateArgument { expects_seconds: true }) => Action::Keep,
            (
                Encoding::Date(DatePattern { order: FieldOrder::Ymd, .. }) | Encoding::CompactDate,
                UseKind::IsoPattern,
            ) => Action::Keep,
            (Encoding::Epoch { .. } | Encoding::Date(_), UseKind::IsoPattern) if !coerces_text => {
                create_warning(encoding)
            }
            (
                Encoding::Epoch { .. } | Encoding::Date(_) | Encoding::CompactDate,
                UseKind::DateArgument { .. } | UseKind::IsoPattern,
            )
            | (Encoding::Date(_), UseKind::Order)
            | (Encoding::Number { .. }, UseKind::Order | UseKind::Sum) => Action::Convert,
            (Encoding::Date(_), UseKind::Arithmetic) if coerces_text => create_warning(encoding),
            (Encoding::Date(_), UseKind::Arithmetic) => Action::Convert,
            (Encoding::Number { .. }, UseKind::NumericCast | UseKind::Arithmetic) if encoding.has_symbols() => {
                Action::Convert
            }
            (Encoding::Number { .. }, UseKind::Arithmetic) if !coerces_text => Action::Convert,
            _ => Action::Keep,
        }
    }

    fn select_comparison_action(
        &self,
        encoding: Encoding,
        is_equality: bool,
        others: &[ComparedValue],
        upper_bound: Option<usize>,
    ) -> Action {
        use ComparedValue::{Date, EpochSeconds, IsoLiteral, Null, Number, OtherLiteral, Set};
        let are_all =
            |test: &dyn Fn(&ComparedValue) -> bool| others.iter().all(|other| matches!(other, Null) || test(other));
        let get_set_encoding = |index: usize| self.find_set_encoding(&self.sets[index]).map(|(encoding, _)| encoding);
        let has_type =
            |index: usize, test: fn(Type) -> bool| self.sets[index].references.iter().all(|one| test(one.data_type));
        // An operand with an encoding of its own is converted through its own use.
        let is_date = |other: &ComparedValue| match *other {
            Set(index) => get_set_encoding(index)
                .map_or(has_type(index, Type::is_temporal), |own| own.is_date() && !own.is_unreadable()),
            _ => matches!(other, IsoLiteral(..) | Date { .. }),
        };
        let is_number = |other: &ComparedValue| match other {
            Set(index) => get_set_encoding(*index)
                .map_or(has_type(*index, Type::is_number), |own| matches!(own, Encoding::Number { .. })),
            OtherLiteral(text, _) => is_decimal(text) && !is_equality,
            _ => matches!(other, Number),
        };
        let is_day = |other: &ComparedValue| match other {
            IsoLiteral(date, _) => date.len() == 10,
            Set(index) => get_set_encoding(*index)
                .map_or(has_type(*index, |kind| kind == Type::Date), |own| is_date(other) && !own.has_time()),
            _ => matches!(other, Date { has_time: false, .. }),
        };
        let is_same_format = are_all(
            &|other| matches!(*other, Set(index) if get_set_encoding(index) == Some(encoding) && !self.is_converted[index]),
        );
        // A literal bound is extended instead, which keeps the use of an index.
        let has_day_bound = matches!(
            upper_bound.and_then(|index| others.get(index)),
            Some(Date { is_period_start: false, .. } | Set(_))
        );
        let has_spaced_time = |other: &ComparedValue| match other {
            IsoLiteral(date, _) => date[10..].starts_with(' '),
            Set(index) => get_set_encoding(*index).is_some_and(|own| own.has_time() && own != encoding),
            _ => matches!(other, Date { has_time: true, .. }),
        };
        let is_sqlite = self.dialect == Dialect::Sqlite;
        match encoding {
            Encoding::Text if !is_equality && others.iter().any(|other| matches!(other, Number)) => {
                create_warning(encoding)
            }
            Encoding::IsoDate | Encoding::Timestamp { .. }
                if is_sqlite && others.iter().any(|other| matches!(other, Number)) =>
            {
                create_warning(encoding)
            }
            Encoding::Text => Action::Keep,
            _ if is_same_format && (is_equality || encoding.is_sortable()) => Action::Keep,
            _ if encoding.is_unreadable() && (!is_equality || are_all(&is_date)) => create_warning(encoding),
            _ if encoding.has_time() && are_all(&is_day) && (is_equality || has_day_bound) => Action::ConvertToDay,
            Encoding::Timestamp { separator: 'T' } if is_sqlite && others.iter().any(has_spaced_time) => {
                Action::Wrap("datetime(", ")".into())
            }
            // The cast gives SQLite the affinity to convert the text that `strftime('%s')` returns.
            Encoding::Epoch { units_per_second: units @ 2.., .. }
                if are_all(&|other| matches!(other, EpochSeconds)) =>
            {
                match is_sqlite {
                    true => Action::Wrap("CAST(", format!(" / {units}.0 AS REAL)")),
                    false => Action::Wrap("", format!(" / {units}.0")),
                }
            }
            Encoding::Epoch { .. } | Encoding::Date(_) | Encoding::CompactDate if are_all(&is_date) => Action::Convert,
            Encoding::Epoch { .. }
                if !is_equality
                    && others.iter().any(|other| matches!(other, OtherLiteral(text, _) if !is_decimal(text))) =>
            {
                create_warning(encoding)
            }
            Encoding::IsoDate | Encoding::Timestamp { .. }
                if is_sqlite && are_all(&|other| matches!(other, EpochSeconds)) =>
            {
                Action::Wrap("CAST(strftime('%s', ", ") AS INTEGER)".into())
            }
            // A join on a key that one table stores as text keeps its index.
            Encoding::Number { .. }
                if is_equality
                    && !encoding.has_symbols()
                    && are_all(&|other| matches!(*other, Set(index) if !self.is_converted[index])) =>
            {
                Action::Keep
            }
            Encoding::Number { .. } if are_all(&is_number) => Action::Convert,
            Encoding::Date(_) | Encoding::Number { .. } if !is_equality => create_warning(encoding),
            _ => Action::Keep,
        }
    }
}

pub(super) fn is_decimal(text: &str) -> bool {
    text.ends_with(|c: char| c.is_ascii_digit())
        && !text.starts_with(['-', '+'])
        && crate::text::parse_float(text).is_some()
}

fn create_warning(encoding: Encoding) -> Action {
    Action::Warn(describe_problem(encoding))
}
