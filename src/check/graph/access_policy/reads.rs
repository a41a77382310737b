//! Makes a property read return null where the element has a label or type that hides that property, or in a
//! condition is out of scope.

use crate::check::graph::checker::Checker;
use crate::check::graph::pattern_sites::MAX_ADDED_BYTES;
use crate::check::graph::value::Value;
use crate::diagnostic::{DiagnosticCode, Edit, Span};
use crate::syntax::graph::{Expr, Name};

impl Checker<'_> {
    /// Masks the read of the property `name` from `owner`, whose value is `element`. `span` is that of the whole read,
    /// or `None` for an item of a map projection.
    pub(in crate::check::graph) fn mask_property_read(
        &mut self,
        owner: &Expr,
        element: Value,
        name: &Name,
        span: Option<&Span>,
    ) {
        // A read that the schema shows to be hidden has its own diagnostic.
        let is_needed = self.may_have_other_label(element) && !self.is_hidden_property(element, &name.text, true);
        let Some(policy) = self.policy else { return };
        let labels = policy.hidden.members.iter().filter(|(label, member)| {
            is_needed && self.scope.is_same_name(member, &name.text) && policy.is_owner(element.kind, label)
        });
        let variable = owner.as_variable().map_or("", |variable| self.get_source(&variable.span));
        let mut conditions: Vec<String> =
            labels.map(|(label, _)| self.build_label_exclusion(element.kind, variable, label)).collect();
        conditions.append(&mut self.build_scope_mask(element, variable, name, span.unwrap_or(&name.span)));
        if conditions.is_empty() {
            return;
        }
        let key = self.spec.quote_identifier(&name.text);
        let masked = format!(" (CASE WHEN {} THEN {variable}.{key} END) ", conditions.join(" AND "));
        let edit = match span {
            _ if variable.is_empty() || element.is_list() => None,
            Some(span) => Some(Edit::new(span.clone(), masked)),
            None => self.text[..name.span.start]
                .strip_suffix('.')
                .map(|before| Edit::new(before.len()..name.span.end, format!(" {key}:{masked}"))),
        };
        let Some((edit, rewrite_input)) = edit.zip(self.rewrite_input.as_mut()) else {
            let message = format!("`{}` can be read only from a variable here", name.text);
            let help = "bind the element to a variable with WITH or UNWIND, and read the property from that";
            return self.report_error(DiagnosticCode::Hidden, &name.span, &message, help);
        };
        rewrite_input.added_bytes += edit.text.len();
        if rewrite_input.added_bytes <= MAX_ADDED_BYTES {
            rewrite_input.masked_reads.push(edit);
        } else {
            self.report_error(DiagnosticCode::TooLarge, &name.span, "this query reads too many properties", "");
        }
    }
}
