//! Decides what the model is shown for a question.

use std::collections::HashSet;

use super::context::CallContext;
use super::few_shot::select_remembered_examples;
use super::profiles::{Profiles, Sampling};
use super::routing::Question;
use super::schema_view::LanguageSchema;
use super::shared_values::{SharedValues, find_shared_values};
use crate::error::Result;
use crate::ground::{Budget, Selection};
use crate::language::Language;
use crate::memory::Turn;
use crate::message::Message;
use crate::profile::Source;
use crate::prompt::{QuestionPrompt, describe_time_zone};
use crate::schema::Entity;
use crate::text::{format_count, words};
use crate::trace::{Example, StageData};

const MAX_PROFILED_TABLES: usize = 12;
const MAX_DESCRIPTION_TOKENS: u32 = 6 << 10;

/// The part of the schema that the model has been shown, for each language.
pub(crate) struct PromptSchema {
    selections: Vec<(Language, Selection)>,
    /// The entities shown in full since the first prompt.
    added_entities: Vec<(Language, usize)>,
    pub text: String,
}

impl PromptSchema {
    pub(crate) fn select(context: &CallContext, question: &Question, turns: &[Turn]) -> Self {
        let text = format!("{} {}", question.text, question.options.instruction);
        Self::search(context, &question.languages, text, turns)
    }

    /// Selects by `search_text`, the glossary's entries for its terms, and the last two of `turns`.
    pub(crate) fn search(
        context: &CallContext,
        languages: &[Language],
        mut search_text: String,
        turns: &[Turn],
    ) -> Self {
        #[cfg(feature = "sql")]
        super::definitions::append_metric_tables(&context.instance, &mut search_text);
        let glossary = &context.instance.settings.glossary;
        let terms = if glossary.is_empty() { Vec::new() } else { words::extract_terms(&search_text) };
        let entries =
            glossary.iter().filter(|(term, _)| words::extract_terms(term).iter().all(|word| terms.contains(word)));
        let earlier = turns.iter().rev().take(2).map(|turn| turn.query.as_ref().unwrap_or(&turn.question));
        search_text.extend(entries.map(|(_, meaning)| meaning).chain(earlier).flat_map(|text| [" ", text]));

        let mut budget = Budget::from(context.config());
        budget.tokens /= languages.len() as u32;
        let (mut selections, mut text) = (Vec::new(), String::new());
        for &language in languages {
            let Some(schema) = context.instance.get_language_schema(language) else { continue };
            let selection = Selection::new(schema.get_rendered(), &|| schema.get_index(), &search_text, budget);
            text.extend([
                if text.is_empty() { "" } else { "As a graph:\n" },
                &render_and_record(context, schema, &selection),
            ]);
            selections.push((language, selection));
        }
        if text.is_empty() {
            text.push_str(if context.instance.view.is_some() { "(empty)" } else { "(not known)" });
        }
        Self { selections, added_entities: Vec::new(), text }
    }

    /// Loads the profiles of the most relevant tables, or labels and types, and renders the schema with them.
    pub(crate) async fn add_profiles(
        mut self,
        context: &CallContext,
        question: &str,
        may_sample: bool,
    ) -> Result<Self> {
        let is_native = |(language, _): &&(Language, Selection)| !context.instance.is_transpiled(*language);
        let (Some(profiles), Some((_, selection)), true) =
            (Profiles::new(context), self.selections.first().filter(is_native), context.config().profile)
        else {
            return Ok(self);
        };
        let schema = profiles.view.get_language_schema(false);
        let (rendered, stored) = (schema.get_rendered(), &schema.visible.schema);
        let mut entities: Vec<usize> = selection.entities.iter().map(|selected| selected.entity).collect();
        if entities.len() > MAX_PROFILED_TABLES && !selection.is_partial() {
            entities = Selection::rank_entities(rendered, schema.get_index(), question);
        }
        let sources = entities.into_iter().map(|entity| rendered.entities[entity].source);
        #[cfg(feature = "sql")]
        let mut seen = HashSet::new();
        #[cfg(feature = "sql")]
        let sources = sources
            .flat_map(|index| schema.visible.definitions.list_origin_tables(index))
            .filter(|&index| seen.insert(index));
        // LIMIT does not bound the work of a view.
        let sources = sources.filter(|&index| stored.tables.get(index).is_none_or(|table| !table.view));
        let types = selection
            .patterns
            .iter()
            .filter_map(|&index| Source::find_relationship(stored, &rendered.patterns[index].name));
        let sources = sources.take(MAX_PROFILED_TABLES).chain(types.take(MAX_PROFILED_TABLES)).collect();
        let end = self.text.find("As a graph:\n").filter(|_| self.selections.len() > 1).unwrap_or(self.text.len());
        profiles.load_profiles(sources, if may_sample { Sampling::ForPrompt } else { Sampling::Never }).await?;
        if !selection.entities.is_empty() {
            self.text.replace_range(..end, &render_selection(context, schema, selection));
        }
        Ok(self)
    }

    pub(crate) fn is_partial(&self) -> bool {
        self.selections.iter().any(|(_, selection)| selection.is_partial())
    }

    /// Renders those of the tables or labels in `names` that the model has not seen in full.
    pub(crate) fn render_additional(&mut self, context: &CallContext, question: &str, names: &[String]) -> String {
        let mut text = String::new();
        for (language, selection) in self.selections.iter().filter(|(_, selection)| selection.is_partial()) {
            let Some(schema) = context.instance.get_language_schema(*language) else { continue };
            let mut entities: Vec<usize> =
                names.iter().take(64).flat_map(|name| schema.get_rendered().find_entities(name)).collect();
            entities.retain(|&entity| {
                !selection.includes_full_entity(entity) && !self.added_entities.contains(&(*language, entity))
            });
            let additional = Selection::from_entities(
                schema.get_rendered(),
                schema.get_index(),
                question,
                &entities,
                Budget::from(context.config()),
            );
            self.added_entities.extend(additional.entities.iter().map(|selected| (*language, selected.entity)));
            text += &render_and_record(context, schema, &additional);
        }
        text
    }
}

/// The table or label called `name` in full, or the relationships of that type.
pub(crate) fn describe_entity(context: &CallContext, question: &str, name: &str) -> Option<String> {
    let mut text = String::new();
    for language in context.instance.list_languages() {
        let schema = context.instance.get_language_schema(language)?;
        let rendered = schema.get_rendered();
        let entities: Vec<usize> = rendered.find_entities(name).collect();
        let budget = Budget { tokens: MAX_DESCRIPTION_TOKENS, entities: usize::MAX, patterns: usize::MAX };
        text += &render_and_record(
            context,
            schema,
            &Selection::from_entities(rendered, schema.get_index(), question, &entities, budget),
        );
        let patterns = rendered.patterns.iter().filter(|pattern| pattern.name.eq_ignore_ascii_case(name));
        text.extend(patterns.map(|pattern| pattern.text.as_str()));
    }
    (!text.is_empty()).then_some(text)
}

/// Renders `selection`, and adds its names to the trace.
fn render_and_record(context: &CallContext, schema: LanguageSchema, selection: &Selection) -> String {
    let add_names = |list: &mut Vec<String>, names: &mut dyn Iterator<Item = &String>| {
        let mut seen: HashSet<String> = list.iter().cloned().collect();
        list.extend(names.filter(|name| seen.insert((*name).clone())).cloned());
    };
    let (rendered, mut trace) = (schema.get_rendered(), context.trace.edit());
    add_names(
        &mut trace.tables,
        &mut selection.entities.iter().map(|selected| &rendered.entities[selected.entity].name),
    );
    add_names(&mut trace.relationships, &mut selection.patterns.iter().map(|&index| &rendered.patterns[index].name));
    render_selection(context, schema, selection)
}

/// Renders `selection` with the profiles that are in memory.
fn render_selection(context: &CallContext, schema: LanguageSchema, selection: &Selection) -> String {
    let profiles = Profiles::new(context).filter(|_| schema.dialect() == context.instance.dialect());
    let list_notes = |index| profiles.as_ref().map(|profiles| profiles.list_notes(index)).unwrap_or_default();
    let list_member_notes = |entity: &Entity| {
        let notes = list_notes(entity.source);
        let find_note = |name: &str| notes.iter().find(|note| note.0 == name).map(|note| note.1.clone());
        entity.members.iter().map(|member| find_note(&member.name).unwrap_or_default()).collect()
    };
    let format_pattern_notes = |name: &str| {
        let notes = Source::find_relationship(&schema.visible.schema, name).map(list_notes).unwrap_or_default();
        notes.iter().map(|(name, note)| format!(" /* {name}: {note} */")).collect()
    };
    selection.render_schema(schema.get_rendered(), &list_member_notes, &format_pattern_notes)
}

fn is_visible(context: &CallContext, prose: &str) -> bool {
    !context.instance.view.as_ref().is_some_and(|view| view.visible.has_hidden_identifier(prose))
}

/// The notes, and one line for each glossary entry, without those that name something hidden.
pub(super) fn get_visible_prose(context: &CallContext) -> (String, Vec<String>) {
    let settings = &context.instance.settings;
    let sentences = settings.notes.split_inclusive('\n').flat_map(|line| line.split_inclusive(". "));
    let notes: String = sentences.filter(|sentence| is_visible(context, sentence)).collect();
    let glossary = settings.glossary.iter().map(|(term, meaning)| format!("{term}: {meaning}"));
    (notes.trim().to_owned(), glossary.filter(|line| is_visible(context, line)).collect())
}

/// The application's notes and glossary, for the system message. Text that names something hidden is omitted.
pub(crate) fn format_background(context: &CallContext) -> String {
    let (notes, glossary) = get_visible_prose(context);
    let mut text = String::new();
    for (heading, body) in [("\nNotes:\n", notes), ("\nGlossary:\n", glossary.join("\n"))] {
        if !body.is_empty() {
            text.extend([heading, body.trim(), "\n"]);
        }
    }
    text
}

/// The message that follows the system's. The application's text is omitted where it names something hidden.
pub(crate) async fn build_user_message(
    context: &CallContext,
    question: &Question,
    schema: &PromptSchema,
    turns: &[Turn],
) -> Result<Message> {
    let values = match schema.selections.first().filter(|_| context.shares_values()) {
        Some((language, selection)) => Box::pin(find_shared_values(context, question, *language, selection)).await?,
        None => SharedValues::default(),
    };
    let remembered = select_remembered_examples(context, question).await?;
    let (instance, settings) = (&context.instance, &context.instance.settings);
    let algorithms =
        question.algorithms.iter().map(|algorithm| format!("{}: {}", algorithm.signature, algorithm.summary));
    let is_usable = |example: &&Example| {
        is_visible(context, &example.question)
            && !instance.mentions_hidden(&example.query)
            && question.languages.contains(&instance.detect_language(&example.query))
    };
    let examples: Vec<Example> = settings.examples.iter().chain(&remembered).filter(is_usable).cloned().collect();
    let prompt = QuestionPrompt {
        today: &format!("{} ({})", context.info.today, context.info.time_zone),
        time_zone_note: &describe_time_zone(instance.dialect(), &question.languages, &context.info.clock),
        background: vec![
            ("Algorithms", algorithms.collect()),
            (
                "Bound parameters about the person asking, for \"I\" and \"my\"",
                instance.describe_user(&question.languages),
            ),
            ("Stored values of categorical columns", values.categories),
            ("Stored values like the question's words", values.matches),
        ],
        examples: &examples,
        turns,
        instruction: &question.options.instruction,
        question: &question.text,
    };
    let message = prompt.build_message(&|query| instance.detect_language(query));
    record_grounding(context, question.languages[0], schema, examples);
    Ok(message)
}

fn record_grounding(context: &CallContext, language: Language, schema: &PromptSchema, examples: Vec<Example>) {
    let total = context.instance.get_language_schema(language).map_or(0, |schema| schema.get_rendered().entities.len());
    let shown_count = schema.selections.first().map_or(0, |(_, selection)| selection.entities.len());
    let noun = if language == Language::Sql { "table" } else { "label" };
    let (tables, relationships) = {
        let trace = context.trace.edit();
        (trace.tables.clone(), trace.relationships.clone())
    };
    let data = StageData::Grounding { tables: &tables, relationships: &relationships, examples: &examples, total };
    context.trace.record(&format!("Showing {shown_count} of {}", format_count(total, noun)), data);
    context.trace.edit().examples = examples;
}
