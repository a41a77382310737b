//! Lists the values that a query reads from stored columns, with how each is used. Decoding depends on it.

use super::inference::infer_type;
use super::usage::{ExprIndex, Node};
use super::value_flow::{ColumnId, Origin, ValueFlow};
use crate::check::sql::checker::Checker;
use crate::diagnostic::{Edit, Span};
use crate::dialect::sql::Type;
use crate::syntax::sql::Lexeme;
use crate::syntax::sql::tree::{Expr, Kind, Query};
use crate::text::is_iso_date;

const DATE_FUNCTIONS: &str = "date time datetime julianday unixepoch strftime timediff date_trunc date_part extract age \
    year month day quarter week dayofweek dayofmonth dayname monthname weekday hour minute datediff date_diff \
    date_format date_add date_sub timestampdiff last_day yearweek";
const EPOCH_SECONDS_FUNCTIONS: &str = "to_timestamp from_unixtime";
const TIMESTAMP_FUNCTIONS: &str = "datetime to_timestamp from_unixtime";
const CLOCK_WORDS: &str = "date datetime now curdate today current_date current_timestamp date_trunc date_add date_sub \
    to_timestamp from_unixtime to_date str_to_date strptime last_day";
const NUMBER_FUNCTIONS: &str = "round abs floor ceil ceiling";
const PARSING_FUNCTIONS: &str =
    "substr substring replace instr left right split_part length to_date str_to_date strptime";

/// Expressions that carry the same values, some of which come from stored columns.
#[derive(Default)]
pub(crate) struct ValueSet {
    pub references: Vec<ColumnReference>,
    /// The values that do not, such as the fallback of a `coalesce`.
    pub others: Vec<ComparedValue>,
    pub uses: Vec<(UseKind, Site)>,
}

pub(crate) struct ColumnReference {
    pub column: ColumnId,
    pub data_type: Type,
    /// `None` under a `*`.
    pub site: Option<Site>,
    /// It is a call such as `datetime(x)`, which returns a timestamp whatever the column's format.
    pub is_timestamp: bool,
}

/// An expression that can be replaced.
pub(crate) struct Site {
    pub span: Span,
    /// Its value. This differs from the text at `span` where that is an output's name or position.
    pub text: String,
    /// Keeps the name of the enclosing result column, if it has no alias.
    pub alias: Option<Edit>,
}

pub(crate) enum UseKind {
    /// `expects_seconds`: the call reads a number as epoch seconds.
    DateArgument {
        expects_seconds: bool,
    },
    /// `upper_bound` is the index of the operand that the value is `<=`, or is `>`.
    Comparison {
        is_equality: bool,
        others: Vec<ComparedValue>,
        upper_bound: Option<usize>,
    },
    /// The same bound, where both sides are arguments of `julianday`.
    JulianBound(ComparedValue),
    /// LIKE with a pattern that starts as an ISO 8601 date does.
    IsoPattern,
    /// ORDER BY, `min` or `max`.
    Order,
    Sum,
    NumericCast,
    Arithmetic,
    /// A string function that depends on the stored format.
    Parsing,
}

pub(crate) enum ComparedValue {
    /// A constant that starts with `YYYY-MM-DD`, without its quotes, and the span of its expression.
    IsoLiteral(String, Span),
    OtherLiteral(String, Span),
    /// `is_period_start`: it may be the first day after the intended period.
    Date {
        has_time: bool,
        is_period_start: bool,
    },
    EpochSeconds,
    Number,
    Null,
    /// An index into the query's value sets.
    Set(usize),
    Unknown,
}

struct UseCollector<'a, 'q> {
    checker: &'a Checker<'q>,
    index: &'a ExprIndex<'q>,
    flow: ValueFlow<'a, 'q>,
    /// By the node that represents a set, its index in the result.
    set_indexes: Vec<Option<usize>>,
}

pub(crate) fn collect_value_sets<'q>(checker: &Checker<'q>, query: &'q Query) -> Vec<ValueSet> {
    let index = &ExprIndex::new(query, checker.tokens.count());
    let (flow, set_indexes) = (ValueFlow::new(checker, index), vec![None; index.nodes.len()]);
    let (mut collector, mut sets) = (UseCollector { checker, index, flow, set_indexes }, Vec::new());
    for (node_index, node) in index.nodes.iter().enumerate() {
        if let Some(reference) = collector.build_reference(node, &collector.flow.origins[node_index]) {
            let set_index = *collector.set_indexes[collector.flow.find_set(node.expr)].get_or_insert(sets.len());
            sets.resize_with(sets.len().max(set_index + 1), ValueSet::default);
            sets[set_index].references.push(reference);
        }
    }
    for (node, origin) in index.nodes.iter().zip(&collector.flow.origins) {
        if let Some(set_index) = collector.find_set_index(node.expr) {
            if *origin == Origin::Own {
                sets[set_index].others.push(collector.classify_constant(node.expr));
            }
            sets[set_index]
                .uses
                .extend(collector.classify_use(node).map(|kind| (kind, collector.build_site(node, origin))));
        }
        if let Some((value, bound)) = collector.find_julian_bound(node)
            && let Some(set_index) = collector.find_set_index(value)
        {
            sets[set_index].uses.push((UseKind::JulianBound(bound), collector.build_site(node, origin)));
        }
    }
    sets
}

impl UseCollector<'_, '_> {
    fn find_set_index(&self, expr: &Expr) -> Option<usize> {
        self.set_indexes[self.flow.find_set(expr)]
    }

    fn is_call(&self, expr: &Expr, names: &str) -> bool {
        expr.as_call().is_some_and(|call| self.checker.tokens.is_any_of(call.name, names))
    }

    fn build_reference(&self, node: &Node, origin: &Origin) -> Option<ColumnReference> {
        let (checker, expr) = (self.checker, node.expr);
        let (column, is_timestamp) = match origin {
            Origin::Column(column, _) | Origin::Star(column) => (*column, false),
            Origin::Own if self.is_call(expr, TIMESTAMP_FUNCTIONS) => {
                let mut slots = checker.resolutions[expr.first..expr.last].iter().filter_map(|name| name.slot());
                (slots.find_map(|slot| checker.get_origin(slot))?, true)
            }
            _ => return None,
        };
        let data_type = Type::from_name(&checker.visible?.schema.tables[column.0].columns[column.1].data_type);
        let site = (!matches!(origin, Origin::Star(_))).then(|| self.build_site(node, origin));
        Some(ColumnReference { column, data_type, site, is_timestamp })
    }

    fn build_site(&self, node: &Node, origin: &Origin) -> Site {
        let checker = self.checker;
        let mut ancestors = std::iter::successors(Some(node), |node| self.index.get_parent_node(node));
        let alias = ancestors.find(|node| node.is_item).filter(|item| item.output_name.is_none()).and_then(|item| {
            let name = match item.expr.kind {
                Kind::Column(path) => checker.tokens.get_raw_text(path.last()).to_owned(),
                _ if checker.engine.folds_identifiers => return None,
                _ => checker.quote_identifier(checker.get_text(item.expr)),
            };
            let end = checker.get_span(item.expr).end;
            Some(Edit::new(end..end, format!(" AS {name}")))
        });
        let text = if let Origin::Column(_, text) = origin { text } else { checker.get_text(node.expr) };
        Site { span: checker.get_span(node.expr), text: text.to_owned(), alias }
    }

    fn is_order_term(&self, expr: &Expr) -> bool {
        let tokens = self.checker.tokens;
        let siblings =
            (1..expr.first).rev().take(256).filter(|&index| tokens[index].parent == tokens[expr.first].parent);
        let mut keywords = siblings.filter(|&index| tokens.is_any_of(index, "by select where having on limit"));
        keywords.next().is_some_and(|index| tokens.is_any_of(index, "by") && tokens.is_any_of(index - 1, "order"))
    }

    /// The operands that `node` is compared with, and the index of the one that is its upper bound.
    fn find_comparison<'e>(&self, node: &Node, parent: &'e Expr) -> Option<(bool, &'e [Expr], Option<usize>)> {
        let (tokens, args) = (self.checker.tokens, &parent.args);
        let position = args.iter().position(|arg| std::ptr::eq(arg, node.expr))?;
        let others = if position == 0 { &args[1..] } else { &args[..1] };
        Some(match parent.kind {
            Kind::Compare(operator) | Kind::Quantified(operator) => {
                let is_bounded = tokens.is_any_of(operator, if position == 0 { "<= >" } else { ">= <" });
                (tokens.is_any_of(operator, "= == <> !="), others, is_bounded.then_some(0))
            }
            Kind::Between(_) => (false, others, [Some(1), Some(0), None][position.min(2)]),
            Kind::In(_) => (true, others, None),
            _ => return None,
        })
    }

    /// Matches `julianday(value) <= julianday(bound)`, which is how typed literals are fixed for SQLite.
    fn find_julian_bound<'e>(&self, node: &Node<'e>) -> Option<(&'e Expr, ComparedValue)> {
        let is_julian = |expr: &&Expr| self.is_call(expr, "julianday") && expr.args.len() == 1;
        let value = &Some(node.expr).filter(is_julian)?.args[0];
        let (_, others, upper_bound) = self.find_comparison(node, self.index.get_parent(node)?)?;
        Some((value, self.classify_constant(&others.get(upper_bound?).filter(is_julian)?.args[0])))
    }

    fn classify_use(&self, node: &Node) -> Option<UseKind> {
        let (checker, tokens) = (self.checker, self.checker.tokens);
        let classify_term = || self.is_order_term(node.expr).then_some(UseKind::Order);
        let Some(parent) = self.index.get_parent(node).filter(|_| !node.is_item) else { return classify_term() };
        if let Some((is_equality, others, upper_bound)) = self.find_comparison(node, parent) {
            let classify =
                |other| self.find_set_index(other).map_or_else(|| self.classify_constant(other), ComparedValue::Set);
            return Some(UseKind::Comparison {
                is_equality,
                others: others.iter().map(classify).collect(),
                upper_bound,
            });
        }
        let is_call = |names| self.is_call(parent, names);
        Some(match &parent.kind {
            Kind::Call(call)
                if parent.args.iter().skip(call.argument_count).any(|arg| std::ptr::eq(arg, node.expr)) =>
            {
                return classify_term();
            }
            _ if is_call(DATE_FUNCTIONS) => {
                let is_modifier = |arg: &Expr| matches!(checker.get_text(arg), "'unixepoch'" | "'auto'");
                UseKind::DateArgument { expects_seconds: parent.args.iter().any(is_modifier) }
            }
            _ if is_call(EPOCH_SECONDS_FUNCTIONS) && parent.args.len() == 1 => {
                UseKind::DateArgument { expects_seconds: true }
            }
            _ if is_call("sum avg total median") => UseKind::Sum,
            _ if is_call("min max greatest least") => UseKind::Order,
            _ if is_call(NUMBER_FUNCTIONS) => UseKind::Arithmetic,
            _ if is_call(PARSING_FUNCTIONS) => UseKind::Parsing,
            Kind::Cast(first, last) => match Type::from_name(tokens.get_text_between(*first, *last)) {
                Type::Date | Type::Timestamp => UseKind::DateArgument { expects_seconds: false },
                data_type if data_type.is_number() => UseKind::NumericCast,
                _ => return None,
            },
            Kind::Like => {
                let pattern = checker.get_text(parent.args.get(1)?).as_bytes();
                let is_iso = pattern.get(1..6).is_some_and(|start| {
                    start[..4].iter().all(u8::is_ascii_digit) && b"-%".contains(&start[4]) && b"12".contains(&start[0])
                });
                if is_iso { UseKind::IsoPattern } else { UseKind::Parsing }
            }
            Kind::Operator(_) if parent.args.iter().any(|arg| matches!(arg.kind, Kind::Interval)) => {
                UseKind::DateArgument { expects_seconds: false }
            }
            Kind::Operator(operator) if tokens.is_any_of(*operator, "+ - * /") => UseKind::Arithmetic,
            _ => return None,
        })
    }

    /// Classifies an expression that does not return a stored value.
    fn classify_constant(&self, expr: &Expr) -> ComparedValue {
        let (checker, tokens) = (self.checker, self.checker.tokens);
        let mut strings = (expr.first..=expr.last).filter(|&token| tokens[token].lexeme == Lexeme::String);
        let data_type = infer_type(checker, expr);
        let is_literal = |expr: &Expr| matches!(expr.kind, Kind::Literal(_));
        let is_date_constant = data_type == Type::Date && expr.args.len() <= 1 && expr.args.iter().all(is_literal);
        if let Some(text) = strings.next().map(|token| tokens.get_unquoted_text(token)) {
            match () {
                () if is_iso_date(&text) && (is_literal(expr) || is_date_constant && text.len() == 10) => {
                    return ComparedValue::IsoLiteral(text.into_owned(), checker.get_span(expr));
                }
                () if is_literal(expr) && expr.first == expr.last => {
                    return ComparedValue::OtherLiteral(text.into_owned(), checker.get_span(expr));
                }
                () if text == "%s" && self.is_call(expr, "strftime") => return ComparedValue::EpochSeconds,
                () => {}
            }
        }
        let create_date = |has_time| {
            let text = checker.get_text(expr).to_ascii_lowercase();
            let has_any = |parts: &[&str]| parts.iter().any(|part| text.contains(part));
            let is_period_start = has_any(&["+", "start of", "trunc", "add", "-01'"])
                && !has_any(&["-1 day", "- interval '1 day", "- interval 1 day"]);
            ComparedValue::Date { has_time, is_period_start }
        };
        match (&expr.kind, &expr.args[..]) {
            (Kind::Literal(token), _) if tokens.is_any_of(*token, "null") => ComparedValue::Null,
            _ if self.is_call(expr, "unixepoch unix_timestamp epoch") => ComparedValue::EpochSeconds,
            (_, [field, _]) if self.is_call(expr, "extract") && tokens.is_any_of(field.first, "epoch") => {
                ComparedValue::EpochSeconds
            }
            (Kind::Cast(..), [value]) if data_type.is_number() => match self.classify_constant(value) {
                ComparedValue::EpochSeconds => ComparedValue::EpochSeconds,
                _ => ComparedValue::Number,
            },
            _ if self.is_call(expr, "avg sum total count") => ComparedValue::Number,
            (Kind::Operator(_), [date, offset]) if matches!(offset.kind, Kind::Interval) => {
                create_date(!matches!(self.classify_constant(date), ComparedValue::Date { has_time: false, .. }))
            }
            (Kind::Operator(_), [date, _]) if tokens.is_any_of(date.first, "current_date") => create_date(false),
            (Kind::Call(_) | Kind::Column(_) | Kind::Literal(_), _)
                if tokens.is_any_of(expr.first, CLOCK_WORDS) && checker.get_slot(expr).is_none() =>
            {
                create_date(!tokens.is_any_of(expr.first, "date curdate today current_date to_date last_day"))
            }
            (Kind::Call(_), [format, ..]) if self.is_call(expr, "strftime") => match checker.get_text(format) {
                format if format.starts_with("'%Y-") && format.len() >= 10 => create_date(format.contains("%H")),
                _ => ComparedValue::Unknown,
            },
            _ if matches!(data_type, Type::Date | Type::Timestamp) => create_date(data_type == Type::Timestamp),
            _ if data_type.is_number() => ComparedValue::Number,
            (Kind::Query(query), _) => match super::value_flow::list_selects(query)[..] {
                [select, ..] => {
                    select.items.first().map_or(ComparedValue::Unknown, |item| self.classify_constant(&item.expr))
                }
                [] => ComparedValue::Unknown,
            },
            _ => ComparedValue::Unknown,
        }
    }
}
