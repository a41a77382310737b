//! How each engine handles time zones.

use super::{Dialect, Language};

impl Dialect {
    /// Whether the adapter can set the time zone in which the engine evaluates a query.
    pub(crate) fn has_session_time_zone(self) -> bool {
        matches!(self, Self::Postgres | Self::Mysql | Self::Duckdb)
    }

    /// For the prompt: the day of a UTC timestamp `x` in `zone`, on an engine without a session time zone.
    pub(crate) fn describe_local_day(self, languages: &[Language], zone: &str, utc_offset_minutes: i32) -> String {
        let (sign, minutes) = (if utc_offset_minutes < 0 { '-' } else { '+' }, utc_offset_minutes.abs());
        match self {
            Self::Sqlite if languages.contains(&Language::Sql) => "date(x, 'localtime')".to_owned(),
            Self::Sqlite => "found by comparing x with that day's bounds in UTC".to_owned(),
            Self::Neo4j => format!("date(datetime({{datetime: x, timezone: '{zone}'}}))"),
            Self::Ladybug => format!("CAST(x {sign} interval('{minutes} minutes') AS DATE)"),
            _ => format!("that of x {sign} duration('PT{minutes}M')"),
        }
    }
}
