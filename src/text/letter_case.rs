//! Case conversion. The wasm build leaves non-ASCII text to JavaScript, since the standard library's tables are 7 kB.

pub(crate) trait LetterCase {
    fn to_lower_case(&self) -> String;
    fn to_upper_case(&self) -> String;
}

impl LetterCase for str {
    fn to_lower_case(&self) -> String {
        if self.is_ascii() { self.to_ascii_lowercase() } else { convert_case(self, false) }
    }

    fn to_upper_case(&self) -> String {
        if self.is_ascii() { self.to_ascii_uppercase() } else { convert_case(self, true) }
    }
}

#[cfg(target_arch = "wasm32")]
fn convert_case(text: &str, to_upper: bool) -> String {
    let text = js_sys::JsString::from(text);
    if to_upper { text.to_upper_case() } else { text.to_lower_case() }.into()
}

#[cfg(not(target_arch = "wasm32"))]
#[expect(clippy::disallowed_methods)]
fn convert_case(text: &str, to_upper: bool) -> String {
    if to_upper { text.to_uppercase() } else { text.to_lowercase() }
}
