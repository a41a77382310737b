//! Unquoted names that contain non-ASCII punctuation, such as `金额（元）`. Anywhere else that punctuation is a typo.

use crate::dialect::sql::{SqlDialectSpec, is_wide_punctuation};

/// Each name is tried at every separator.
const MAX_NAMES: usize = 512;
const MAX_ALIAS_BYTES: usize = 256;

/// Spaces that DuckDB skips and the other engines take as part of a name.
pub(crate) fn is_non_ascii_space(c: char) -> bool {
    !c.is_ascii() && (c.is_whitespace() || matches!(c, '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{FEFF}'))
}

/// Whether `c` is a non-ASCII character that ends a name, unless the name is among the [`WideNames`].
fn is_separator(c: char) -> bool {
    !c.is_ascii() && (is_non_ascii_space(c) || is_wide_punctuation(c))
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$' || !c.is_ascii() && !is_separator(c)
}

#[derive(Default)]
pub(crate) struct WideNames {
    /// In lower case.
    names: Vec<String>,
    /// Whether all punctuation is part of a name, as it is for the engine.
    accepts_any_name: bool,
}

impl WideNames {
    pub(crate) const ANY: Self = Self { names: Vec::new(), accepts_any_name: true };

    pub(crate) fn is_separator(&self, c: char) -> bool {
        if self.accepts_any_name { is_non_ascii_space(c) } else { is_separator(c) }
    }

    /// Those of `schema_names` that occur in `text`, and the aliases that `text` declares.
    pub(crate) fn from_query(
        engine: &SqlDialectSpec,
        schema_names: &mut dyn Iterator<Item = &str>,
        text: &str,
    ) -> Self {
        if text.is_ascii() || !text.contains(is_separator) {
            return Self::default();
        }
        let text = text.to_ascii_lowercase();
        // The engine must read the whole name as one token too.
        let is_one_token = |name: &&str| {
            name.chars().all(|c| {
                is_name_character(c) || is_separator(c) && !(engine.supports_duckdb_extensions && is_non_ascii_space(c))
            })
        };
        let schema_names = schema_names.filter(|name| name.contains(is_separator)).filter(is_one_token);
        let used_names = schema_names.map(str::to_ascii_lowercase).filter(|name| text.contains(name));
        let words = || text.split_ascii_whitespace();
        let aliases = words().zip(words().skip(1)).filter(|(previous, _)| *previous == "as");
        let names = used_names.chain(aliases.filter_map(|(_, word)| read_alias(word))).take(MAX_NAMES).collect();
        Self { names, accepts_any_name: false }
    }

    /// The byte length of the longest name that `text` starts with.
    pub(crate) fn match_prefix(&self, text: &str) -> Option<usize> {
        let is_prefix = |name: &&String| {
            text.get(..name.len()).is_some_and(|prefix| prefix.eq_ignore_ascii_case(name))
                && !text[name.len()..].starts_with(is_name_character)
        };
        self.names.iter().filter(is_prefix).map(String::len).max()
    }
}

/// The alias at the start of `word`, if it is a label such as `占比（％）`. A comma or an unpaired parenthesis ends it.
fn read_alias(word: &str) -> Option<String> {
    let (mut depth, mut length) = (0, 0);
    for (offset, c) in word.char_indices().take_while(|(offset, _)| *offset < MAX_ALIAS_BYTES) {
        match c {
            '（' | '【' if offset > 0 => depth += 1,
            '）' | '】' if depth > 0 => depth -= 1,
            _ if is_name_character(c) || "％／：－＃".contains(c) || depth > 0 && is_wide_punctuation(c) => {}
            _ => break,
        }
        if depth == 0 {
            length = offset + c.len_utf8();
        }
    }
    let alias = &word[..length];
    // In ASCII letters it may be a type, as in `CAST(x AS decimal（10，2）)`.
    let is_label = alias.contains(|c: char| !c.is_ascii() && c.is_alphabetic());
    (is_label && alias.contains(is_separator)).then(|| alias.into())
}
