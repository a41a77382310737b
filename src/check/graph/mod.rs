//! The guard and the checks for Cypher and GQL: one AST traversal, to which each module adds one concern.

mod access_policy;
mod call;
mod checker;
mod clause;
mod comparisons;
mod direction;
mod expression;
mod fix_safety;
mod guard;
mod hide;
mod label_sets;
mod names;
mod origins;
mod pattern;
mod pattern_sites;
mod policy;
mod projection;
mod property;
#[cfg(test)]
mod random_tests;
mod rewrite;
mod scope;
mod scope_conditions;
#[cfg(test)]
mod snapshot_tests;
mod state;
mod suspect_filter;
mod suspect_product;
#[cfg(test)]
mod testing;
mod unquoted;
mod value;
mod variables;
mod write;

use self::checker::Checker;
use self::origins::OriginTracker;
use self::pattern_sites::RewriteInput;
use self::policy::AccessPolicy;
use self::scope::Scope;
pub(crate) use self::scope_conditions::render_scope_conditions;
use self::state::ExpressionPosition;
pub(crate) use self::write::validate_write;
use super::{Analysis, Context};
use crate::diagnostic::{Diagnostic, Edit, apply_edits};
use crate::dialect::graph::{CYPHER_5_MODE, GraphDialectSpec};
use crate::syntax::graph::{self as syntax, Parsed};

pub(crate) fn analyze_query(context: &Context, text: &str) -> Analysis {
    traverse_query(context, text, &[]).0
}

/// Returns `text` with the predicates that prevent its patterns from matching hidden data. `conditions` are from
/// [`render_scope_conditions`].
pub(crate) fn apply_access_policy(
    context: &Context,
    text: &str,
    conditions: &[String],
) -> Result<String, Vec<Diagnostic>> {
    let (analysis, edits) = traverse_query(context, text, conditions);
    if analysis.is_ok() { Ok(apply_edits(text, edits.iter().collect())) } else { Err(analysis.diagnostics) }
}

/// Returns the analysis of `text`, and the edits that apply the access policy.
fn traverse_query(context: &Context, text: &str, conditions: &[String]) -> (Analysis, Vec<Edit>) {
    let mut edits = Vec::new();
    let version = context.get_modes().iter().any(|mode| mode == CYPHER_5_MODE).then_some(5);
    let Parsed { statement, diagnostics } = syntax::parse_with_version(context.dialect, version, text);
    let mut analysis = Analysis { diagnostics, ..Analysis::default() };
    // An empty graph has no names to validate against.
    let has_names = |visible: &&crate::schema::VisibleSchema| {
        visible.restricted || !visible.schema.nodes.is_empty() || !visible.schema.relationships.is_empty()
    };
    let schema = context.visible.filter(has_names).map(|visible| &visible.schema);
    if let Some(statement) = &statement {
        analysis.read_only = true;
        let engine = GraphDialectSpec::for_dialect(context.dialect).select_version(statement.version.or(version));
        let policy = context.visible.and_then(|visible| AccessPolicy::from_visible(visible, conditions));
        let mut checker = Checker {
            context,
            spec: engine,
            text,
            schema,
            policy,
            rewrite_input: policy.is_some().then(RewriteInput::default),
            optional_origins: 0,
            has_nonzero_index: false,
            inexact_fixes: Vec::new(),
            analysis,
            scope: Scope::new(engine.ignores_case),
            entities: Vec::with_capacity(8),
            position: ExpressionPosition::default(),
            origins: OriginTracker::default(),
        };
        checker.scope.history = checker.requires_id_checks().then(Default::default);
        checker.check_statement(statement);
        checker.remove_inexact_fixes();
        if checker.analysis.is_ok() {
            edits = checker.build_access_policy_edits();
        }
        analysis = checker.analysis;
    }
    if let Some(schema) = schema.filter(|_| !analysis.is_ok()) {
        unquoted::add_quoting_fixes(context.dialect, schema, text, &mut analysis.diagnostics);
    }
    (analysis, edits)
}
