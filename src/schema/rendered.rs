//! A schema rendered for a prompt, in individually selectable fragments. Tables and labels are both entities.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tsify::Tsify;

use super::{Properties, Table, VisibleSchema};
use crate::dialect::Dialect;
use crate::sort;
use crate::text::LetterCase;
use crate::text::truncate_text;

const MAX_COMMENT_BYTES: usize = 400;
const MAX_ENUM_LABELS: usize = 40;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Tsify)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Annotation {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// The property that names a node. Default: `title` or `name`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// Whether a relationship means the same in both directions.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub two_way: bool,
    /// How a column's values are stored, such as "DD/MM/YYYY" or "epoch-ms". Overrides the profile.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub format: String,
    /// The meaning of each stored code. The model sees both.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    #[tsify(type = "Record<string, string>")]
    pub values: IndexMap<String, String>,
    /// The `table.column` of a foreign key that the schema does not declare.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub references: String,
}

impl Annotation {
    /// `format`, `values` and `references`, as the prompt states them.
    pub(crate) fn format_note(&self) -> String {
        let mut note = self.format.clone();
        for (code, meaning) in &self.values {
            note.extend([" '", code, "'=", meaning]);
        }
        note += &format_with_prefix(" ->", &self.references);
        note.trim_start().to_owned()
    }
}

/// By table, label or type, or by `table.column`.
pub(crate) type Annotations = IndexMap<String, Annotation>;

#[derive(Debug, Default)]
pub(crate) struct RenderedSchema {
    pub entities: Vec<Entity>,
    pub patterns: Vec<Pattern>,
    /// The token count of the full rendering.
    pub tokens: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Entity {
    /// Its index among the schema's tables, or its nodes.
    pub source: usize,
    pub name: String,
    /// The name as it must appear in a query.
    pub quoted_name: String,
    pub description: String,
    pub members: Vec<Member>,
    /// The entities that a key or a relationship joins it to.
    pub links: Vec<usize>,
    /// The patterns that it is an end of.
    pub patterns: Vec<usize>,
    /// The token count excluding its members.
    pub frame_tokens: u32,
    opening: String,
    closing: String,
}

#[derive(Debug)]
pub(crate) struct Member {
    pub name: String,
    /// Its description and enum labels.
    pub description: String,
    /// Needed to join or to name the entity, whatever the question.
    pub is_key: bool,
    full: Fragment,
    /// With no type or description.
    terse: Fragment,
}

#[derive(Debug)]
struct Fragment {
    text: String,
    tokens: u32,
}

#[derive(Debug)]
pub(crate) struct Pattern {
    pub name: String,
    pub description: String,
    pub endpoints: Vec<usize>,
    pub text: String,
    pub tokens: u32,
}

impl Entity {
    pub(crate) fn count_tokens(&self, terse: bool) -> u32 {
        self.frame_tokens + self.members.iter().map(|member| member.count_tokens(terse)).sum::<u32>()
    }

    /// With only the members for which `shown` holds.
    pub(crate) fn render_into(&self, terse: bool, shown: &dyn Fn(usize) -> bool, notes: &[String], out: &mut String) {
        out.push_str(&self.opening);
        let mut count = 0;
        for (index, member) in self.members.iter().enumerate().filter(|(index, _)| shown(*index)) {
            out.extend([if count == 0 { "" } else { ", " }, &member.get_fragment(terse).text]);
            out.extend(notes.get(index).map(|note| format_block_comment(note)));
            count += 1;
        }
        if count < self.members.len() {
            out.push_str(&format!(", …{} more", self.members.len() - count));
        }
        out.extend([&self.closing, "\n"]);
    }
}

impl Member {
    fn new(name: &str, full: String, terse: String, description: String, is_key: bool) -> Self {
        let to_fragment = |text: String| Fragment { tokens: estimate_tokens(&text) + 1, text };
        Self { name: name.to_owned(), description, is_key, full: to_fragment(full), terse: to_fragment(terse) }
    }

    fn get_fragment(&self, terse: bool) -> &Fragment {
        if terse { &self.terse } else { &self.full }
    }

    pub(crate) fn count_tokens(&self, terse: bool) -> u32 {
        self.get_fragment(terse).tokens
    }
}

/// Returns a slight overestimate of the token count of names and punctuation.
pub(crate) fn estimate_tokens(text: &str) -> u32 {
    let (mut tokens, mut run, mut previous) = (0, 0, ' ');
    for c in text.chars() {
        let continues = match c {
            'a'..='z' => previous.is_ascii_alphabetic() && run < 8,
            'A'..='Z' => previous.is_ascii_uppercase() && run < 3,
            '0'..='9' => previous.is_ascii_digit() && run < 3,
            // A token includes the space or underscore before it.
            ' ' | '_' => true,
            _ if c.is_ascii() => previous.is_ascii_punctuation() && run < 2,
            _ => c < '\u{800}' && !previous.is_ascii() && run < 2,
        };
        (tokens, run) = if continues { (tokens, run + 1) } else { (tokens + 1, 1) };
        previous = c;
    }
    tokens
}

struct SchemaRenderer<'a> {
    dialect: Dialect,
    visible: &'a VisibleSchema,
    annotations: HashMap<String, &'a Annotation>,
}

impl RenderedSchema {
    pub(crate) fn new(dialect: Dialect, visible: &VisibleSchema, annotations: &Annotations) -> Self {
        let annotations = annotations.iter().map(|(name, annotation)| (name.to_lower_case(), annotation)).collect();
        let writer = SchemaRenderer { dialect, visible, annotations };
        let mut rendered = if dialect.is_sql() { writer.render_tables() } else { writer.render_graph() };
        for index in 0..rendered.entities.len() {
            for other in rendered.entities[index].links.clone() {
                rendered.entities[other].links.push(index);
            }
        }
        for (index, entity) in rendered.entities.iter_mut().enumerate() {
            sort::sort_ascending(&mut entity.links);
            entity.links.dedup();
            entity.links.retain(|&other| other != index);
            entity.frame_tokens = estimate_tokens(&entity.opening) + estimate_tokens(&entity.closing);
            rendered.tokens += entity.count_tokens(false);
        }
        rendered.tokens += rendered.patterns.iter().map(|pattern| pattern.tokens).sum::<u32>();
        rendered
    }

    /// The entities that `name` may mean, with or without its schema and quotes.
    pub(crate) fn find_entities(&self, name: &str) -> impl Iterator<Item = usize> {
        let name = name.replace(['"', '`', '[', ']'], "").to_lower_case();
        let ends_with = |long: &str, short: &str| {
            long.strip_suffix(short).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        (0..self.entities.len()).filter(move |&index| {
            let entity_name = self.entities[index].name.to_lower_case();
            ends_with(&entity_name, &name) || ends_with(&name, &entity_name)
        })
    }
}

impl SchemaRenderer<'_> {
    fn find_annotation(&self, parent_name: &str, member: Option<&str>) -> Option<&Annotation> {
        if self.annotations.is_empty() {
            return None;
        }
        let name = member.map_or(parent_name.to_owned(), |member| format!("{parent_name}.{member}"));
        self.annotations.get(&name.to_lower_case()).copied()
    }

    /// The application's description, or else the engine's comment, on one line.
    fn get_description(&self, annotation: Option<&Annotation>, comment: Option<&str>) -> String {
        let description = annotation.map(|annotation| annotation.description.clone()).filter(|text| !text.is_empty());
        let text = description.or_else(|| comment.map(|comment| truncate_text(comment, MAX_COMMENT_BYTES)));
        let text = text.filter(|text| !self.visible.has_hidden_identifier(text)).unwrap_or_default();
        let note = annotation.map(Annotation::format_note).filter(|note| !self.visible.has_hidden_identifier(note));
        let text = text + " " + &note.unwrap_or_default();
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Returns the table's name, unquoted and quoted. It is qualified if the search path would not resolve it.
    fn format_table_name(&self, table: &Table) -> (String, String) {
        let schema = &self.visible.schema;
        let rank = |table: &Table| schema.search_path.iter().position(|name| Some(name) == table.schema.as_ref());
        let same_name_tables = self.visible.find_tables_by_name(&table.name).iter().map(|&index| &schema.tables[index]);
        let first = same_name_tables.filter(|other| other.name == table.name).filter_map(rank).min();
        let quoted = self.dialect.quote_identifier(&table.name);
        match table.schema.as_ref().filter(|_| first.is_none() || rank(table) != first) {
            Some(parent_name) => (
                format!("{parent_name}.{}", table.name),
                format!("{}.{quoted}", self.dialect.quote_identifier(parent_name)),
            ),
            None => (table.name.clone(), quoted.into_owned()),
        }
    }

    fn render_tables(&self) -> RenderedSchema {
        let tables = &self.visible.schema.tables;
        let names: Vec<_> = tables.iter().map(|table| self.format_table_name(table)).collect();
        // A partition only repeats its parent.
        let is_listed = |table: &Table| {
            !table.partition
                || table
                    .reads
                    .iter()
                    .flatten()
                    .all(|name| self.visible.find_tables_by_name(name).iter().all(|&index| tables[index].partition))
        };
        let mut next_index = 0..;
        let entity_indexes: Vec<Option<usize>> =
            tables.iter().map(|table| is_listed(table).then(|| next_index.next()).flatten()).collect();
        let list = |columns: &[String]| {
            columns.iter().map(|name| self.dialect.quote_identifier(name)).collect::<Vec<_>>().join(", ")
        };

        let mut rendered = RenderedSchema::default();
        for (index, table) in tables.iter().enumerate().filter(|(index, _)| entity_indexes[*index].is_some()) {
            let (name, written) = names[index].clone();
            let annotation = self.find_annotation(&name, None).or_else(|| self.find_annotation(&table.name, None));
            let about = self.get_description(annotation, table.comment.as_deref());
            let mut entity = Entity {
                opening: format!("{}{written}(", if table.view { "view " } else { "" }),
                name,
                quoted_name: written,
                ..Entity::default()
            };
            let mut arrows: HashMap<&str, String> = HashMap::new();
            for key in &table.foreign_keys {
                let Some(target) = self.visible.find_key_target(key) else { continue };
                entity.links.extend(entity_indexes[target]);
                let target = &names[target].1;
                match (&key.columns[..], &key.references[..]) {
                    ([column], [_]) => {
                        *arrows.entry(column).or_default() += &format!(" -> {target}.{}", list(&key.references))
                    }
                    _ => {
                        entity.closing += &format!(", ({}) -> {target}({})", list(&key.columns), list(&key.references))
                    }
                }
            }
            for (position, column) in table.columns.iter().enumerate().filter(|(_, column)| !column.invisible) {
                let arrow = arrows.get(column.name.as_str()).map_or("", String::as_str);
                entity.members.push(self.render_column(&entity.name, (index, position), arrow));
            }
            if table.primary_key.len() > 1 {
                entity.closing += &format!(", PK({})", list(&table.primary_key));
            }
            entity.closing += &format!("){}", format_with_prefix(" --", &about));
            #[cfg(feature = "sql")]
            self.add_metrics(index, &mut entity);
            rendered.entities.push(Entity { source: index, description: about, ..entity });
        }
        rendered
    }

    /// Adds the metrics of the table at `index` as members, so that they are selected like columns.
    #[cfg(feature = "sql")]
    fn add_metrics(&self, index: usize, entity: &mut Entity) {
        let column_count = entity.members.len();
        for metric in self.visible.definitions.metrics.iter().filter(|metric| metric.table == index) {
            let (call, about) =
                (format!("{}()", metric.name), self.get_description(None, metric.description.as_deref()));
            let full = format!("{call} metric{}", format_block_comment(&about));
            entity.members.push(Member::new(&metric.name, full, call, about, false));
        }
        if entity.members.len() > column_count {
            entity.closing +=
                " -- each name() is a metric: call this aggregate as written, and never compute it yourself";
        }
    }

    fn render_column(&self, parent_name: &str, (index, position): (usize, usize), arrow: &str) -> Member {
        let tables = &self.visible.schema.tables;
        let (table, column) = (&tables[index], &tables[index].columns[position]);
        let mut text = self.dialect.quote_identifier(&column.name).into_owned();
        let all_labels = if column.labels.is_empty() { &column.check_values } else { &column.labels };
        if all_labels.is_empty() {
            text += &format_with_prefix("", &shorten_type(&column.data_type));
        } else {
            let labels: Vec<_> = all_labels
                .iter()
                .take(MAX_ENUM_LABELS)
                .map(|label| self.dialect.format_string_literal(label))
                .collect();
            text +=
                &format!(" enum({}{})", labels.join(","), if all_labels.len() > MAX_ENUM_LABELS { ",…" } else { "" });
        }
        let in_key = table.primary_key.contains(&column.name);
        text.extend([if in_key && table.primary_key.len() == 1 { " PK" } else { "" }, arrow]);
        let annotation = self
            .find_annotation(parent_name, Some(&column.name))
            .or_else(|| self.find_annotation(&table.name, Some(&column.name)));
        #[cfg(feature = "sql")]
        let annotation = annotation.or_else(|| {
            let (index, position) = self.visible.definitions.views.get(&index)?.origins[position]?;
            self.find_annotation(&tables[index].name, Some(&tables[index].columns[position].name))
        });
        let about = self.get_description(annotation, column.comment.as_deref());
        text += &format_block_comment(&about);
        let joins = table.foreign_keys.iter().any(|key| key.columns.contains(&column.name));
        let terse = [&self.dialect.quote_identifier(&column.name), arrow].concat();
        Member::new(&column.name, text, terse, about + &format_with_prefix("", &all_labels.join(" ")), in_key || joins)
    }

    fn render_graph(&self) -> RenderedSchema {
        let schema = &self.visible.schema;
        let mut rendered = RenderedSchema::default();
        for (source, node) in schema.nodes.iter().enumerate() {
            let annotation = self.find_annotation(&node.label, None);
            let has = |title: &str| {
                node.properties.iter().flat_map(Properties::keys).find(|key| key.eq_ignore_ascii_case(title))
            };
            let chosen = annotation.map(|annotation| &annotation.title).filter(|title| !title.is_empty());
            let title = match chosen {
                Some(title) => has(title).or(chosen.filter(|_| node.properties.is_none())),
                None => has("title").or_else(|| has("name")),
            };
            let members = self.render_properties(&node.label, &node.properties, title);
            let about = self.get_description(annotation, None);
            let written = self.dialect.quote_identifier(&node.label).into_owned();
            let (open, close) = if members.is_empty() { ("", "") } else { (" {", "}") };
            let also: Vec<_> = node.also.iter().map(|label| self.dialect.quote_identifier(label)).collect();
            let title = title.map(|title| self.dialect.quote_identifier(title)).unwrap_or_default();
            let closing = [
                format_with_prefix(" title:", &title),
                format_with_prefix(" may also be:", &also.join(", ")),
                format_with_prefix(" //", &about),
            ]
            .concat();
            let (opening, closing) = (format!("(:{written}{open}"), format!("{close}){closing}"));
            rendered.entities.push(Entity {
                source,
                name: node.label.clone(),
                quoted_name: written,
                description: about,
                members,
                opening,
                closing,
                ..Entity::default()
            });
        }
        let entity_indexes: HashMap<&str, usize> =
            schema.nodes.iter().enumerate().map(|(index, node)| (node.label.as_str(), index)).collect();
        for kind in &schema.relationships {
            let annotation = self.find_annotation(&kind.name, None);
            let members = self.render_properties(&kind.name, &kind.properties, None);
            let properties = members.iter().map(|member| member.full.text.as_str()).collect::<Vec<_>>().join(", ");
            let properties = if properties.is_empty() { properties } else { format!(" {{{properties}}}") };
            let end = |label: &str| {
                if label.is_empty() { "()".to_owned() } else { format!("(:{})", self.dialect.quote_identifier(label)) }
            };
            let two_way = if annotation.is_some_and(|annotation| annotation.two_way) {
                " two-way: match without an arrow"
            } else {
                ""
            };
            let about = self.get_description(annotation, None);
            let (from, name, to) = (end(&kind.from), self.dialect.quote_identifier(&kind.name), end(&kind.to));
            let text = format!("{from}-[:{name}{properties}]->{to}{two_way}{}\n", format_with_prefix(" //", &about));
            let ends: Vec<usize> =
                [&kind.from, &kind.to].iter().filter_map(|label| entity_indexes.get(label.as_str()).copied()).collect();
            ends.iter().for_each(|&end| rendered.entities[end].patterns.push(rendered.patterns.len()));
            if let [from, to] = ends[..] {
                rendered.entities[from].links.push(to);
            }
            let about = members.iter().fold(about, |about, member| about + " " + &member.name);
            rendered.patterns.push(Pattern {
                name: kind.name.clone(),
                description: about,
                endpoints: ends,
                tokens: estimate_tokens(&text),
                text,
            });
        }
        rendered
    }

    fn render_properties(
        &self,
        parent_name: &str,
        properties: &Option<Properties>,
        title: Option<&String>,
    ) -> Vec<Member> {
        let member = |(name, data_type): (&String, &String)| {
            let about = self.get_description(self.find_annotation(parent_name, Some(name)), None);
            let text = format!(
                "{}{}{}",
                self.dialect.quote_identifier(name),
                format_with_prefix(":", &data_type.to_lower_case()),
                format_block_comment(&about)
            );
            Member::new(name, text, self.dialect.quote_identifier(name).into_owned(), about, Some(name) == title)
        };
        properties.iter().flatten().map(member).collect()
    }
}

fn format_with_prefix(prefix: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{prefix} {text}") }
}

fn format_block_comment(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!(" /* {text} */") }
}

/// A type without its length or precision, which a query never needs.
fn shorten_type(declared: &str) -> String {
    let mut short = declared.to_lower_case();
    if let (Some(open), Some(close)) = (short.find('('), short.find(')'))
        && short
            .get(open + 1..close)
            .is_some_and(|size| size.chars().all(|c| c.is_ascii_digit() || c == ',' || c == ' '))
    {
        short.replace_range(open..=close, "");
    }
    match short.trim() {
        "integer" => "int",
        "varchar" | "nvarchar" | "varchar2" | "character varying" => "text",
        other => other,
    }
    .to_owned()
}
