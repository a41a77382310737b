//! One function for each method of the public API, and the steps from a question to an answer.

mod agent;
mod attempt;
mod attempt_error;
mod candidate;
mod choices;
mod context;
mod decoding;
#[cfg(feature = "sql")]
mod definitions;
mod executor;
mod few_shot;
mod grounding;
mod history;
mod instance;
mod investigate;
mod literal_edits;
mod literal_resolver;
mod literal_search;
mod lookup_reader;
mod options;
mod outcome;
mod page;
mod pinned_query;
mod profiles;
mod question;
mod question_cache;
mod records;
mod repair_loop;
mod rerun;
mod routing;
mod run;
mod schema_view;
mod settings;
mod shared_state;
mod shared_values;
mod skills;
mod statement;
#[cfg(all(test, feature = "sql"))]
mod tests;
mod toolbox;
mod user;
mod value_lookup;
mod verified_query;

pub(crate) use agent::{describe_schema, run_agent_query};
pub(crate) use context::{CallContext, CallInfo, Host};
pub(crate) use instance::Instance;
pub(crate) use investigate::investigate;
pub(crate) use options::{Options, RunOptions};
pub(crate) use outcome::QuestionOutcome;
pub(crate) use page::fetch_page;
pub(crate) use profiles::profile_tables;
pub(crate) use question::{ask, narrow, translate};
pub(crate) use records::{export_backup, forget, import_backup, list_history, list_traces, rate};
pub(crate) use run::run;
pub(crate) use shared_state::SharedState;
pub(crate) use skills::{drop_skill, get_skill, list_skills, run_skill, save_skill};
