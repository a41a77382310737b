//! The query languages.

use serde::{Deserialize, Serialize};
use tsify::Tsify;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Language {
    Sql,
    Cypher,
    Gql,
}

impl Language {
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Sql => "SQL",
            Self::Cypher => "Cypher",
            Self::Gql => "GQL",
        }
    }

    /// As a Markdown fence names it.
    pub(crate) fn get_fence_tag(self) -> String {
        self.title().to_ascii_lowercase()
    }
}
