//! Coarse type families, sufficient to detect obvious mismatches.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Type {
    #[default]
    Unknown,
    /// A string literal, whose type is inferred from its context.
    Literal,
    Boolean,
    Integer,
    Decimal,
    Float,
    Text,
    Date,
    Timestamp,
    Time,
    Interval,
    Json,
    Array,
    /// A row type, or an unrecognized type.
    Other,
}

impl Type {
    /// The family of the type name `declared`, from a schema or a cast.
    pub(crate) fn from_name(declared: &str) -> Self {
        let bytes = declared.as_bytes();
        if bytes.last() == Some(&b']') || bytes.last_chunk::<6>().is_some_and(|end| end.eq_ignore_ascii_case(b" array"))
        {
            return Self::Array;
        }
        // Longer than any name below. This runs for every column reference, so it avoids allocation.
        let mut name = [0; 12];
        let mut length = 0;
        while length < name.len().min(bytes.len()) && !matches!(bytes[length], b'(' | b' ') {
            name[length] = bytes[length].to_ascii_lowercase();
            length += 1;
        }
        match &name[..length] {
            b"" => Self::Unknown,
            b"text" | b"varchar" | b"char" | b"character" | b"bpchar" | b"nvarchar" | b"nchar" | b"string" => {
                Self::Text
            }
            b"tinytext" | b"mediumtext" | b"longtext" => Self::Text,
            b"integer" | b"int" | b"bigint" | b"smallint" | b"tinyint" | b"mediumint" | b"hugeint" => Self::Integer,
            b"int2" | b"int4" | b"int8" | b"serial" | b"bigserial" => Self::Integer,
            b"real" | b"double" | b"float" | b"float4" | b"float8" => Self::Float,
            b"numeric" | b"decimal" | b"dec" => Self::Decimal,
            b"date" => Self::Date,
            b"timestamp" | b"timestamptz" | b"datetime" => Self::Timestamp,
            b"time" | b"timetz" => Self::Time,
            b"interval" => Self::Interval,
            b"boolean" | b"bool" => Self::Boolean,
            b"json" | b"jsonb" => Self::Json,
            _ => Self::Other,
        }
    }

    /// The family that `letter` encodes in the function lists.
    pub(super) fn from_letter(letter: u8) -> Self {
        match letter {
            b'b' => Self::Boolean,
            b'i' => Self::Integer,
            b'n' => Self::Decimal,
            b'f' => Self::Float,
            b't' => Self::Text,
            b'd' => Self::Date,
            b's' => Self::Timestamp,
            b'm' => Self::Time,
            b'v' => Self::Interval,
            b'j' => Self::Json,
            b'a' => Self::Array,
            b'o' => Self::Other,
            _ => Self::Unknown,
        }
    }

    pub(crate) fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Decimal | Self::Float)
    }

    pub(crate) fn is_temporal(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp | Self::Time | Self::Interval)
    }

    /// Whether the type is specific enough to report a mismatch.
    pub(crate) fn is_known(self) -> bool {
        !matches!(self, Self::Unknown | Self::Literal | Self::Other)
    }

    /// Whether PostgreSQL implicitly converts this type to `expected`.
    pub(crate) fn widens_to(self, expected: Self) -> bool {
        self == expected
            || (self.is_number() && expected.is_number() && self < expected)
            || matches!((self, expected), (Self::Date, Self::Timestamp) | (Self::Time, Self::Interval))
    }

    /// The common supertype of `self` and `other`.
    pub(crate) fn unify_with(self, other: Self) -> Self {
        match (self, other) {
            (Self::Literal, either) | (either, Self::Literal) => either,
            _ if self.widens_to(other) => other,
            _ if other.widens_to(self) => self,
            _ => Self::Unknown,
        }
    }

    pub(crate) fn display_name(self) -> &'static str {
        match self {
            Self::Boolean => "boolean",
            Self::Integer => "integer",
            Self::Decimal => "numeric",
            Self::Float => "float",
            Self::Text | Self::Literal => "text",
            Self::Date => "date",
            Self::Timestamp => "timestamp",
            Self::Time => "time",
            Self::Interval => "interval",
            Self::Json => "json",
            Self::Array => "array",
            Self::Unknown | Self::Other => "any",
        }
    }
}

/// Whether the text is a number in digits. Parsing it as `f64` would add a 14 kB table to the download.
pub(crate) fn is_numeral(text: &str) -> bool {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let (number, exponent) = strip_sign(text).split_once(['e', 'E']).unwrap_or((strip_sign(text), "0"));
    let ((integer, fraction), exponent) = (number.split_once('.').unwrap_or((number, "")), strip_sign(exponent));
    integer.len() + fraction.len() > 0
        && !exponent.is_empty()
        && [integer, fraction, exponent].into_iter().all(is_digits)
}

/// Whether `text` is a numeral, infinity or NaN.
pub(crate) fn is_float(text: &str) -> bool {
    is_numeral(text) || ["inf", "infinity", "nan"].iter().any(|word| word.eq_ignore_ascii_case(strip_sign(text)))
}

fn strip_sign(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::Type;

    #[test]
    fn classifies_types_by_first_word() {
        let names = ["VARCHAR(20)", "double precision", "int[]", "timestamp with time zone", "time", "point", ""];
        let families = [Type::Text, Type::Float, Type::Array, Type::Timestamp, Type::Time, Type::Other, Type::Unknown];
        assert_eq!(names.map(Type::from_name), families);
    }

    proptest::proptest! {
        #[test]
        fn numeral_syntax_matches_standard_library(text in "[-+]?([-+.eE01 ]{0,5}|inf|NaN|Infinity|é)") {
            proptest::prop_assert_eq!(super::is_float(&text), text.parse::<f64>().is_ok());
            proptest::prop_assert_eq!(super::is_numeral(&text), super::is_float(&text) && !text.contains(['n', 'N']));
        }
    }
}
