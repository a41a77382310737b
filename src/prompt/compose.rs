//! Builds prompts with the most stable sections first, so that providers can cache the prefix.

use crate::check::ZoneClock;
use crate::dialect::Dialect;
use crate::language::Language;
use crate::memory::Turn;
use crate::message::{Message, Role};
use crate::trace::Example;

const TASK: &str = include_str!("text/task.txt");
const TEXT_BLIND: &str = include_str!("text/text-blind.txt");
const TEXT_EXACT: &str = include_str!("text/text-exact.txt");
const NO_VALUES_SENTENCE: &str = "You cannot see stored values. ";
const GRAPH: &str = include_str!("text/graph.txt");
const GRAPH_VALUES: &str = include_str!("text/graph-values.txt");
const GRAPH_HIDDEN: &str = include_str!("text/graph-hidden.txt");
const CYPHER_ON_SQL: &str = include_str!("text/cypher-on-sql.txt");
const BOTH: &str = include_str!("text/both.txt");
const NEED: &str = include_str!("text/need.txt");
const AGENTIC: &str = include_str!("text/agentic.txt");
const TIME_ZONE: &str = include_str!("text/time-zone.txt");
const NARROW: &str = include_str!("text/narrow.txt");

/// The templates that determine a first reply. A change to one invalidates cached answers.
pub(crate) const CACHE_KEY_TEMPLATES: [&str; 6] = [TASK, TEXT_BLIND, TEXT_EXACT, GRAPH, GRAPH_VALUES, BOTH];

pub(crate) struct SystemPromptOptions<'a> {
    pub dialect: Dialect,
    pub languages: &'a [Language],
    /// Whether compared string literals are resolved to stored values, so that plain equality is safe.
    pub resolves_literals: bool,
    pub shares_values: bool,
    pub has_hidden_names: bool,
    pub has_tools: bool,
    pub schema_is_partial: bool,
    /// The application's notes and glossary, formatted.
    pub background: &'a str,
}

/// `template` with each `{name}` filled in, in one pass, so that a value is never read as a template.
fn render_template(template: &str, values: &[(&str, &str)]) -> String {
    let mut chunks = template.split('{');
    let mut text = chunks.next().unwrap_or_default().to_owned();
    for (name, rest) in chunks.filter_map(|chunk| chunk.split_once('}')) {
        text.extend(values.iter().filter(|(key, _)| *key == name).map(|(_, value)| *value).chain([rest]));
    }
    text
}

pub(crate) fn build_system_message(rules: &SystemPromptOptions, schema: &str) -> Message {
    let &SystemPromptOptions { dialect, languages, .. } = rules;
    let name = |&language: &Language| match language {
        _ if language != dialect.language() => language.title().to_owned(),
        _ if dialect.is_language_implied_by_name() => dialect.display_name().to_owned(),
        _ => format!("{} {}", dialect.display_name(), language.title()),
    };
    let names: Vec<String> = languages.iter().map(name).collect();
    let mut text = render_template(TASK, &[("language", &names.join(" or ")), ("tag", &languages[0].get_fence_tag())]);
    let is_sql = languages.contains(&Language::Sql);
    let notes = if languages.contains(&dialect.language()) { dialect.prompt_notes() } else { "" };
    let values_rule = if is_sql { TEXT_EXACT } else { GRAPH_VALUES };
    let values_rule =
        if rules.shares_values { values_rule.trim_start_matches(NO_VALUES_SENTENCE) } else { values_rule };
    let parts = [
        (rules.resolves_literals, values_rule),
        (is_sql && !rules.resolves_literals, TEXT_BLIND),
        (languages.len() > 1, BOTH),
        (!is_sql, GRAPH),
        (!dialect.is_sql() && rules.has_hidden_names, GRAPH_HIDDEN),
        (dialect.is_sql() && languages.contains(&Language::Cypher), CYPHER_ON_SQL),
        (!notes.is_empty(), notes),
        (rules.has_tools, AGENTIC),
        (rules.schema_is_partial && !rules.has_tools, NEED),
    ];
    text.extend(parts.iter().filter(|(applies, _)| *applies).flat_map(|(_, part)| [part.trim_end(), "\n"]));
    // A partial schema changes with the question, so it is sent again only in the rounds of tool calls.
    if rules.schema_is_partial && !rules.has_tools {
        text.extend([rules.background, "\nSchema:\n"]);
        return Message::new_system(text, schema.trim_end());
    }
    text.extend(["\nSchema:\n", schema.trim_end(), "\n", rules.background]);
    Message::new_system(text.trim_end().to_owned(), "")
}

/// How to get local days on an engine that has no session time zone. Empty in UTC.
pub(crate) fn describe_time_zone(dialect: Dialect, languages: &[Language], clock: &ZoneClock) -> String {
    if clock.name == "UTC" || dialect.has_session_time_zone() {
        return String::new();
    }
    let minutes = clock.utc_offset_minutes;
    let local_day = dialect.describe_local_day(languages, &clock.name, minutes);
    let offset = format!("{}{:02}:{:02}", if minutes < 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60);
    render_template(TIME_ZONE.trim_end(), &[("offset", &offset), ("local_day", &local_day)])
}

/// The content of the first user message.
#[derive(Default)]
pub(crate) struct QuestionPrompt<'a> {
    pub today: &'a str,
    pub time_zone_note: &'a str,
    /// Sections as a heading and its lines. Empty sections are omitted.
    pub background: Vec<(&'a str, Vec<String>)>,
    pub examples: &'a [Example],
    pub turns: &'a [Turn],
    pub instruction: &'a str,
    pub question: &'a str,
}

impl QuestionPrompt<'_> {
    pub(crate) fn build_message(&self, language_of: &dyn Fn(&str) -> Language) -> Message {
        let format_fenced = |query: &str| format!("```{}\n{query}\n```", language_of(query).get_fence_tag());
        let examples = self
            .examples
            .iter()
            .map(|Example { question, query }| format!("Question: {question}\n{}", format_fenced(query)));
        let turns = self.turns.iter().map(|turn| {
            let reply = turn.query.as_deref().map_or_else(|| format!("Reply: {}", turn.explanation), format_fenced);
            format!("Question: {}\n{reply}", turn.question)
        });
        let rest = [
            ("Examples", examples.collect()),
            ("Earlier in this conversation, which the question may build on", turns.collect()),
        ];
        let mut text = format!("Today is {}.{}\n\n", self.today, self.time_zone_note);
        for (heading, lines) in self.background.iter().chain(&rest).filter(|(_, lines)| !lines.is_empty()) {
            text.extend([*heading, ":\n", &lines.join("\n"), "\n\n"]);
        }
        if !self.instruction.is_empty() {
            text.extend(["Instruction: ", self.instruction, "\n\n"]);
        }
        text.extend(["Question: ", self.question]);
        Message::new(Role::User, text)
    }
}

pub(crate) fn format_narrowing_instruction(language: Language, query: &str, count: usize, truncated: bool) -> String {
    let count = format!("{}{count}", if truncated { "more than " } else { "" });
    render_template(NARROW.trim_end(), &[("count", &count), ("tag", &language.get_fence_tag()), ("query", query)])
}

pub(crate) fn build_follow_up_message(template: &str, problem: &str, question: &str) -> Message {
    Message::new(
        Role::User,
        render_template(template.trim_end(), &[("problem", problem.trim_end()), ("question", question)]),
    )
}
