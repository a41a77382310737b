//! Argument and return types of functions, and the positions where an aggregate is valid.

use super::checker::Checker;
use super::value::{Kind, Value};
use crate::diagnostic::{DiagnosticCode, Span};
use crate::dialect::graph::feature;
use crate::syntax::graph::*;

fn is_aggregate(key: &str) -> bool {
    const NAMES: [&str; 12] = [
        "COUNT",
        "SUM",
        "AVG",
        "MIN",
        "MAX",
        "HISTOGRAM",
        "VARIANCE",
        "CORR",
        "SAMPLE",
        "LISTAGG",
        "GROUP_CONCAT",
        "ARRAY_AGG",
    ];
    const PREFIXES: [&str; 8] = ["COLLECT", "VAR_", "STDEV", "STDDEV", "PERCENTILE", "COVAR_", "REGR_", "APOC.AGG."];
    NAMES.contains(&key) || PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

impl<'a> Checker<'a> {
    pub(super) fn check_call(&mut self, call: &'a Call<'a>, span: &Span) -> Value {
        let key = call.name.text.to_ascii_uppercase();
        if let Some(value) = self.check_call_support(call, &key, span) {
            return value;
        }
        let is_known = self.check_function_allowed(call, &key, span).is_some();
        // A function in the application's allowlist may be an aggregate.
        if is_aggregate(&key) || !is_known && call.distinct {
            return self.check_aggregate(call, &key, span);
        }
        if call.distinct || call.star {
            self.report_error(
                DiagnosticCode::WrongArguments,
                span,
                &format!("`{}` is not an aggregate", call.name.text),
                "",
            );
        }
        let Some((first, rest)) = call.arguments.split_first() else { return get_return_kind(&key).into() };
        if matches!(key.as_str(), "LIST_EXTRACT" | "LIST_ELEMENT" | "LIST_SLICE" | "ARRAY_EXTRACT" | "ARRAY_SLICE") {
            rest.iter().take(1).for_each(|position| self.record_index(position));
        }
        match (key.as_str(), rest) {
            ("COALESCE" | "IFNULL", _) => self.infer_union(&mut call.arguments.iter(), span),
            ("LIST_FILTER" | "LIST_TRANSFORM", [Expr { kind: ExprKind::Lambda(parameters, body), .. }]) => {
                let item = self.infer_list_item(first);
                let mapped = self.check_lambda(parameters, body, item);
                if key == "LIST_TRANSFORM" {
                    mapped
                } else {
                    self.track_or_expose(false, mapped, span);
                    item
                }
                .wrap_in_list()
            }
            ("PROPERTIES", [Expr { kind: ExprKind::String(text), span }]) => {
                let item = self.infer_list_item(first);
                self.reject_unguarded_read(item, &first.span);
                if item.is_element() && (self.policy.is_some() || !text.starts_with('_')) {
                    self.resolve_property(item, &Name { text: text.clone(), span: span.clone() }, false);
                } else {
                    self.check_hidden_exposure(item, &first.span);
                }
                Value::default().wrap_in_list()
            }
            _ => {
                rest.first()
                    .filter(|_| key.starts_with("SUBSTR"))
                    .into_iter()
                    .for_each(|start| self.check_index_base(start));
                let value = self.infer_value(first);
                if !is_known && matches!(key.as_str(), "TOSTRING" | "TO_STRING") {
                    self.restrict_conversion(&call.name.span, value);
                }
                self.check_exposed_operands(&mut rest.iter(), Kind::Unknown);
                self.check_first_argument(&key, &call.name, value, &first.span)
            }
        }
    }

    /// Checks `value`, the first argument of the function `key`, and returns the function's result type.
    fn check_first_argument(&mut self, key: &str, name: &Name, value: Value, span: &Span) -> Value {
        let is_sized = value.is_list() || value.is_kind(Kind::Text);
        match key {
            "SIZE" | "LENGTH" | "CARDINALITY" | "PATH_LENGTH" => {
                let is_misnamed = if key == "LENGTH" { is_sized } else { key == "SIZE" && value.is_kind(Kind::Path) };
                if is_misnamed && self.report_if_unsupported(&feature::LOOSE_LENGTH, &name.span) {
                    self.add_edit(name.span.clone(), if is_sized { "size" } else { "length" });
                }
                let is_collection = value.is_list() || value.is_kind(Kind::Path);
                self.require_type(
                    is_collection || is_sized || self.spec.supports(&feature::COERCION) && !value.is_element(),
                    value,
                    span,
                    "a list, string or path",
                );
                self.track_or_expose(is_collection, value, span);
                Kind::Integer.into()
            }
            "ID" | "ELEMENTID" | "ELEMENT_ID" | "LABEL" | "LABELS" | "TYPE" => {
                let is_valid = match key {
                    "TYPE" => value.is_kind(Kind::Relationship),
                    "LABELS" => {
                        value.is_kind(Kind::Node)
                            || value.is_element() && self.spec.supports(&feature::RELATIONSHIP_LABELS)
                    }
                    _ => value.is_element(),
                };
                self.require_type(is_valid, value, span, if key == "TYPE" { "a relationship" } else { "a node" });
                self.reject_untracked_element(value, span);
                self.track_or_expose(value.is_element(), value, span);
                Value::default()
            }
            "STARTNODE" | "ENDNODE" | "START_NODE" | "END_NODE" => {
                self.require_type(value.is_kind(Kind::Relationship), value, span, "a relationship");
                self.reject_untracked_element(value, span);
                Value { hidden_property_mask: self.get_mask_for_kind(Kind::Node), ..Kind::Node.into() }
            }
            "NODES" | "PNODES" | "RELATIONSHIPS" | "RELS" | "EDGES" | "PEDGES" => {
                self.require_type(value.is_kind(Kind::Path), value, span, "a path");
                self.reject_untracked_element(value, span);
                let kind = if key.ends_with("NODES") { Kind::Node } else { Kind::Relationship };
                let entity = value.entity.filter(|_| kind == Kind::Relationship);
                Value {
                    kind,
                    list_depth: 1,
                    entity,
                    hidden_property_mask: value.hidden_property_mask & self.get_mask_for_kind(kind),
                    ..Value::default()
                }
            }
            "HEAD" | "LAST" | "LIST_EXTRACT" | "LIST_ELEMENT" => {
                self.track_or_expose(value.is_list(), value.get_list_item(), span)
            }
            "TAIL" | "REVERSE" | "LIST_REVERSE" | "LIST_SLICE" | "APOC.COLL.TOSET" => {
                self.track_or_expose(value.is_list(), value, span)
            }
            "ISEMPTY" if value.is_list() => Kind::Boolean.into(),
            _ => {
                if matches!(key, "PROPERTIES" | "KEYS" | "PROPERTY_EXISTS" | "VALUES") {
                    self.require_type(
                        value.is_element() || value.is_kind(Kind::Map),
                        value,
                        span,
                        "a node, relationship or map",
                    );
                    self.reject_untracked_element(value, span);
                } else if matches!(key, "TOLOWER" | "TOUPPER" | "SPLIT") {
                    self.require_type(
                        value.is_kind(Kind::Text) || self.spec.supports(&feature::COERCION),
                        value,
                        span,
                        "a string",
                    );
                }
                self.check_hidden_exposure(value, span);
                match key {
                    "ABS" if value.is_number() => value,
                    "RANGE" => Value::from(Kind::Integer).wrap_in_list(),
                    "SPLIT" | "KEYS" => Value::from(Kind::Text).wrap_in_list(),
                    _ => get_return_kind(key).into(),
                }
            }
        }
    }

    fn check_aggregate(&mut self, call: &'a Call<'a>, key: &str, span: &Span) -> Value {
        let may_aggregate = std::mem::take(&mut self.position.may_aggregate);
        let use_count = self.position.uses.len();
        let value = call.arguments.first().map_or(Value::default(), |first| self.infer_value_with_origin(first));
        self.check_exposed_operands(&mut call.arguments.iter().skip(1), Kind::Unknown);
        self.position.may_aggregate = may_aggregate;

        let is_numeric = matches!(key, "SUM" | "AVG");
        // GQL sums along one path where the argument is a repeated variable's property.
        let is_property_argument = matches!(call.arguments.first(), Some(Expr { kind: ExprKind::Property(..), .. }));
        if !(value.is_list()
            && !value.is_from_schema
            && is_property_argument
            && self.spec.supports(&feature::LIST_PROPERTY))
        {
            self.position.uses.truncate(use_count);
            self.position.has_aggregated = true;
            if !may_aggregate {
                let message =
                    format!("`{}` can only be computed as an item of a WITH or RETURN", self.get_excerpt(span));
                self.report_error(
                    DiagnosticCode::MisplacedAggregate,
                    span,
                    &message,
                    "write `WITH x, count(y) AS n WHERE n > 1`, and use `n`",
                );
            }
            if let [first, ..] = &call.arguments[..] {
                let is_summable = value.is_number() || value.is_kind(Kind::Temporal) || value.is_kind(Kind::Boolean);
                self.require_type(!is_numeric || is_summable, value, &first.span, "a number");
                if !call.distinct && matches!(key, "COUNT" | "SUM" | "COLLECT" | "COLLECT_LIST") {
                    self.origins.aggregates.push((span.clone(), value.origin, key == "COUNT" && value.is_element()));
                }
            }
        }
        if call.star && key != "COUNT" {
            self.report_error(DiagnosticCode::WrongArguments, span, "only `count` takes `*`", "");
        }
        match key {
            "COUNT" => Kind::Integer.into(),
            "COLLECT" | "COLLECT_LIST" | "COLLECT_DISTINCT" => value.wrap_in_list(),
            _ => {
                self.check_hidden_exposure(value, span);
                let keeps_kind = matches!(key, "MIN" | "MAX") && !value.is_list() && !value.is_element()
                    || key == "SUM" && value.is_number();
                if keeps_kind { Value { hidden_property_mask: 0, ..value } } else { Value::default() }
            }
        }
    }
}

/// The return type of the function `key`, where it does not depend on the arguments.
fn get_return_kind(key: &str) -> Kind {
    match key {
        "TOINTEGER" | "TO_INT64" => Kind::Integer,
        "TOFLOAT" | "TO_DOUBLE" | "RAND" | "SQRT" => Kind::Float,
        "TOSTRING" | "TO_STRING" | "TOLOWER" | "TOUPPER" | "LOWER" | "UPPER" => Kind::Text,
        "DATE" | "DATETIME" | "LOCALDATETIME" | "CURRENT_DATE" => Kind::Temporal,
        "PROPERTIES" | "POINT" => Kind::Map,
        _ => Kind::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use crate::check::graph::testing::*;

    #[test]
    fn functions_reject_invalid_arguments() {
        assert_outcomes(
            Neo4j,
            &[
                ("MATCH (p:Person) RETURN type(p)", "type-mismatch"),
                ("MATCH (p:Person) WITH collect(p.age) AS ages RETURN avg(ages)", "type-mismatch"),
                (
                    "MATCH p = (a:Person)-->() RETURN size(p), length(a.name)",
                    "MATCH p = (a:Person)-->() RETURN length(p), size(a.name)",
                ),
                ("MATCH (c:Company) RETURN head(collect(c)).age", "unknown-property"),
                ("RETURN sum(*)", "wrong-arguments"),
            ],
        );
        assert_outcomes(Gql, &[("MATCH (a)-[r:KNOWS]->{1,2}() WHERE sum(r.since) > 1 RETURN a", "ok")]);
    }
}
