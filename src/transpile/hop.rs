//! One relationship as a join.

use super::candidates::Step;
use super::elements::UnionBranch;
use super::mapping::Endpoint;
use super::translator::{Block, Translator};
use super::value::{Element, Field, FieldSource, Scalar, ValueType};
use crate::dialect::sql::templates::{self, fill_template};

/// Joins a relationship's row to a node: pairs of a node field and the SQL that it must equal.
pub(crate) type JoinCondition = Vec<(Field, String)>;

/// The target of a hop: a node that is already bound, or a new one.
pub(crate) struct HopTarget<'q> {
    pub bound: Option<Element>,
    pub kinds: &'q [usize],
    pub variable: &'q str,
}

/// The steps of one hop, in the direction in which it is followed.
pub(crate) struct HopSteps<'q> {
    pub steps: Vec<Step>,
    pub is_undirected: bool,
    pub variable: &'q str,
}

impl HopTarget<'_> {
    pub(crate) fn kinds(&self) -> &[usize] {
        self.bound.as_ref().map_or(self.kinds, |bound| &bound.kinds)
    }
}

impl<'a> Translator<'a> {
    fn get_end(&self, step: &Step, side: usize) -> &'a Endpoint {
        &self.mapping.kinds[step.kind].ends[side ^ usize::from(step.reversed)]
    }

    /// Whether the step's relationship is stored in the same row as the node on `side`.
    fn is_own_row(&self, step: &Step, side: usize) -> bool {
        let end = self.get_end(step, side);
        let node = &self.mapping.kinds[end.node];
        node.source == self.mapping.kinds[step.kind].source && end.columns == node.key && end.references == node.key
    }

    /// The field on which all `steps` can join a node of `kinds` on `sides`: its key column if possible, otherwise its
    /// id.
    pub(crate) fn select_join_field(&self, steps: &[Step], sides: &[usize], kinds: &[usize]) -> Field {
        let [Field::Column(key)] = self.get_identity_fields(kinds)[..] else { return Field::Id };
        let mut ends = steps.iter().flat_map(|step| sides.iter().map(|&side| self.get_end(step, side)));
        if ends.all(|end| end.comparable && end.references == [key]) { Field::Column(key) } else { Field::Id }
    }

    fn read_end_field(&mut self, step: &Step, side: usize, alias: &str, field: &Field) -> String {
        if *field == Field::Id {
            let id = self.build_end_id(step.kind, alias, side ^ usize::from(step.reversed));
            return self.apply_template(&templates::EXACT_COLLATION, &id);
        }
        self.render_column(self.mapping.kinds[step.kind].source, alias, self.get_end(step, side).columns[0])
    }

    /// The conditions that select the step's relationships from its table.
    fn build_step_conditions(&mut self, step: &Step, alias: &str, is_undirected: bool) -> Vec<String> {
        let kind = &self.mapping.kinds[step.kind];
        let expected = kind.filters.iter().map(|(column, text)| (*column, std::slice::from_ref(text)));
        let mut conditions = Vec::new();
        for (column, texts) in expected.chain(kind.name_column.map(|column| (column, &step.names[..]))) {
            let Scalar { sql, ty, .. } = self.read_column(kind.source, alias, column);
            let text = if ty == ValueType::Text { sql } else { self.apply_template(&templates::AS_TEXT, &sql) };
            conditions.push(self.build_name_test(&text, texts));
        }
        // An undirected hop matches a self-loop once, not once per direction.
        let node = self.get_end_kind(step, 0);
        if is_undirected && step.reversed && node == self.get_end_kind(step, 1) {
            let field = self.select_join_field(std::slice::from_ref(step), &[0, 1], &[node]);
            conditions.push(fill_template(
                "@0 <> @1",
                &[&self.read_end_field(step, 0, alias, &field), &self.read_end_field(step, 1, alias, &field)],
            ));
        }
        conditions
    }

    pub(crate) fn build_name_test(&self, text: &str, names: &[String]) -> String {
        let names: Vec<String> = names.iter().map(|name| self.render_literal(name)).collect();
        self.build_text_membership(text, &names)
    }

    /// Joins a new relationship to `block`; `start` is the near node's value of `fields[0]`. Returns the relationship
    /// and the SQL that the far node's `fields[1]` must equal.
    pub(crate) fn join_relationship(
        &mut self,
        block: &mut Block,
        hop_steps: &HopSteps,
        fields: [&Field; 2],
        start: &str,
    ) -> (Element, String) {
        let alias = self.create_alias(hop_steps.variable);
        let by_id = fields.contains(&&Field::Id);
        if let ([step], false) = (&hop_steps.steps[..], by_id) {
            let mut on = vec![fill_template("@0 = @1", &[&self.read_end_field(step, 0, &alias, fields[0]), start])];
            on.extend(self.build_step_conditions(step, &alias, false));
            block.join_source(self.render_table(self.mapping.kinds[step.kind].source, &alias), on);
            let far = self.read_end_field(step, 1, &alias, fields[1]);
            return (self.create_element(ValueType::Relationship, vec![step.kind], FieldSource::Row(alias)), far);
        }
        let mut branches = Vec::new();
        for step in &hop_steps.steps {
            let columns = vec![
                self.read_end_field(step, 0, "t", fields[0]) + " AS near_end",
                self.read_end_field(step, 1, "t", fields[1]) + " AS far_end",
            ];
            let conditions = self.build_step_conditions(step, "t", hop_steps.is_undirected);
            branches.push(UnionBranch { kind: step.kind, alias: "t".to_owned(), columns, conditions });
        }
        let (relationship, source) = self.create_union_source(ValueType::Relationship, branches, &alias, by_id);
        block.join_source(source, vec![fill_template("@0.near_end = @1", &[&alias, start])]);
        (relationship, alias + ".far_end")
    }

    /// Follows one relationship from `start`, and returns it and the node that it reaches.
    pub(crate) fn join_hop(&mut self, start: &Element, hop_steps: &HopSteps, target: HopTarget) -> (Element, Element) {
        if let ([step], [_], [_]) = (&hop_steps.steps[..], &start.kinds[..], target.kinds())
            && self.get_end(step, 0).comparable
            && self.get_end(step, 1).comparable
        {
            return self.join_direct_hop(start, step, hop_steps.variable, target);
        }
        let near = self.select_join_field(&hop_steps.steps, &[0], &start.kinds);
        let far = self.select_join_field(&hop_steps.steps, &[1], target.kinds());
        let (from, mut block) = (self.read_field(start, &near), std::mem::take(&mut self.block));
        let (relationship, to) = self.join_relationship(&mut block, hop_steps, [&near, &far], &from);
        self.block = block;
        (relationship, self.join_target_node(target, vec![(far, to)]))
    }

    /// A hop between two tables, joined directly on their key columns.
    fn join_direct_hop(
        &mut self,
        start: &Element,
        step: &Step,
        variable: &str,
        target: HopTarget,
    ) -> (Element, Element) {
        let source = self.mapping.kinds[step.kind].source;
        let becomes_target = target.bound.is_none() && self.is_own_row(step, 1);
        let alias = match &start.field_source {
            FieldSource::Row(alias) if self.is_own_row(step, 0) => alias.clone(),
            _ => {
                let alias = self.create_alias(if becomes_target { target.variable } else { variable });
                let join_condition = self.build_join_condition(step, 0, &alias);
                let on = self.render_join_condition(start, join_condition);
                self.block.join_source(self.render_table(source, &alias), on);
                alias
            }
        };
        let conditions = self.build_step_conditions(step, &alias, false);
        self.block.conditions.extend(conditions);
        let relationship =
            self.create_element(ValueType::Relationship, vec![step.kind], FieldSource::Row(alias.clone()));
        if becomes_target {
            return (
                relationship,
                self.create_element(ValueType::Node, target.kinds.to_vec(), FieldSource::Row(alias)),
            );
        }
        let join_condition = self.build_join_condition(step, 1, &alias);
        (relationship, self.join_target_node(target, join_condition))
    }

    fn build_join_condition(&mut self, step: &Step, side: usize, alias: &str) -> JoinCondition {
        let (end, source) = (self.get_end(step, side), self.mapping.kinds[step.kind].source);
        let pairs = end.references.iter().zip(&end.columns);
        pairs
            .map(|(&referenced, &own_column)| {
                (Field::Column(referenced), self.render_column(source, alias, own_column))
            })
            .collect()
    }

    fn render_join_condition(&mut self, node: &Element, join_condition: JoinCondition) -> Vec<String> {
        join_condition
            .iter()
            .map(|(field, sql)| fill_template("@0 = @1", &[&self.read_field(node, field), sql]))
            .collect()
    }

    /// A new node is always joined, even if nothing is read of it: its row may be missing, or out of scope.
    pub(crate) fn join_target_node(&mut self, target: HopTarget, join_condition: JoinCondition) -> Element {
        if let Some(bound) = target.bound {
            let conditions = self.render_join_condition(&bound, join_condition);
            self.block.conditions.extend(conditions);
            return bound;
        }
        let (node, source) = self.create_node_source(target.kinds, target.variable, join_condition[0].0 == Field::Id);
        let on = self.render_join_condition(&node, join_condition);
        self.block.join_source(source, on);
        node
    }
}
