//! The last SELECT: one RETURN, or a UNION of several.

use super::projection::Projected;
use super::propagation::Columns;
use super::translator::{Block, PARAMETER_MARKER, TranslationResult, Translator, fail_unsupported, fail_with_code};
use super::value::{Scalar, Value, ValueType};
use crate::diagnostic::DiagnosticCode;
use crate::dialect::sql::quote_identifier;
use crate::dialect::sql::templates::{self, fill_template};
use crate::syntax::graph::{Clause, ClauseKind, Combinator, Part, Query};

/// PostgreSQL truncates longer identifiers.
const MAX_ALIAS_BYTES: usize = 63;

pub(crate) struct Select {
    pub text: String,
    pub columns: Vec<String>,
    pub json_columns: Vec<usize>,
}

impl Translator<'_> {
    pub(crate) fn translate_query(&mut self, query: &Query) -> TranslationResult<Select> {
        if let [part] = &query.parts[..] {
            let projected = self.translate_part(part)?;
            let rest = self.render_select_tail(&projected, true);
            return Ok(self.render_select(&projected.items, &rest));
        }
        let items = self.translate_union(&query.parts)?;
        Ok(self.render_select(&items, &self.block.render_sql()))
    }

    fn translate_part(&mut self, Part { clauses, .. }: &Part) -> TranslationResult<Projected> {
        (self.block, self.scope, self.grouped, self.order) = Default::default();
        self.translate_leading_clauses(clauses)?;
        match clauses.last() {
            Some(Clause { kind: ClauseKind::Return(projection), span }) => self.translate_projection(projection, span),
            last => fail_unsupported(
                &last.map_or(0..0, |clause| clause.span.clone()),
                "a query that does not end in RETURN",
            ),
        }
    }

    fn render_select(&mut self, items: &[(String, Value)], rest: &str) -> Select {
        let (mut list, mut json_columns) = (Vec::new(), Vec::new());
        for (index, (name, value)) in items.iter().enumerate() {
            // SQLite and MySQL would return a boolean as a number.
            let is_json = value.ty().is_json() || value.ty() == ValueType::Boolean;
            json_columns.extend(is_json.then_some(index));
            let sql = if is_json { self.render_json(value) } else { self.flatten_value(value).sql };
            let is_valid_alias = (1..=MAX_ALIAS_BYTES).contains(&name.len())
                && name.is_ascii()
                && !name.contains([PARAMETER_MARKER, '?', '\\'])
                && name.trim() == name;
            list.push(if is_valid_alias {
                fill_template("@0 AS @1", &[&sql, &quote_identifier(self.dialect, name)])
            } else {
                sql
            });
        }
        let columns = items.iter().map(|(name, _)| name.clone()).collect();
        Select { text: fill_template("SELECT @0@1", &[&list.join(", "), rest]), columns, json_columns }
    }

    /// Makes the block the union of `parts`, and returns its columns.
    fn translate_union(&mut self, parts: &[Part]) -> TranslationResult<Vec<(String, Value)>> {
        let mut branches: Vec<(Vec<(String, Value)>, String)> = Vec::new();
        let mut joiner = None;
        for part in parts {
            let projected = self.translate_part(part)?;
            if let Some((combinator, span)) = &part.combinator {
                self.check_count(span, branches.len())?;
                if !matches!(combinator, Combinator::Union | Combinator::UnionAll)
                    || joiner.replace(*combinator).is_some_and(|other| other != *combinator)
                {
                    return fail_unsupported(span, "this combination of set operators");
                }
                let names = |items: &[(String, Value)]| items.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>();
                if branches.first().is_some_and(|(first, _)| names(first) != names(&projected.items)) {
                    return fail_with_code(
                        DiagnosticCode::UnionColumns,
                        span,
                        "both sides of a UNION must return the same columns in the same order".to_owned(),
                    );
                }
            }
            self.continue_from_projection(&projected, None)?;
            branches.push((std::mem::take(&mut self.scope), self.block.render_sql()));
        }

        let (name, is_distinct) = (self.create_cte_name(), joiner == Some(Combinator::Union));
        let mut selects: Vec<Columns> = branches.iter().map(|_| Columns::new(&name)).collect();
        let mut items = Vec::new();
        for (index, (column, _)) in branches[0].0.iter().enumerate() {
            // A SQL column has one type, so values of mixed types are encoded as JSON.
            let shared = branches.iter().try_fold(ValueType::Null, |ty, (items, _)| ty.unify_with(items[index].1.ty()));
            let ty = shared.unwrap_or(ValueType::Map);
            let is_exact = is_distinct && self.requires_exact_collation(ty);
            let mut union_column = String::new();
            for ((items, _), select) in branches.iter().zip(&mut selects) {
                let value = if shared.is_some() {
                    self.flatten_value(&items[index].1)
                } else {
                    Scalar::new(self.render_json(&items[index].1), ty)
                };
                let sql = self.render_union_column(value, ty);
                union_column = select.add_column(if is_exact {
                    self.apply_template(&templates::EXACT_COLLATION, &sql)
                } else {
                    sql
                });
            }
            items.push((
                column.clone(),
                Value::from_sql(
                    if is_exact { self.apply_template(&templates::PLAIN_TEXT, &union_column) } else { union_column },
                    ty,
                ),
            ));
        }
        let texts = selects
            .iter()
            .zip(&branches)
            .map(|(select, (_, from))| fill_template("SELECT @0@1", &[&select.render_sql(), from]));
        self.define_cte(
            &name,
            &texts.collect::<Vec<_>>().join(if is_distinct { "\nUNION\n" } else { "\nUNION ALL\n" }),
        );
        self.block = Block::from_source(name);
        Ok(items)
    }
}
