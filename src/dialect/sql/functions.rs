//! Each engine's built-in functions.
//!
//! A line of `functions/*.txt` holds a name, a [`Role`]'s letter, the number of arguments (`2`, `1-3` or `1+`) and
//! perhaps signatures. In `ni>n`, each letter is a [`Type`]; `?` is any type, and `*` any arguments.

use super::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FunctionKind {
    /// `s`
    Scalar,
    /// `a`
    Aggregate,
    /// `e`: an aggregate with one argument, a scalar with more.
    AggregateIfUnary,
    /// `o`: needs WITHIN GROUP.
    OrderedSet,
    /// `w`: needs OVER.
    Window,
    /// `l`: a scalar that takes a lambda.
    TakesLambda,
    /// `k`: a scalar whose first argument is a keyword.
    TakesKeyword,
    /// `r`: returns rows, in FROM or in an expression.
    SetReturning,
    /// `t`: returns rows, only in FROM.
    Table,
    /// `m`: a scalar that reads the engine's catalog or state, or takes a table's name.
    Catalog,
    /// `c`: the same, in FROM.
    CatalogTable,
    /// `x`: modifies state, blocks, or accesses external resources.
    Unsafe,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Function {
    pub role: FunctionKind,
    pub min_arguments: usize,
    pub max_arguments: usize,
    signatures: &'static str,
}

impl Function {
    pub(crate) const UNSAFE: Self = Self::with_role(FunctionKind::Unsafe);

    /// A function that accepts any arguments.
    pub(crate) const fn with_role(role: FunctionKind) -> Self {
        Self { role, min_arguments: 0, max_arguments: usize::MAX, signatures: "" }
    }

    /// Parses the part of a line that follows the name.
    pub(super) fn parse(line: &'static str) -> Self {
        let mut fields = line.trim_end().splitn(3, ' ');
        let role = match fields.next().unwrap_or_default() {
            "s" => FunctionKind::Scalar,
            "a" => FunctionKind::Aggregate,
            "e" => FunctionKind::AggregateIfUnary,
            "o" => FunctionKind::OrderedSet,
            "w" => FunctionKind::Window,
            "l" => FunctionKind::TakesLambda,
            "k" => FunctionKind::TakesKeyword,
            "r" => FunctionKind::SetReturning,
            "t" => FunctionKind::Table,
            "m" => FunctionKind::Catalog,
            "c" => FunctionKind::CatalogTable,
            _ => return Self::UNSAFE,
        };
        let digit = |byte: &u8| usize::from(byte.wrapping_sub(b'0'));
        let (min, max) = match fields.next().unwrap_or_default().as_bytes() {
            [only] => (digit(only), digit(only)),
            [min, b'-', max] => (digit(min), digit(max)),
            [min, b'+'] => (digit(min), usize::MAX),
            _ => (0, usize::MAX),
        };
        Self { role, min_arguments: min, max_arguments: max, signatures: fields.next().unwrap_or_default() }
    }

    /// Each signature's parameters and result.
    fn parse_signatures(&self) -> impl Iterator<Item = (&'static [u8], Type)> {
        self.signatures.split_ascii_whitespace().filter_map(|signature| match signature.as_bytes() {
            [parameters @ .., b'>', result] => Some((parameters, Type::from_letter(*result))),
            _ => None,
        })
    }

    /// The return type for `arguments`, or `None` if no signature accepts them.
    pub(crate) fn infer_return_type(&self, arguments: &[Type]) -> Option<Type> {
        let mut result = self.signatures.is_empty().then_some(Type::Unknown);
        let mut min_conversion_count = usize::MAX;
        for (parameters, return_type) in self.parse_signatures() {
            let pairs = || arguments.iter().zip(parameters.iter().map(|&letter| Type::from_letter(letter)));
            let known_pairs = || pairs().filter(|(actual, expected)| actual.is_known() && *expected != Type::Unknown);
            let is_match = parameters.len() == arguments.len()
                && known_pairs().all(|(actual, expected)| actual.widens_to(expected));
            if !is_match && parameters != b"*" {
                continue;
            }
            let conversion_count = known_pairs().filter(|(actual, expected)| *actual != expected).count();
            let are_types_known = pairs()
                .all(|(actual, expected)| expected == Type::Unknown || !matches!(actual, Type::Unknown | Type::Other));
            let return_type = if are_types_known || return_type == Type::Text { return_type } else { Type::Unknown };
            if conversion_count < min_conversion_count {
                (min_conversion_count, result) = (conversion_count, Some(return_type));
            } else if conversion_count == min_conversion_count && result != Some(return_type) {
                // sum() of integers is an integer or a numeric. The narrower type causes fewer mismatches.
                let both_exact = result == Some(Type::Integer) && return_type == Type::Decimal;
                result = if both_exact { result } else { Some(Type::Unknown) };
            }
        }
        result
    }

    /// Formats the parameter lists: `(numeric, integer) or (float)`.
    pub(crate) fn format_signatures(&self) -> String {
        let mut parameter_lists: Vec<String> = Vec::new();
        for (parameters, _) in self.parse_signatures().filter(|(parameters, _)| !parameters.contains(&b'o')) {
            let type_names: Vec<&str> =
                parameters.iter().map(|&letter| Type::from_letter(letter).display_name()).collect();
            parameter_lists.push(format!("({})", type_names.join(", ")));
        }
        parameter_lists.dedup();
        parameter_lists.join(" or ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signature_accepts_narrower_and_unknown_types() {
        let round = Function::parse("s 1-2 f>f n>n ni>n");
        assert_eq!((round.min_arguments, round.max_arguments), (1, 2));
        assert_eq!(round.infer_return_type(&[Type::Integer, Type::Integer]), Some(Type::Decimal));
        assert_eq!(round.infer_return_type(&[Type::Unknown, Type::Integer]), Some(Type::Unknown));
        assert_eq!(round.infer_return_type(&[Type::Float, Type::Integer]), None);
        assert_eq!(round.format_signatures(), "(float) or (numeric) or (numeric, integer)");
    }
}
