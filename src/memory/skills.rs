//! Named questions, which may have `{placeholders}` and a pinned query.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tsify::Tsify;

use super::cache::normalize_question;
use super::examples::ExampleRecord;
use super::store::{Entry, RecordStore, Slot};
use crate::error::{Error, Result};
use crate::sort;
use crate::text::compute_digest;

const PREFIX: &str = "skill/";
/// By question, the names of the skills that pin a query to it, so that `ask` needs no listing.
const INDEX_PREFIX: &str = "pinned/";

#[derive(Clone, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Skill {
    pub name: String,
    pub question: String,
    /// A reviewed query, which runs with no model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    #[serde(default)]
    pub created_at: String,
    /// The day, as YYYY-MM-DD, to which the relative dates in `query` refer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pinned_on: Option<String>,
    /// Set for a `user` on a skill of the application's, which they can run but not change.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
}

/// Skills and remembered examples, as plain JSON.
#[derive(Serialize, Deserialize, Tsify)]
pub(crate) struct Backup {
    pub version: u32,
    pub skills: Vec<Skill>,
    #[tsify(type = "RememberedExample[]")]
    pub examples: Vec<ExampleRecord>,
}

pub(crate) const BACKUP_VERSION: u32 = 1;

fn build_key(name: &str) -> String {
    format!("{PREFIX}{}", compute_digest(&[name]))
}

fn build_index_key(normalized_question: &str) -> String {
    [INDEX_PREFIX, &compute_digest(&[normalized_question])].concat()
}

#[derive(Clone, Copy)]
pub(crate) struct SkillStore<'a>(pub RecordStore<'a>);

impl SkillStore<'_> {
    pub(crate) async fn get(self, name: &str) -> Result<Option<Skill>> {
        Ok(self.0.get(build_key(name)).await?.parse())
    }

    pub(crate) async fn count(self) -> Result<usize> {
        Ok(self.0.list_keys(PREFIX).await?.len())
    }

    /// Sorted by name.
    pub(crate) async fn list(self) -> Result<Vec<Skill>> {
        let keys = self.0.list_keys(PREFIX).await?;
        let mut skills: Vec<Skill> = self.0.get_many(&keys).await?.iter().filter_map(Slot::parse).collect();
        sort::sort_by(&mut skills, |a, b| a.name.cmp(&b.name));
        Ok(skills)
    }

    /// The skills whose question is `normalized_question`, last saved first. The index may name a replaced skill.
    pub(crate) async fn find_pinned(self, normalized_question: &str) -> Result<Vec<Skill>> {
        let names: Vec<String> = self.0.get(build_index_key(normalized_question)).await?.parse().unwrap_or_default();
        let mut skills = Vec::new();
        for name in &names {
            let skill = self.get(name).await?;
            skills.extend(skill.filter(|skill| normalize_question(&skill.question) == normalized_question));
        }
        Ok(skills)
    }

    /// Adds `skill` to the index or removes it, if it has a pinned query and no placeholder.
    pub(crate) async fn update_index(self, skill: &Skill, is_saved: bool) -> Result<()> {
        if skill.query.is_none() || skill.list_placeholders().next().is_some() {
            return Ok(());
        }
        let key = build_index_key(&normalize_question(&skill.question));
        let mut names: Vec<String> = self.0.get(key.clone()).await?.parse().unwrap_or_default();
        names.retain(|name| *name != skill.name);
        if is_saved {
            names.insert(0, skill.name.clone());
        }
        if names.is_empty() { self.0.delete(&[key]).await } else { self.0.replace(vec![Entry::new(key, &names)]).await }
    }

    /// Returns whether the skill existed.
    pub(crate) async fn delete(self, name: &str) -> Result<bool> {
        if let Some(skill) = self.get(name).await? {
            self.update_index(&skill, false).await?;
        }
        Ok(self.0.delete_if(&[build_key(name)], &|slot| matches!(slot, Slot::Record(_))).await? > 0)
    }
}

pub(crate) fn is_placeholder_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_') && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

impl Skill {
    pub(crate) fn create_entry(&self) -> Entry {
        Entry::new(build_key(&self.name), self)
    }

    pub(crate) fn list_placeholders(&self) -> impl Iterator<Item = &str> {
        let names = self.question.split('{').skip(1).filter_map(|chunk| Some(chunk.split_once('}')?.0));
        names.filter(|name| is_placeholder_name(name))
    }

    /// The question with `values` in its placeholders.
    pub(crate) fn fill_question(&self, values: &Map<String, Value>) -> Result<String> {
        let mut chunks = self.question.split('{');
        let mut question = chunks.next().unwrap_or_default().to_owned();
        for chunk in chunks {
            let Some((name, rest)) = chunk.split_once('}').filter(|(name, _)| is_placeholder_name(name)) else {
                question.extend(["{", chunk]);
                continue;
            };
            question.extend([self.get_value(values, name)?.as_str().unwrap_or_default(), rest]);
        }
        Ok(question)
    }

    pub(crate) fn get_value<'a>(&self, values: &'a Map<String, Value>, name: &str) -> Result<&'a Value> {
        values.get(name).ok_or_else(|| Error::config(format!("The skill `{}` needs a value for `{name}`.", self.name)))
    }
}
