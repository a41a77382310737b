//! The `hide` option as bit masks: which hidden labels, types and properties an element may have.

use super::label_sets::{add_overlapping_labels, extend_unique};
use super::value::{Kind, Value};
use crate::schema::{HiddenNames, VisibleSchema};

/// The mask bit that is set if the element itself may be hidden.
pub(super) const HIDDEN_ELEMENT_BIT: u64 = 1;
/// Ladybug returns an unlabeled element with every table's columns, as nulls. The adapter removes those from a result,
/// but `keys` or a cast would expose their names. Each higher bit represents hidden properties.
pub(super) const MERGED_COLUMNS_BIT: u64 = 2;

fn get_property_bit(index: usize) -> u64 {
    4 << (index % 62)
}

/// `value` as a column of the result.
pub(super) fn to_result_column(value: Value) -> Value {
    Value { hidden_property_mask: value.hidden_property_mask & !MERGED_COLUMNS_BIT, ..value }
}

#[derive(Clone, Copy)]
pub(super) struct AccessPolicy<'a> {
    pub hidden: &'a HiddenNames,
    /// The condition of each of `hidden.scoped_types`. Empty while a query is only checked.
    pub scope_conditions: &'a [String],
    /// Whether the schema lists every pair of end labels, so that a relationship type determines its end labels.
    pub is_complete: bool,
}

impl<'a> AccessPolicy<'a> {
    pub(crate) fn from_visible(visible: &'a VisibleSchema, scope_conditions: &'a [String]) -> Option<Self> {
        visible.restricted.then_some(Self {
            hidden: &visible.hidden,
            scope_conditions,
            is_complete: !visible.schema.sampled,
        })
    }

    /// The bits of the hidden properties whose label or type, and name, satisfy `predicate`.
    pub(super) fn get_property_mask(self, predicate: &dyn Fn(&str, &str) -> bool) -> u64 {
        let selected = self.hidden.members.iter().enumerate().filter(|(_, (owner, name))| predicate(owner, name));
        selected.fold(0, |mask, (index, _)| mask | get_property_bit(index))
    }

    /// Whether `name` is a label for `Kind::Node`, or a type for `Kind::Relationship`.
    pub(super) fn is_owner(self, kind: Kind, name: &str) -> bool {
        match kind {
            Kind::Node => self.is_label(name),
            _ => self.hidden.graph.relationships.iter().any(|relationship| relationship.name == name),
        }
    }

    fn is_label(self, name: &str) -> bool {
        self.hidden.graph.nodes.iter().any(|node| node.label == name)
    }

    /// The labels or types that own the hidden properties in `bits`, and with `with_hidden` the hidden ones too.
    pub(super) fn list_excluded_labels(self, kind: Kind, bits: u64, with_hidden: bool) -> Vec<&'a str> {
        let hidden = if kind == Kind::Node { &self.hidden.labels } else { &self.hidden.types };
        let mut labels: Vec<&str> = hidden.iter().filter(|_| with_hidden).map(String::as_str).collect();
        let members = self.hidden.members.iter().enumerate().filter(|(index, _)| bits & get_property_bit(*index) != 0);
        extend_unique(
            &mut labels,
            members.map(|(_, member)| member.0.as_str()).filter(|owner| self.is_owner(kind, owner)),
        );
        labels
    }

    /// The mask of an element with one of `names`, or with any label or type if `names` is empty.
    pub(super) fn get_element_mask(self, kind: Kind, names: &[&'a str]) -> u64 {
        let graph = &self.hidden.graph;
        if kind == Kind::Node {
            // `access_policy` excludes the nodes that have a hidden label in addition to one of `names`.
            let is_hidden = self.hidden.labels.iter().any(|label| names.is_empty() || names.contains(&label.as_str()));
            let names = add_overlapping_labels(graph, names);
            let may_have = |label: &str| names.is_empty() || names.contains(&label);
            // An unsampled label may share nodes with any other label.
            let is_unsampled =
                |label: &str| graph.nodes.iter().any(|node| node.label == label && node.properties.is_none());
            let may_have = |label: &str| may_have(label) || !self.is_complete && is_unsampled(label);
            u64::from(is_hidden) | self.get_property_mask(&|owner, _| may_have(owner) && self.is_label(owner))
        } else {
            let may_have = |name: &str| names.is_empty() || names.contains(&name);
            u64::from(self.hidden.types.iter().any(|name| may_have(name)))
                | self.get_property_mask(&|owner, _| may_have(owner) && self.is_owner(kind, owner))
        }
    }

    /// The mask of an element whose label or type is one of `names`. An empty string means an unknown name.
    pub(super) fn get_candidates_mask(self, kind: Kind, names: &mut dyn Iterator<Item = &'a str>) -> u64 {
        let names: Vec<&str> = names.collect();
        let named_mask = self.get_element_mask(kind, if names.contains(&"") { &[] } else { &names });
        match kind {
            _ if self.is_complete => named_mask,
            // `access_policy` excludes the hidden nodes that the sample missed.
            Kind::Node => self.get_element_mask(kind, &[]) & (named_mask | !HIDDEN_ELEMENT_BIT),
            _ => self.get_element_mask(kind, &[]),
        }
    }
}
