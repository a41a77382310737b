//! The one error type, which JavaScript sees as `QuerywrightError`.

use serde::{Deserialize, Serialize};
use tsify::Tsify;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorCode {
    Config,
    Model,
    InvalidQuery,
    Database,
    Storage,
    /// `connect` did not reach its handler.
    Network,
    Timeout,
    Aborted,
    TooLarge,
    /// The WebAssembly instance trapped.
    Internal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Tsify)]
#[tsify(rename = "Failure")]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
    /// The driver's own error code, such as a SQLSTATE.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// The HTTP status from the model's server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// Whether the same request may succeed later, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retryable: Option<bool>,
    /// The delay that the server requested before a retry.
    #[serde(default, skip_serializing_if = "Option::is_none", rename = "retryAfterMs")]
    pub retry_after_ms: Option<u32>,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), origin: None, status: None, retryable: None, retry_after_ms: None }
    }

    pub(crate) fn config(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Config, message)
    }

    pub(crate) fn model(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Model, message)
    }

    /// Whether the entire call was cancelled or timed out, so that no recovery should be attempted. One query's
    /// timeout has an `origin`.
    pub(crate) fn is_call_terminated(&self) -> bool {
        matches!(self.code, ErrorCode::Aborted | ErrorCode::Timeout) && self.origin.is_none()
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
