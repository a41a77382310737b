//! Decides whether and when a failed request is retried, for every kind of model.

use crate::error::Error;

const MAX_RETRIES: u32 = 2;
const INITIAL_RETRY_DELAY_MS: u32 = 500;
const MAX_RETRY_DELAY_MS: u32 = 60_000;

/// `kind` holds the provider's error type and codes. Providers send most of these with status 429.
pub(super) fn is_quota_exhausted(status: u32, kind: &str, message: &str) -> bool {
    status == 402
        || ["insufficient_quota", "spend_limit", "usage_limit", "credit_balance"].iter().any(|code| kind.contains(code))
        || message.contains("credit balance")
}

pub(super) fn is_policy_violation(kind: &str) -> bool {
    kind.contains("_policy") || kind.contains("policy_violation") || kind.contains("content_filter")
}

/// `should_retry` is the server's or SDK's own advice. An SDK derives it from `status` alone, so `kind` overrides it.
pub(super) fn is_retryable(status: u32, kind: &str, message: &str, should_retry: Option<bool>) -> bool {
    should_retry.unwrap_or(matches!(status, 408 | 409 | 429 | 500..))
        && !is_quota_exhausted(status, kind, message)
        && !is_policy_violation(kind)
}

/// The delay before the next request, or `None` if `error` is final.
pub(super) fn get_retry_delay_ms(error: &Error, retry_count: u32) -> Option<u32> {
    let delay_ms = error.retry_after_ms.unwrap_or(INITIAL_RETRY_DELAY_MS << retry_count);
    (error.retryable == Some(true) && retry_count < MAX_RETRIES && delay_ms <= MAX_RETRY_DELAY_MS).then_some(delay_ms)
}
