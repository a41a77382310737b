//! Scores a schema's entities against a question, by the words that they share.

use std::collections::HashMap;

use super::synonyms;
use crate::schema::RenderedSchema;
use crate::sort;
use crate::text::words;

const NAME_WEIGHT: f32 = 2.5;
const MEMBER_WEIGHT: f32 = 1.0;
const PATTERN_WEIGHT: f32 = 1.5;
const COMMENT_WEIGHT: f32 = 0.7;
const OPERATION_WEIGHT: f32 = 0.4;
/// The weight of a prefix or synonym match.
const FUZZY_MATCH_WEIGHT: f32 = 0.5;
const MIN_PREFIX_LENGTH: usize = 4;
/// The share of a match's weight that propagates across one key; it applies again for the second hop.
const NEIGHBOUR_SHARE: f32 = 0.6;
/// Bounds the work for a very long question.
const MAX_TERMS: usize = 96;

#[derive(Clone, Copy)]
enum TermSource {
    Name,
    Member(usize),
    Pattern(usize),
}

#[derive(Clone, Copy)]
struct Posting {
    entity: usize,
    source: TermSource,
    weight: f32,
}

pub(crate) struct SchemaIndex {
    /// Sorted by term, so that terms with a common prefix are adjacent.
    terms: Vec<(String, Vec<Posting>)>,
}

pub(crate) struct Scores<'a> {
    pub entities: Vec<f32>,
    pub patterns: Vec<f32>,
    /// The matched posting lists, each with its weight.
    matched: Vec<(&'a [Posting], f32)>,
}

impl Scores<'_> {
    /// The members of `entity` that matched, with the score of each match.
    pub(crate) fn get_member_scores(&self, entity: usize) -> Vec<(usize, f32)> {
        let mut members = Vec::new();
        for (postings, match_weight) in &self.matched {
            for posting in postings.iter().filter(|posting| posting.entity == entity) {
                if let TermSource::Member(member) = posting.source {
                    members.push((member, posting.weight * match_weight));
                }
            }
        }
        members
    }
}

#[derive(Default)]
struct IndexBuilder<'a> {
    postings: HashMap<String, Vec<Posting>>,
    /// The same column names recur all over a schema, and stemming is most of the work.
    term_cache: HashMap<&'a str, Vec<String>>,
}

impl<'a> IndexBuilder<'a> {
    /// A term's weight increases with its share of `text`.
    fn add_terms(&mut self, text: &'a str, entity: usize, source: TermSource, weight: f32) {
        let terms = self.term_cache.entry(text).or_insert_with(|| words::extract_terms(text));
        let weight = weight * (0.5 + 0.5 / terms.len() as f32);
        for term in terms {
            self.postings.entry(term.clone()).or_default().push(Posting { entity, source, weight });
        }
    }

    /// Lets `surfacearea` be found by its parts, where the schema uses one of them as a word elsewhere.
    fn split_compounds(&mut self) {
        let mut parts = Vec::new();
        for (term, postings) in
            self.postings.iter().filter(|(term, _)| term.is_ascii() && (6..40).contains(&term.len()))
        {
            let is_word = |part: &str| self.postings.contains_key(part);
            let splits = (3..term.len() - 2).map(|index| (words::stem_word(&term[..index]), term[index..].to_owned()));
            let plausible = |(head, tail): &(String, String)| {
                is_word(tail) && (tail.len() > 3 || is_word(head)) || is_word(head) && head.len() > 3 && tail.len() > 3
            };
            if let Some((head, tail)) =
                splits.filter(plausible).min_by_key(|(head, tail)| (!is_word(tail), !is_word(head)))
            {
                let weaker: Vec<_> =
                    postings.iter().map(|posting| Posting { weight: posting.weight * 0.75, ..*posting }).collect();
                parts.extend([(head, weaker.clone()), (tail, weaker)]);
            }
        }
        for (part, postings) in parts {
            self.postings.entry(part).or_default().extend(postings);
        }
    }
}

impl SchemaIndex {
    pub(crate) fn new(rendered: &RenderedSchema) -> Self {
        let mut builder = IndexBuilder::default();
        for (index, entity) in rendered.entities.iter().enumerate() {
            builder.add_terms(&entity.name, index, TermSource::Name, NAME_WEIGHT);
            builder.add_terms(&entity.description, index, TermSource::Name, 2.0 * COMMENT_WEIGHT);
            for (member_index, member) in entity.members.iter().enumerate() {
                builder.add_terms(&member.name, index, TermSource::Member(member_index), MEMBER_WEIGHT);
                builder.add_terms(&member.description, index, TermSource::Member(member_index), COMMENT_WEIGHT);
            }
        }
        for (pattern_index, pattern) in rendered.patterns.iter().enumerate() {
            for &end in &pattern.endpoints {
                builder.add_terms(&pattern.name, end, TermSource::Pattern(pattern_index), PATTERN_WEIGHT);
                builder.add_terms(&pattern.description, end, TermSource::Pattern(pattern_index), COMMENT_WEIGHT);
            }
        }
        builder.split_compounds();
        let mut terms: Vec<_> = builder.postings.into_iter().collect();
        sort::sort_by(&mut terms, |a, b| a.0.cmp(&b.0));
        Self { terms }
    }

    fn find_by_prefix(&self, prefix: &str) -> impl Iterator<Item = &(String, Vec<Posting>)> {
        let first = self.terms.partition_point(|(term, _)| term.as_str() < prefix);
        self.terms[first..].iter().take_while(move |(term, _)| term.starts_with(prefix))
    }

    fn find_exact(&self, expected: &str) -> Option<&[Posting]> {
        self.find_by_prefix(expected)
            .next()
            .filter(|(term, _)| term == expected)
            .map(|(_, postings)| postings.as_slice())
    }

    /// The postings of `term`, of longer terms that start with it, and of its abbreviations, each with its similarity.
    fn find_matches(&self, term: &str) -> Vec<(&[Posting], f32)> {
        let mut matches: Vec<_> = self.find_exact(term).map(|postings| (postings, 1.0)).into_iter().collect();
        if term.len() >= MIN_PREFIX_LENGTH {
            let longer =
                self.find_by_prefix(term).filter(|(other, _)| other != term).map(|(_, postings)| postings.as_slice());
            let shorter = term
                .char_indices()
                .filter(|(index, _)| (3..40).contains(index))
                .filter_map(|(index, _)| self.find_exact(&term[..index]));
            matches.extend(longer.chain(shorter).map(|postings| (postings, FUZZY_MATCH_WEIGHT)));
        }
        matches
    }

    pub(crate) fn score_question(&self, rendered: &RenderedSchema, question: &str) -> Scores<'_> {
        let count = rendered.entities.len();
        let mut scores =
            Scores { entities: vec![0.0; count], patterns: vec![0.0; rendered.patterns.len()], matched: Vec::new() };
        let mut seen: Vec<String> = Vec::new();
        for term in extract_question_terms(question) {
            let mut matches = if seen.contains(&term) { Vec::new() } else { self.find_matches(&term) };
            let synonyms = synonyms::find_synonyms(&term)
                .filter(|_| !seen.contains(&term))
                .filter_map(|other| self.find_exact(other));
            matches.extend(synonyms.map(|postings| (postings, FUZZY_MATCH_WEIGHT)));
            if matches.is_empty() {
                continue;
            }
            let mut direct_weights = vec![0.0f32; count];
            for (postings, similarity) in &matches {
                for posting in *postings {
                    raise_to_min(&mut direct_weights[posting.entity], posting.weight * similarity);
                }
            }
            let entity_frequency: f32 =
                direct_weights.iter().map(|&weight| if weight < 1.0 { weight } else { 1.0 }).sum();
            let term_weight = if synonyms::is_operation(&term) { OPERATION_WEIGHT } else { 1.0 };
            let idf = term_weight * (1.0 + count as f32 / (entity_frequency + 1.0)).ln();
            for (postings, similarity) in matches {
                scores.matched.push((postings, similarity * idf));
                for posting in if rendered.patterns.is_empty() { &[] } else { postings } {
                    if let TermSource::Pattern(pattern) = posting.source {
                        scores.patterns[pattern] += posting.weight * similarity * idf;
                    }
                }
            }
            // The tables that a question needs are joined, so each is also credited with its neighbours' words.
            for (score, weight) in scores
                .entities
                .iter_mut()
                .zip(&propagate_weights(rendered, &propagate_weights(rendered, &direct_weights)))
            {
                *score += weight * idf;
            }
            seen.push(term);
            if seen.len() == MAX_TERMS {
                break;
            }
        }
        scores
    }
}

/// The question's terms, then each pair of its words run together, then single characters of unspaced scripts.
fn extract_question_terms(question: &str) -> impl Iterator<Item = String> {
    let mut terms = words::extract_terms(question);
    let mut split = words::split_words(question);
    split.retain(|word| !words::is_stop_word(word));
    terms.extend(split.windows(2).map(|pair| words::stem_word(&pair.concat())));
    terms.extend(question.chars().filter(|c| ('\u{4e00}'..='\u{9fff}').contains(c)).map(String::from));
    terms.into_iter()
}

fn propagate_weights(rendered: &RenderedSchema, weights: &[f32]) -> Vec<f32> {
    let mut spread = weights.to_vec();
    for (entity, &weight) in rendered.entities.iter().zip(weights) {
        if weight > 0.0 {
            for &link in &entity.links {
                raise_to_min(&mut spread[link], weight * NEIGHBOUR_SHARE);
            }
        }
    }
    spread
}

/// In wasm, `f32::max` is a library call.
fn raise_to_min(value: &mut f32, min: f32) {
    if *value < min {
        *value = min;
    }
}
