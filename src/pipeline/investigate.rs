//! `investigate`: an answer in prose, by a model that reads rows through tools.

use super::context::CallContext;
use super::grounding::{PromptSchema, build_user_message, format_background};
use super::history::ConversationHistory;
use super::options::{AskOptions, InvestigateOptions};
use super::outcome::{PendingWrites, QuestionOutcome, QuestionResult, finish_question};
use super::routing::{record_routing, start_question};
use super::toolbox::Toolbox;
use crate::config::Share;
use crate::error::Error;
use crate::json::to_value;
use crate::message::Message;
use crate::prompt;

pub(crate) async fn investigate(
    context: CallContext,
    text: &str,
    options: AskOptions,
    extras: InvestigateOptions,
) -> QuestionOutcome {
    let mut writes = PendingWrites::default();
    let result = async {
        let (context, question) = start_question(&context, text, options, true).await?;
        if context.config().share != Share::Rows {
            return Err(Error::config("`investigate` shows result rows to the model, so it needs `share: \"rows\"`."));
        }
        let mut toolbox = Toolbox::for_investigation(&context, &question, extras.tools)?;
        record_routing(&context, &question);
        let history = ConversationHistory::load(&context, &question).await?;
        let schema = PromptSchema::select(&context, &question, &history.turns);
        let dialect = context.instance.dialect();
        let task = extras.system.0.as_deref().unwrap_or(prompt::INVESTIGATE).trim_end();
        let system = format!(
            "{task}\nThe database is {}. {}\n\nSchema:\n{}{}",
            dialect.display_name(),
            dialect.prompt_notes(),
            schema.text,
            format_background(&context)
        );
        let user_message = build_user_message(&context, &question, &schema, &history.turns).await?;
        let reply = toolbox.call_model(&mut vec![Message::new_system(system, ""), user_message]).await?;
        if reply.truncated {
            return Err(Error::model("The model's answer was cut off by its token limit. Raise `maxTokens`."));
        }
        if !reply.tool_calls.is_empty() {
            return Err(Error::model("The model was still calling tools after its last round. Raise `maxSteps`."));
        }
        // The answer quotes rows, which are never stored.
        writes.entries.extend(history.create_turn_entries(&context, &question, None, "Answered in prose.", Vec::new()));
        let text = prompt::strip_reasoning(&reply.text).to_owned();
        Ok(QuestionResult::Investigated { text, raw: to_value(&reply.into_message()) })
    };
    let result = result.await;
    finish_question(context, result, writes).await
}
