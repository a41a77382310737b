//! `toLower` and `toUpper` beyond ASCII, whatever the engine's locale or the column's collation.

use std::fmt::Write;

use super::translator::Translator;
use crate::dialect::Dialect;
use crate::dialect::sql::templates::fill_template;

/// `@0` is the text, `@1` the table of letters, `@2` the target case and `@3` the other.
const SQLITE_CASE: &str = "CASE WHEN @0 GLOB '*[^ -~]*' THEN (WITH RECURSIVE f(rest, done) AS (SELECT @2(@0), '' UNION ALL \
    SELECT substr(rest, 2), done || substr(substr(rest, 1, 1) || m.@2_case, instr(m.@3_case, substr(rest, 1, 1)) + 1, 1) \
    FROM f, @1 m WHERE rest <> '') SELECT done FROM f WHERE rest = '') ELSE @2(@0) END";
/// The first condition is constant, so in other locales the planner reduces this to the plain call.
const POSTGRES_CASE: &str = "CASE WHEN lower(chr(201)) = chr(233) OR octet_length(@0) = length(@0) \
    THEN @2(@0 COLLATE \"default\") \
    ELSE translate(@2(@0 COLLATE \"default\"), (SELECT @3_case FROM @1), (SELECT @2_case FROM @1)) END";
/// The collation decides which letters change. This is the newest that both MySQL and MariaDB have.
/// In UTF-8, MySQL truncates a result that needs more bytes than its argument.
const MYSQL_CASE: &str = "CONVERT(@1(CONVERT(@0 USING utf32) COLLATE utf32_unicode_520_ci) USING utf8mb4)";
/// The Unicode blocks beyond ASCII that contain cased letters.
const CASED_RANGES: [(char, char); 12] = [
    ('\u{c0}', '\u{556}'),
    ('\u{10a0}', '\u{13f5}'),
    ('\u{1c89}', '\u{2183}'),
    ('\u{24b6}', '\u{24cf}'),
    ('\u{2c00}', '\u{2cf2}'),
    ('\u{a640}', '\u{a7f5}'),
    ('\u{ab6c}', '\u{ab6d}'),
    ('\u{ff21}', '\u{ff3a}'),
    ('\u{10400}', '\u{118bf}'),
    ('\u{16e40}', '\u{16eff}'),
    ('\u{1df40}', '\u{1df7e}'),
    ('\u{1e900}', '\u{1e921}'),
];

impl Translator<'_> {
    pub(crate) fn change_case(&mut self, text: &str, to: &str, from: &str) -> String {
        let is_ascii_literal = text.starts_with('\'') && text.is_ascii();
        let template = match self.dialect {
            Dialect::Sqlite if !is_ascii_literal => SQLITE_CASE,
            Dialect::Postgres if !is_ascii_literal => POSTGRES_CASE,
            Dialect::Mysql if !is_ascii_literal => return fill_template(MYSQL_CASE, &[text, to]),
            _ => return fill_template("@0(@1)", &[to, text]),
        };
        self.requirements.has_changed |= !std::mem::replace(&mut self.requirements.case_table, true);
        fill_template(template, &[text, &fill_template("@0case", &[self.prefix]), to, from])
    }

    pub(crate) fn define_case_table(&mut self) {
        let (mut upper, mut lower) = list_case_pairs();
        // The final sigma has no capital of its own.
        upper.push('Σ');
        lower.push('ς');
        let [upper, lower] = [upper, lower].map(|letters| match self.dialect {
            // A server whose encoding lacks one of the letters would reject a literal, even an unused one.
            Dialect::Postgres => {
                let mut hex = String::new();
                letters.bytes().for_each(|byte| _ = write!(hex, "{byte:02x}"));
                fill_template("convert_from(decode('@0', 'hex'), 'UTF8')", &[&hex])
            }
            _ => self.render_literal(&letters),
        });
        let query = fill_template("SELECT @0 AS upper_case, @1 AS lower_case", &[&upper, &lower]);
        self.define_cte(&fill_template("@0case", &[self.prefix]), &query);
    }
}

/// The uppercase and lowercase letters that map one to one, at equal indexes.
fn list_case_pairs() -> (String, String) {
    let (mut upper, mut lower) = (String::new(), String::new());
    for capital in CASED_RANGES.into_iter().flat_map(|(first, last)| first..=last) {
        let small = capital.to_lowercase().next().unwrap_or(capital);
        if small != capital && small.to_uppercase().eq([capital]) {
            upper.push(capital);
            lower.push(small);
        }
    }
    (upper, lower)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_ranges_cover_every_one_to_one_pair() {
        let (upper, _) = super::list_case_pairs();
        for capital in '\u{80}'..=char::MAX {
            let small = capital.to_lowercase().next().unwrap();
            assert!(small == capital || small.to_uppercase().ne([capital]) || upper.contains(capital), "{capital:?}");
        }
    }
}
