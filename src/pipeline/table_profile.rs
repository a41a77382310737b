//! One table's profile, as it is stored and cached.

use serde::{Deserialize, Serialize};

use crate::schema::Annotations;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TableProfile {
    /// The fingerprint of the schema that was sampled.
    pub fingerprint: String,
    pub day: String,
    pub columns: Annotations,
    /// The columns whose format further rows may decide.
    pub undecided: Vec<String>,
    pub is_empty: bool,
    /// The sample failed. Such a profile is never stored.
    #[serde(skip)]
    pub is_failed: bool,
}
