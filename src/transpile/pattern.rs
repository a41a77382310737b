//! A MATCH as joins.

use super::candidates::{Hop, ResolvedPath, ResolvedPattern, Step};
use super::hop::{HopSteps, HopTarget};
use super::translator::{TranslationResult, Translator, fail_unsupported};
use super::value::{Element, Field, Value, ValueType};
use super::visit;
use super::walk::{PathSegment, Walk};
use crate::dialect::sql::templates::fill_template;
use crate::syntax::graph::{Direction, ElementPattern, Expr, ExprKind, Logic, Name, Operator, Path};

/// A condition deferred until its variables are bound. Applying it early reduces the start nodes of walks.
enum PendingCondition<'q> {
    Condition(&'q Expr<'q>),
    Map(Element, &'q Expr<'q>),
}

/// The relationships that a hop matched, which no other hop of the pattern may match.
enum UsedRelationships {
    Relationship(Element),
    Trail(String),
}

struct MatchState<'q> {
    shape: &'q ResolvedPattern<'q>,
    /// By slot.
    nodes: Vec<Option<Element>>,
    /// With the index of its hop.
    used: Vec<(usize, UsedRelationships)>,
    pending: Vec<PendingCondition<'q>>,
    is_duplicate_sensitive: bool,
}

fn get_name_text<'q>(name: Option<&'q Name>) -> &'q str {
    name.map_or("", |name| &name.text)
}

fn can_share_relationship(first: &Hop, other: &Hop) -> bool {
    let share = |first: &Step, other: &Step| {
        first.kind == other.kind && first.names.iter().any(|name| other.names.contains(name))
    };
    first.steps.iter().any(|step| other.steps.iter().any(|other| share(step, other)))
}

impl Translator<'_> {
    /// Joins `paths` to the block, and binds their variables. `counts_rows` is false if duplicate rows cannot affect
    /// the result.
    pub(crate) fn translate_pattern(
        &mut self,
        paths: &[Path],
        filter: Option<&Expr>,
        counts_rows: bool,
    ) -> TranslationResult<()> {
        let shape = self.resolve_pattern(paths)?;
        if shape.slots.iter().any(|slot| slot.kinds.is_empty()) {
            self.bind_empty_match(&shape);
            return Ok(());
        }
        let pending = match filter {
            Some(Expr { kind: ExprKind::Logic(Logic::And, parts), .. }) => {
                parts.iter().map(PendingCondition::Condition).collect()
            }
            _ => filter.into_iter().map(PendingCondition::Condition).collect(),
        };
        let mut state = MatchState {
            shape: &shape,
            nodes: Vec::new(),
            used: Vec::new(),
            pending,
            is_duplicate_sensitive: counts_rows,
        };
        for slot in &shape.slots {
            let bound = match slot.name.and_then(|name| self.find_variable(&name.text)) {
                Some(Value::Element(bound)) => Some(bound.clone()),
                _ => None,
            };
            if let Some(bound) = &bound {
                self.restrict_bound_node(bound, &slot.kinds);
            }
            state.nodes.push(bound);
        }
        for chain in &shape.paths {
            self.join_path(chain, &mut state)?;
        }
        self.apply_pending_conditions(&mut state, true)
    }

    /// Binds the variables of a pattern that no row can match.
    fn bind_empty_match(&mut self, shape: &ResolvedPattern) {
        self.block.conditions.push("1 = 0".to_owned());
        let mut names: Vec<(Option<&Name>, ValueType)> =
            shape.slots.iter().map(|slot| (slot.name, ValueType::Node)).collect();
        for Hop { pattern, .. } in &shape.hops {
            names.push((
                pattern.element.variable.as_ref(),
                if pattern.repeat.is_some() { ValueType::List } else { ValueType::Relationship },
            ));
        }
        shape.paths.iter().for_each(|chain| names.push((chain.path.variable.as_ref(), ValueType::Path)));
        for (name, ty) in names {
            let empty_element = self.create_empty_element(ty);
            self.bind_variable(name, &empty_element);
        }
    }

    fn bind_variable(&mut self, name: Option<&Name>, element: &Element) {
        if let Some(name) = name.filter(|name| self.find_variable(&name.text).is_none()) {
            self.scope.push((name.text.to_string(), Value::Element(element.clone())));
        }
    }

    /// A node from an earlier clause matches only if it is non-null and of one of `kinds`.
    fn restrict_bound_node(&mut self, node: &Element, kinds: &[usize]) {
        if kinds.len() < node.kinds.len() {
            let names: Vec<String> = kinds.iter().map(|&kind| self.mapping.kinds[kind].names[0].clone()).collect();
            let name = self.read_field(node, &Field::Name);
            self.block.conditions.push(self.build_name_test(&name, &names));
        } else if node.nullable {
            let handle = self.build_identity_key(node);
            self.block.conditions.push(handle + " IS NOT NULL");
        }
    }

    /// Follows a path outwards from the node that is likely to have the fewest rows.
    fn join_path<'q>(&mut self, chain: &'q ResolvedPath<'q>, state: &mut MatchState<'q>) -> TranslationResult<()> {
        let is_tested = |node: &ElementPattern| {
            let names =
                |expr: &Expr| expr.as_variable().is_some_and(|name| name.text == get_name_text(node.variable.as_ref()));
            state
                .pending
                .iter()
                .any(|it| matches!(it, PendingCondition::Condition(expr) if visit::any_subexpression(expr, &mut |it| names(it))))
        };
        let anchor = (chain.nodes.iter().position(|(_, slot)| state.nodes[*slot].is_some()))
            .or_else(|| chain.nodes.iter().position(|(node, _)| node.properties.is_some() || node.filter.is_some()))
            .or_else(|| chain.nodes.iter().position(|(node, _)| is_tested(node)))
            .unwrap_or(0);
        let (filler, slot) = chain.nodes[anchor];
        let first = state.nodes[slot].clone().unwrap_or_else(|| {
            let (node, source) =
                self.create_node_source(&state.shape.slots[slot].kinds, get_name_text(filler.variable.as_ref()), false);
            self.block.join_source(source, Vec::new());
            node
        });
        state.nodes[slot] = Some(first.clone());
        self.bind_element(filler, &first, state)?;

        let path = chain.path.variable.as_ref().map(|_| self.create_empty_element(ValueType::Path));
        let is_shown = self.requires_materialization(&path);
        let mut segments = vec![PathSegment::default(); chain.nodes.len()];
        segments[anchor] = PathSegment { length: "0".to_owned(), ..PathSegment::default() };
        if is_shown {
            segments[anchor].nodes = self.render_path_item(&first);
        }
        for to in (anchor + 1..chain.nodes.len()).chain((0..anchor).rev()) {
            segments[to] = self.join_segment(chain, to, to < anchor, is_shown, state)?;
        }
        if let Some(mut path) = path {
            self.assemble_path_fields(&mut path, &segments);
            self.bind_variable(chain.path.variable.as_ref(), &path);
        }
        Ok(())
    }

    /// Joins the hop that ends at the path's node with index `to`.
    fn join_segment<'q>(
        &mut self,
        chain: &'q ResolvedPath<'q>,
        to: usize,
        is_leftward: bool,
        is_shown: bool,
        state: &mut MatchState<'q>,
    ) -> TranslationResult<PathSegment> {
        let (shape, (filler, slot)) = (state.shape, chain.nodes[to]);
        let index = chain.first_hop + to - usize::from(!is_leftward);
        let hop = &shape.hops[index];
        let start =
            state.nodes[hop.slots[usize::from(is_leftward)]].clone().expect("a hop starts from a node already reached");
        let variable = hop.pattern.element.variable.as_ref();
        let steps =
            hop.steps.iter().map(|step| Step { reversed: step.reversed != is_leftward, ..step.clone() }).collect();
        let hop_steps = HopSteps {
            steps,
            is_undirected: hop.pattern.direction == Direction::Either,
            variable: get_name_text(variable),
        };
        let target = HopTarget {
            bound: state.nodes[slot].clone(),
            kinds: &shape.slots[slot].kinds,
            variable: get_name_text(filler.variable.as_ref()),
        };
        let earlier = variable.and_then(|name| self.find_variable(&name.text)).cloned();

        let (node, segment, used) = if let Some(repeat) = &hop.pattern.repeat {
            if earlier.is_some() {
                return fail_unsupported(
                    &hop.pattern.element.span,
                    "a variable-length hop whose variable is already bound",
                );
            }
            let list = variable.map(|_| self.create_empty_element(ValueType::List));
            let is_read = chain.path.variable.is_some() || list.is_some();
            let is_disjoint = shape.hops.iter().filter(|other| can_share_relationship(hop, other)).count() <= 1;
            let trails = state.used.iter().filter_map(|(other, used)| match used {
                UsedRelationships::Trail(trail) if can_share_relationship(hop, &shape.hops[*other]) => {
                    Some(trail.clone())
                }
                _ => None,
            });
            let walk = Walk {
                pattern: hop.pattern,
                repeat,
                excluded_trails: trails.collect(),
                is_reachability_only: !state.is_duplicate_sensitive && !is_read && is_disjoint && repeat.min <= 1,
                is_materialized: is_shown || self.requires_materialization(&list),
                is_leftward,
            };
            let (node, segment, trail) = self.join_walk(&start, &hop_steps, &walk, target)?;
            if let Some(mut list) = list {
                self.assemble_path_fields(&mut list, std::slice::from_ref(&segment));
                self.bind_variable(variable, &list);
            }
            (node, segment, UsedRelationships::Trail(trail))
        } else {
            let (relationship, node) = self.join_hop(&start, &hop_steps, target);
            if let Some(earlier) = earlier {
                let same = self.apply_operator(
                    Operator::Equal,
                    &earlier,
                    &Value::Element(relationship.clone()),
                    &hop.pattern.element.span,
                )?;
                self.block.conditions.push(same.sql);
            }
            self.bind_element(&hop.pattern.element, &relationship, state)?;
            let mut segment = PathSegment { length: "1".to_owned(), ..PathSegment::default() };
            if is_shown {
                (segment.nodes, segment.relationships) =
                    (self.render_path_item(&node), self.render_path_item(&relationship));
            }
            (node, segment, UsedRelationships::Relationship(relationship))
        };
        self.enforce_relationship_uniqueness(index, used, state);
        state.nodes[slot] = Some(node.clone());
        self.bind_element(filler, &node, state)?;
        Ok(segment)
    }

    /// A pattern may not match a relationship twice. For two walks, the second one's recursion enforces this.
    fn enforce_relationship_uniqueness(&mut self, index: usize, used: UsedRelationships, state: &mut MatchState) {
        let hops = &state.shape.hops;
        for (_, earlier) in state.used.iter().filter(|(other, _)| can_share_relationship(&hops[index], &hops[*other])) {
            let condition = match (earlier, &used) {
                (UsedRelationships::Relationship(first), UsedRelationships::Relationship(other)) => {
                    fill_template("NOT @0", &[&self.build_identity_test(first, other)])
                }
                (UsedRelationships::Relationship(first), UsedRelationships::Trail(trail))
                | (UsedRelationships::Trail(trail), UsedRelationships::Relationship(first)) => {
                    self.build_trail_exclusion(trail, first)
                }
                _ => continue,
            };
            self.block.conditions.push(condition);
        }
        state.used.push((index, used));
    }

    /// Binds the variable of `element`, and queues its inline conditions.
    fn bind_element<'q>(
        &mut self,
        filler: &'q ElementPattern<'q>,
        element: &Element,
        state: &mut MatchState<'q>,
    ) -> TranslationResult<()> {
        self.bind_variable(filler.variable.as_ref(), element);
        state.pending.extend(filler.properties.as_deref().map(|map| PendingCondition::Map(element.clone(), map)));
        state.pending.extend(filler.filter.as_deref().map(PendingCondition::Condition));
        self.check_size(&filler.span, 0)?;
        self.apply_pending_conditions(state, false)
    }

    fn apply_pending_conditions(&mut self, state: &mut MatchState, is_last: bool) -> TranslationResult<()> {
        for pending in std::mem::take(&mut state.pending) {
            let (PendingCondition::Condition(expr) | PendingCondition::Map(_, expr)) = pending;
            let is_deferred = |it: &Expr| {
                visit::is_subquery(it) || it.as_variable().is_some_and(|name| self.find_variable(&name.text).is_none())
            };
            if !is_last && visit::any_subexpression(expr, &mut |it| is_deferred(it)) {
                state.pending.push(pending);
                continue;
            }
            let conditions = match &pending {
                PendingCondition::Condition(_) => vec![self.translate_condition(expr)?],
                PendingCondition::Map(element, _) => self.build_map_conditions(element, expr)?,
            };
            self.block.conditions.extend(conditions);
        }
        Ok(())
    }

    pub(crate) fn build_map_conditions(&mut self, element: &Element, map: &Expr) -> TranslationResult<Vec<String>> {
        let ExprKind::Map(entries) = &map.kind else {
            return fail_unsupported(&map.span, "a parameter as a whole map");
        };
        let mut conditions = Vec::new();
        for (name, expected) in entries {
            let (actual, value) = (
                self.translate_property(&Value::Element(element.clone()), name)?,
                self.translate_expression(expected)?,
            );
            conditions.push(self.apply_operator(Operator::Equal, &actual, &value, &expected.span)?.sql);
        }
        Ok(conditions)
    }
}
