//! A variable-length hop as a recursive CTE. Each row records its trail of relationship ids and never repeats one, so
//! the recursion terminates on cycles. `check::runtime::recursion` recognizes the CTE by its columns, to bound it on D1.

use super::hop::{HopSteps, HopTarget};
use super::translator::{Block, TranslationResult, Translator, fail_unsupported};
use super::value::{Element, Field, FieldSource, ValueType};
use super::visit;
use crate::dialect::sql::templates::{self, fill_template};
use crate::syntax::graph::{Relationship, Repeat};

pub(crate) struct Walk<'q> {
    pub pattern: &'q Relationship<'q>,
    pub repeat: &'q Repeat,
    /// The trails of the pattern's earlier walks, whose relationships this one may not take.
    pub excluded_trails: Vec<String>,
    /// Set if only reachability matters and not the number of paths, which is much cheaper.
    pub is_reachability_only: bool,
    /// Whether its nodes and relationships are read.
    pub is_materialized: bool,
    pub is_leftward: bool,
}

/// One hop's segment of a path. `nodes` and `relationships` are comma-prefixed JSON items, empty unless the path is
/// read.
#[derive(Clone, Default)]
pub(crate) struct PathSegment {
    pub length: String,
    /// Excludes the start node.
    pub nodes: String,
    pub relationships: String,
}

impl Translator<'_> {
    pub(crate) fn render_path_item(&mut self, element: &Element) -> String {
        let json = self.read_field(element, &Field::Json);
        self.render_concat(&["','", &self.delimit_item(&json)])
    }

    pub(crate) fn build_trail_exclusion(&mut self, trail: &str, relationship: &Element) -> String {
        let id = self.read_field(relationship, &Field::Id);
        fill_template(
            "NOT @0",
            &[&self.build_contains_test(
                trail,
                &self.render_concat(&["','", &self.apply_template(&templates::PLAIN_TEXT, &id), "','"]),
            )],
        )
    }

    /// Returns the target node, the path segment and the trail.
    pub(crate) fn join_walk(
        &mut self,
        start: &Element,
        hop_steps: &HopSteps,
        walk: &Walk,
        target: HopTarget,
    ) -> TranslationResult<(Element, PathSegment, String)> {
        let mut kinds = [&start.kinds[..], target.kinds()].concat();
        kinds.extend(hop_steps.steps.iter().flat_map(|step| [self.get_end_kind(step, 0), self.get_end_kind(step, 1)]));
        kinds = (0..self.mapping.kinds.len()).filter(|kind| kinds.contains(kind)).collect();
        let field = self.select_join_field(&hop_steps.steps, &[0, 1], &kinds);
        let name = self.create_cte_name();

        // The recursion is seeded only with the start nodes that the current block produces.
        let origin = self.read_field(start, &field);
        let taken =
            self.render_concat(&walk.excluded_trails.iter().map(String::as_str).chain(["','"]).collect::<Vec<_>>());
        let taken = self.apply_template(&templates::EXACT_COLLATION, &taken);
        let (first, source) = self.create_node_source(&kinds, "first", field == Field::Id);
        let first_key = self.read_field(&first, &field);
        let mut seeds = Block::from_source(source);
        let distinct = fill_template(
            "(\nSELECT DISTINCT @0 AS origin, @1 AS taken@2\n) seed",
            &[&origin, &taken, &self.block.render_sql()],
        );
        seeds.join_source(distinct, vec![fill_template("seed.origin = @0", &[&first_key])]);
        let trail =
            self.apply_template(&templates::UNBOUNDED_TEXT, &self.apply_template(&templates::PLAIN_TEXT, "seed.taken"));
        let path_columns = if walk.is_materialized {
            fill_template(
                ", @0 AS nodes, @0 AS relationships",
                &[&self.apply_template(&templates::UNBOUNDED_TEXT, "''")],
            )
        } else {
            String::new()
        };
        let mut query = fill_template(
            "SELECT @0 AS origin, seed.taken, @0 AS reached, 0 AS hops, @1 AS trail@2@3",
            &[&first_key, &trail, &path_columns, &seeds.render_sql()],
        );
        if !hop_steps.steps.is_empty() {
            self.is_recursive = true;
            query += if walk.is_reachability_only { "\nUNION\n" } else { "\nUNION ALL\n" };
            query += &self.render_recursive_term(&name, hop_steps, walk, &kinds, &field)?;
        }
        self.define_cte(&name, &query);
        self.check_size(&walk.repeat.span, 0)?;

        let alias = self.create_alias("walk");
        let mut on = vec![fill_template("@0.origin = @1", &[&alias, &origin])];
        on.extend((!walk.excluded_trails.is_empty()).then(|| fill_template("@0.taken = @1", &[&alias, &taken])));
        on.extend((walk.repeat.min > 0).then(|| format!("{alias}.hops >= {}", walk.repeat.min)));
        self.block.join_source(fill_template("@0 @1", &[&name, &alias]), on);
        let column = |name: &str| fill_template("@0.@1", &[&alias, name]);
        let segment =
            PathSegment { length: column("hops"), nodes: column("nodes"), relationships: column("relationships") };
        Ok((self.join_target_node(target, vec![(field, column("reached"))]), segment, column("trail")))
    }

    fn render_recursive_term(
        &mut self,
        name: &str,
        hop_steps: &HopSteps,
        walk: &Walk,
        kinds: &[usize],
        field: &Field,
    ) -> TranslationResult<String> {
        let mut block = Block::from_source(fill_template("@0 w", &[name]));
        let (relationship, far) = self.join_relationship(&mut block, hop_steps, [field, field], "w.reached");
        // Each intermediate node is joined, since its row may be missing or out of scope.
        let (node, source) = self.create_node_source(kinds, "next", *field == Field::Id);
        let reached = self.read_field(&node, field);
        block.join_source(source, vec![fill_template("@0 = @1", &[&reached, &far])]);
        block.conditions.extend(walk.repeat.max.map(|max| format!("w.hops < {max}")));
        block.conditions.extend(self.build_hop_conditions(walk.pattern, &relationship)?);

        let mut trail = "w.trail".to_owned();
        if !walk.is_reachability_only || hop_steps.is_undirected {
            block.conditions.push(self.build_trail_exclusion("w.trail", &relationship));
            let id = self.read_field(&relationship, &Field::Id);
            trail = self.render_concat(&["w.trail", &self.apply_template(&templates::PLAIN_TEXT, &id), "','"]);
        }
        if walk.is_reachability_only && hop_steps.is_undirected {
            // A shortest path to another node repeats no relationship. A path back to the origin contains a cycle if it
            // does not repeat its first relationship, so only that one is recorded.
            trail = fill_template("CASE WHEN w.hops = 0 THEN @0 ELSE w.trail END", &[&trail]);
        }
        let hops = if walk.is_reachability_only && walk.repeat.max.is_none() { "1" } else { "w.hops + 1" };
        let mut path_columns = String::new();
        for (column, element) in
            [("w.nodes", &node), ("w.relationships", &relationship)].into_iter().filter(|_| walk.is_materialized)
        {
            let item = self.render_path_item(element);
            path_columns += &fill_template(
                ", @0",
                &[&self.render_concat(&if walk.is_leftward { [&item, column] } else { [column, &item] })],
            );
        }
        Ok(fill_template(
            "SELECT w.origin, w.taken, @0, @1, @2@3@4",
            &[&reached, hops, &trail, &path_columns, &block.render_sql()],
        ))
    }

    /// The recursion has no rows of the outer query, so these conditions may use no other variable.
    fn build_hop_conditions(
        &mut self,
        pattern: &Relationship,
        relationship: &Element,
    ) -> TranslationResult<Vec<String>> {
        if let Some(filter) = &pattern.element.filter {
            return fail_unsupported(&filter.span, "a WHERE inside a variable-length hop");
        }
        let Some(map) = &pattern.element.properties else { return Ok(Vec::new()) };
        if visit::any_subexpression(map, &mut |expr| expr.as_variable().is_some() || visit::is_subquery(expr)) {
            return fail_unsupported(&map.span, "a variable in the map of a variable-length hop");
        }
        self.build_map_conditions(relationship, map)
    }

    /// Assigns the fields that are read from `element`, which is a path or the relationship list of a walk.
    pub(crate) fn assemble_path_fields(&mut self, element: &mut Element, segments: &[PathSegment]) {
        let collect_sql = |part: fn(&PathSegment) -> &String| {
            segments.iter().map(part).filter(|sql| !sql.is_empty()).cloned().collect::<Vec<_>>()
        };
        let nodes = self.enclose_members("'['", &collect_sql(|segment| &segment.nodes), "']'");
        let relationships = self.enclose_members("'['", &collect_sql(|segment| &segment.relationships), "']'");
        let json = match element.ty {
            ValueType::Path => self.render_concat(&[
                r#"'{"kind":"path","nodes":'"#,
                &nodes,
                r#"',"relationships":'"#,
                &relationships,
                "'}'",
            ]),
            _ => relationships.clone(),
        };
        let fields = self.get_read_fields(element).into_iter().map(|field| match field {
            Field::Length => fill_template("(@0)", &[&collect_sql(|segment| &segment.length).join(" + ")]),
            Field::Nodes => nodes.clone(),
            Field::Relationships => relationships.clone(),
            Field::Id => self.apply_template(&templates::EXACT_COLLATION, &json),
            _ => json.clone(),
        });
        element.field_source = FieldSource::Fields(fields.collect());
    }

    pub(crate) fn requires_materialization(&self, element: &Option<Element>) -> bool {
        element
            .as_ref()
            .is_some_and(|element| self.get_read_fields(element).iter().any(|field| *field != Field::Length))
    }
}
