//! The options of one call, beside those of `Config`.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::config::Override;
use crate::error::{Error, Result};
use crate::language::Language;
use crate::message::ToolSpec;

/// Options by name, as the application passed them.
pub(crate) type Options = Map<String, Value>;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum LanguageChoice {
    #[default]
    Auto,
    Sql,
    Cypher,
    Gql,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct AskOptions {
    pub instruction: String,
    pub conversation: Override<String>,
    language: LanguageChoice,
    /// Skips the cached answer and replaces it.
    pub fresh: bool,
    /// Makes `translate` read profiles and stored values, as `ask` does.
    #[serde(rename = "resolveValues")]
    pub resolves_values: bool,
    /// Set by `translate`, whose query is only prepared.
    #[serde(skip)]
    pub skips_execution: bool,
    /// Uses the stored query of the question's turn.
    pub rerun: bool,
    /// See `ConversationStore::find_turn`.
    pub occurrence: Override<u32>,
    /// By `Choice` id, an array of the chosen values.
    choose: Options,
    /// Set by `narrow`, whose literals the user has already seen resolved.
    #[serde(skip)]
    pub skips_choices: bool,
}

impl AskOptions {
    pub(crate) fn validate_selections(&self) -> Result<()> {
        let is_valid = |values: &Value| values.as_array().is_some_and(|values| values.iter().all(Value::is_string));
        match self.choose.values().all(is_valid) {
            true => Ok(()),
            false => {
                Err(Error::config("Invalid option `choose`: expected an array of strings for each choice's `id`."))
            }
        }
    }

    pub(crate) fn has_selections(&self) -> bool {
        !self.choose.is_empty()
    }

    pub(crate) fn get_selection(&self, id: &str) -> Option<Vec<String>> {
        Some(self.choose.get(id)?.as_array()?.iter().filter_map(Value::as_str).map(str::to_owned).collect())
    }

    /// Whether the call repeats the previous question.
    pub(crate) fn is_retry(&self) -> bool {
        self.fresh || self.has_selections()
    }

    pub(crate) fn get_language(&self) -> Option<Language> {
        match self.language {
            LanguageChoice::Auto => None,
            LanguageChoice::Sql => Some(Language::Sql),
            LanguageChoice::Cypher => Some(Language::Cypher),
            LanguageChoice::Gql => Some(Language::Gql),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct InvestigateOptions {
    /// Replaces the task in the system prompt.
    pub system: Override<String>,
    /// The application's own tools.
    pub tools: Vec<ToolSpec>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct RunOptions {
    pub params: Value,
    /// With `conversation`, makes the query that question's turn.
    pub question: Override<String>,
    pub conversation: Override<String>,
    /// See `ConversationStore::find_turn`.
    pub occurrence: Override<u32>,
}
