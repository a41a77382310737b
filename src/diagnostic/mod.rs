//! Diagnostics about a query, and the edits that fix them.

mod code;

pub(crate) use code::DiagnosticCode;
use serde::Serialize;
use tsify::Tsify;

use crate::sort;

/// Byte offsets into a query.
pub(crate) type Span = std::ops::Range<usize>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Tsify)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    pub(crate) fn new(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Tsify)]
pub(crate) struct Diagnostic {
    pub code: DiagnosticCode,
    pub severity: Severity,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// With `end`, the part of the query that is meant, as indexes into the JavaScript string.
    pub start: usize,
    pub end: usize,
    /// The only possible fix, applied atomically. An uncertain suggestion belongs in `help`.
    #[serde(skip)]
    pub edits: Vec<Edit>,
    /// Whether this `suspect-` warning is reliable enough to trigger a model retry.
    #[serde(skip)]
    pub triggers_retry: bool,
}

impl Diagnostic {
    pub(crate) fn error(code: DiagnosticCode, span: Span, message: impl Into<String>) -> Self {
        let (start, end, message) = (span.start, span.end, message.into());
        Self {
            code,
            severity: Severity::Error,
            message,
            help: None,
            start,
            end,
            edits: Vec::new(),
            triggers_retry: false,
        }
    }

    pub(crate) fn warning(code: DiagnosticCode, span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, span, message) }
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub(crate) fn edit(mut self, span: Span, text: impl Into<String>) -> Self {
        self.edits.push(Edit::new(span, text));
        self
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}: {}", self.code, self.message)?;
        self.help.iter().try_for_each(|help| write!(formatter, "\nhelp: {help}"))
    }
}

/// Applies `edits` to `text`. They must not overlap; insertions at one offset keep their order.
pub(crate) fn apply_edits(text: &str, mut edits: Vec<&Edit>) -> String {
    sort::sort_by_key(&mut edits, |edit| (edit.span.start, edit.span.end));
    let mut edited = String::with_capacity(text.len() + 16);
    let mut copied = 0;
    for edit in edits {
        edited.push_str(&text[copied..edit.span.start]);
        edited.push_str(&edit.text);
        copied = edit.span.end;
    }
    edited + &text[copied..]
}

/// Turns byte offsets into `text` into indexes of it as a JavaScript string, once diagnostics leave the core.
pub(crate) fn to_string_indexes(text: &str, diagnostics: &mut [Diagnostic]) {
    if diagnostics.is_empty() || text.is_ascii() {
        return;
    }
    let mut indexes = Vec::with_capacity(text.len());
    let mut index = 0;
    for c in text.chars() {
        indexes.extend(std::iter::repeat_n(index, c.len_utf8()));
        index += c.len_utf16();
    }
    let convert = |offset: usize| indexes.get(offset).copied().unwrap_or(index);
    for diagnostic in diagnostics {
        (diagnostic.start, diagnostic.end) = (convert(diagnostic.start), convert(diagnostic.end));
    }
}
