//! Operations on sets of labels.

use std::borrow::Cow;

use crate::schema::{Properties, Schema};

/// `labels`, and the labels that share nodes with them.
pub(super) fn add_overlapping_labels<'a, 'l>(schema: &'a Schema, labels: &'l [&'a str]) -> Cow<'l, [&'a str]> {
    let mut all = Cow::Borrowed(labels);
    for node in schema.nodes.iter().filter(|node| !node.also.is_empty()) {
        if labels.contains(&node.label.as_str()) {
            all.to_mut().extend(node.also.iter().map(String::as_str));
        } else if node.also.iter().any(|other| labels.contains(&other.as_str())) {
            all.to_mut().push(&node.label);
        }
    }
    all
}

/// `labels`, and the labels that may share nodes with the first although the schema does not declare it. The
/// evidence is that one has all the properties of the other, and that both are the same end of one relationship type.
pub(super) fn add_similar_labels<'a>(schema: &'a Schema, labels: &[&'a str]) -> Vec<&'a str> {
    let mut all = labels.to_vec();
    let Some(node) = schema.nodes.iter().find(|node| labels.contains(&node.label.as_str())) else { return all };
    let is_subset = |small: &Properties, large: &Properties| small.keys().all(|key| large.contains_key(key));
    let list_roles = |label: &'a str| {
        let ends =
            schema.relationships.iter().flat_map(|kind| [(&kind.name, 0, &kind.from), (&kind.name, 1, &kind.to)]);
        ends.filter(move |end| end.2 == label).map(|end| (end.0, end.1))
    };
    let roles: Vec<_> = list_roles(&node.label).collect();
    for other in &schema.nodes {
        let Some((own, others)) = node.properties.as_ref().zip(other.properties.as_ref()) else { continue };
        if (is_subset(own, others) || is_subset(others, own))
            && list_roles(&other.label).any(|role| roles.contains(&role))
        {
            all.push(&other.label);
        }
    }
    all
}

pub(super) fn extend_unique<'a>(names: &mut Vec<&'a str>, additions: impl IntoIterator<Item = &'a str>) {
    for name in additions {
        if !names.contains(&name) {
            names.push(name);
        }
    }
}
