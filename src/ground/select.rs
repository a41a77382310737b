//! Selects the part of a schema that fits the prompt's token budget.

use super::index::{SchemaIndex, Scores};
use crate::config::Config;
use crate::schema::{Entity, RenderedSchema, estimate_tokens};
use crate::sort;

/// The share of the budget that is kept for naming the entities that are not shown.
const NAMES_SHARE: f32 = 0.05;
/// The budget share allowed for the top-ranked entity in the first pass, and for the lowest-ranked.
const MAX_ENTITY_SHARE: f32 = 0.4;
const MIN_ENTITY_SHARE: f32 = 0.1;
/// An entity that scores less than this part of the best one's score is shown tersely.
const MIN_DETAILED_RELEVANCE: f32 = 0.6;
/// The minimum number of candidates. Lower-ranked ones are not worth trying for the last few tokens.
const MIN_CANDIDATES: usize = 64;
/// Almost no entity renders in fewer tokens.
const MIN_ENTITY_TOKENS: u32 = 6;
const OMITTED_PREFIX: &str = "Not shown: ";

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub tokens: u32,
    pub entities: usize,
    pub patterns: usize,
}

impl From<&Config> for Budget {
    fn from(config: &Config) -> Self {
        let cap = |top: Option<u32>| top.map_or(usize::MAX, |top| top as usize);
        Self { tokens: config.schema_tokens, entities: cap(config.schema_top_k), patterns: cap(config.patterns_top_k) }
    }
}

/// An entity, and how much of it is shown.
#[derive(Debug)]
pub(crate) struct SelectedEntity {
    pub entity: usize,
    /// Which members, if not all.
    members: Option<Vec<bool>>,
    /// Without types and descriptions.
    terse: bool,
    tokens: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Selection {
    /// The most relevant first.
    pub entities: Vec<SelectedEntity>,
    pub patterns: Vec<usize>,
    /// Entities that are only named.
    named: Vec<usize>,
    /// Entities that are not even named.
    unnamed_count: usize,
}

impl Selection {
    /// Selects the full schema if it fits, or else the best matches for `question`. Only the latter builds `index`.
    pub(crate) fn new<'a>(
        rendered: &RenderedSchema,
        index: &dyn Fn() -> &'a SchemaIndex,
        question: &str,
        budget: Budget,
    ) -> Self {
        let (entities, patterns) = (rendered.entities.len(), rendered.patterns.len());
        if rendered.tokens <= budget.tokens && entities <= budget.entities && patterns <= budget.patterns {
            let entities =
                (0..entities).map(|entity| SelectedEntity { entity, members: None, terse: false, tokens: 0 });
            return Self { entities: entities.collect(), patterns: (0..patterns).collect(), ..Self::default() };
        }
        let scores = index().score_question(rendered, question);
        let ranked = rank_top_entities(rendered, &scores, MIN_CANDIDATES.max(budget.tokens as usize / 8));
        let reserved_tokens = (budget.tokens as f32 * NAMES_SHARE) as u32;
        let mut packer = Packer::new(rendered, &scores, Budget { tokens: budget.tokens - reserved_tokens, ..budget });
        packer.fill_budget(&ranked, true);
        let mut left = (packer.remaining_tokens + reserved_tokens).saturating_sub(estimate_tokens(OMITTED_PREFIX) + 4);
        let mut selection = packer.selection;
        for entity_index in ranked.into_iter().filter(|&entity_index| !packer.shown[entity_index]) {
            let cost = estimate_tokens(&rendered.entities[entity_index].quoted_name) + 1;
            let Some(rest) = left.checked_sub(cost) else { break };
            selection.named.push(entity_index);
            left = rest;
        }
        selection.unnamed_count = entities - selection.entities.len() - selection.named.len();
        selection
    }

    /// Selects the `requested` entities and their relationships, up to `budget`.
    pub(crate) fn from_entities(
        rendered: &RenderedSchema,
        index: &SchemaIndex,
        question: &str,
        requested: &[usize],
        budget: Budget,
    ) -> Self {
        let scores = index.score_question(rendered, question);
        let mut packer = Packer::new(rendered, &scores, budget);
        packer.fill_budget(requested, false);
        packer.selection
    }

    /// Every entity, the most relevant first.
    pub(crate) fn rank_entities(rendered: &RenderedSchema, index: &SchemaIndex, question: &str) -> Vec<usize> {
        rank_top_entities(rendered, &index.score_question(rendered, question), usize::MAX)
    }

    pub(crate) fn includes_full_entity(&self, entity: usize) -> bool {
        self.entities.iter().any(|selected| selected.entity == entity && selected.is_full())
    }

    pub(crate) fn is_partial(&self) -> bool {
        !self.named.is_empty() || self.unnamed_count > 0 || !self.entities.iter().all(SelectedEntity::is_full)
    }

    /// `list_notes` returns a comment for each member of an entity, or none at all.
    pub(crate) fn render_schema(
        &self,
        rendered: &RenderedSchema,
        list_notes: &dyn Fn(&Entity) -> Vec<String>,
        format_pattern_notes: &dyn Fn(&str) -> String,
    ) -> String {
        let mut text = String::new();
        for SelectedEntity { entity, members, terse, .. } in &self.entities {
            rendered.entities[*entity].render_into(
                *terse,
                &|member| members.as_ref().is_none_or(|shown| shown[member]),
                &list_notes(&rendered.entities[*entity]),
                &mut text,
            );
        }
        for pattern in self.patterns.iter().map(|&index| &rendered.patterns[index]) {
            text.extend([pattern.text.trim_end(), &format_pattern_notes(&pattern.name), "\n"]);
        }
        let mut others: Vec<String> =
            self.named.iter().map(|&entity_index| rendered.entities[entity_index].quoted_name.clone()).collect();
        others.extend((self.unnamed_count > 0).then(|| format!("…{} more", self.unnamed_count)));
        if !others.is_empty() {
            text.extend([OMITTED_PREFIX, &others.join(", "), "\n"]);
        }
        text
    }
}

impl SelectedEntity {
    fn is_full(&self) -> bool {
        self.members.is_none() && !self.terse
    }

    /// Selects the members of `entity` that fit in `max_tokens`: matches first, then keys, then in declared order.
    fn new(
        entity_index: usize,
        entity: &Entity,
        matches: &dyn Fn() -> Vec<(usize, f32)>,
        terse: bool,
        max_tokens: u32,
    ) -> Self {
        let tokens = entity.count_tokens(terse);
        if tokens <= max_tokens || entity.members.is_empty() {
            return Self { entity: entity_index, members: None, terse, tokens };
        }
        // Leading columns usually identify a row.
        let first =
            |(position, key): (usize, bool)| 32.0 / (16.0 + (position as f32).powi(2)) + if key { 0.5 } else { 0.0 };
        let mut scores: Vec<f32> = entity.members.iter().map(|member| member.is_key).enumerate().map(first).collect();
        matches().into_iter().for_each(|(member, score)| scores[member] += score);
        let (mut shown, mut tokens) = (vec![false; scores.len()], entity.frame_tokens + 4);
        for (position, member) in rank_indexes(&scores, &|_| 0).into_iter().enumerate() {
            let cost = entity.members[member].count_tokens(terse);
            shown[member] = position == 0 || tokens + cost <= max_tokens;
            tokens += if shown[member] { cost } else { 0 };
        }
        Self { entity: entity_index, members: Some(shown), terse, tokens }
    }
}

/// Returns indexes by descending score, then by descending `tie`.
fn rank_indexes(scores: &[f32], tie: &dyn Fn(usize) -> usize) -> Vec<usize> {
    sort::sort_indexes(scores.len(), &|a, b| scores[b].total_cmp(&scores[a]).then_with(|| tie(b).cmp(&tie(a))))
}

/// Returns the top `max_count` entities, or slightly more. Ties favour the entity with more links.
fn rank_top_entities(rendered: &RenderedSchema, scores: &Scores, max_count: usize) -> Vec<usize> {
    let scores = &scores.entities;
    // Sorting thousands would take longer than scoring them, so a histogram finds the least score worth sorting.
    let best = scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let to_bucket = |score: f32| (255.0 * (1.0 - score / best)) as usize;
    let mut counts = [0; 256];
    scores.iter().for_each(|&score| counts[to_bucket(score)] += 1);
    let mut total = 0;
    let last = counts.iter().take_while(|&&count| {
        total += count;
        total - count < max_count
    });
    let last = last.count();
    let kept: Vec<usize> = (0..scores.len()).filter(|&entity_index| to_bucket(scores[entity_index]) < last).collect();
    let kept_scores: Vec<f32> = kept.iter().map(|&entity_index| scores[entity_index]).collect();
    rank_indexes(&kept_scores, &|position| rendered.entities[kept[position]].links.len())
        .into_iter()
        .map(|position| kept[position])
        .collect()
}

struct Packer<'a> {
    rendered: &'a RenderedSchema,
    scores: &'a Scores<'a>,
    budget: Budget,
    remaining_tokens: u32,
    shown: Vec<bool>,

    selection: Selection,
}

impl<'a> Packer<'a> {
    fn new(rendered: &'a RenderedSchema, scores: &'a Scores<'a>, budget: Budget) -> Self {
        let count = rendered.entities.len();
        let (remaining_tokens, shown, selection) = (budget.tokens, vec![false; count], Selection::default());
        Self { rendered, scores, budget, remaining_tokens, shown, selection }
    }

    fn select_entity(&self, entity_index: usize, terse: bool, max_tokens: u32) -> SelectedEntity {
        SelectedEntity::new(
            entity_index,
            &self.rendered.entities[entity_index],
            &|| self.scores.get_member_scores(entity_index),
            terse,
            max_tokens,
        )
    }

    /// With `graded`, the less an entity matches, the less of it is shown.
    fn fill_budget(&mut self, ranked: &[usize], graded: bool) {
        let best = ranked.first().map_or(0.0, |&entity_index| self.scores.entities[entity_index]);
        for &entity_index in ranked {
            let is_full = self.remaining_tokens < MIN_ENTITY_TOKENS && !self.selection.entities.is_empty();
            if is_full || self.selection.entities.len() == self.budget.entities {
                break;
            }
            let is_first = self.selection.entities.is_empty();
            let relevance = if graded && best > 0.0 {
                (self.scores.entities[entity_index] / best).min(1.0)
            } else {
                f32::from(is_first || !graded)
            };
            let max_tokens =
                (self.budget.tokens as f32 * (MAX_ENTITY_SHARE * relevance * relevance).max(MIN_ENTITY_SHARE)) as u32;
            let entity = &self.rendered.entities[entity_index];
            // Names matter more than types, so a wide entity loses its types before it loses members.
            let terse = relevance < MIN_DETAILED_RELEVANCE || entity.count_tokens(false) > max_tokens;
            if self.shown[entity_index]
                || !is_first && entity.count_tokens(terse).min(max_tokens) > self.remaining_tokens
            {
                continue;
            }
            let selected = self.select_entity(entity_index, terse, max_tokens);
            self.remaining_tokens = self.remaining_tokens.saturating_sub(selected.tokens);
            self.shown[entity_index] = true;
            self.selection.entities.push(selected);
            // Under a cap, the relationships that the question names go first.
            self.add_patterns(entity_index, &|packer, pattern| {
                packer.are_endpoints_selected(pattern)
                    && (packer.scores.patterns[pattern] > 0.0 || packer.budget.patterns == usize::MAX)
            });
        }
        let shown: Vec<usize> = self.selection.entities.iter().map(|selected| selected.entity).collect();
        shown.iter().for_each(|&entity_index| self.add_patterns(entity_index, &Self::are_endpoints_selected));
        // The remaining budget goes to truncated entities, then to relationships that lead to unselected entities.
        for (position, &entity_index) in shown.iter().enumerate() {
            let max_tokens = self.selection.entities[position].tokens + self.remaining_tokens;
            if self.remaining_tokens > 0 && !self.selection.entities[position].is_full() {
                let expanded = self.select_entity(
                    entity_index,
                    self.rendered.entities[entity_index].count_tokens(false) > max_tokens,
                    max_tokens,
                );
                self.remaining_tokens = max_tokens.saturating_sub(expanded.tokens);
                self.selection.entities[position] = expanded;
            }
        }
        shown.iter().for_each(|&entity_index| self.add_patterns(entity_index, &|_, _| true));
    }

    fn are_endpoints_selected(&self, pattern: usize) -> bool {
        self.rendered.patterns[pattern].endpoints.iter().all(|&end| self.shown[end])
    }

    fn add_patterns(&mut self, entity: usize, accepts: &dyn Fn(&Self, usize) -> bool) {
        let entity_patterns = &self.rendered.entities[entity].patterns;
        let scores: Vec<f32> =
            entity_patterns.iter().map(|&pattern_index| self.scores.patterns[pattern_index]).collect();
        for pattern_index in rank_indexes(&scores, &|_| 0).into_iter().map(|position| entity_patterns[position]) {
            let cost = self.rendered.patterns[pattern_index].tokens;
            let fits_budget = cost <= self.remaining_tokens && self.selection.patterns.len() < self.budget.patterns;
            if fits_budget && accepts(self, pattern_index) && !self.selection.patterns.contains(&pattern_index) {
                self.remaining_tokens -= cost;
                self.selection.patterns.push(pattern_index);
            }
        }
    }
}
