//! The inferred type and provenance of an expression's value.

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Kind {
    #[default]
    Unknown,
    Null,
    Boolean,
    Integer,
    Float,
    Text,
    Temporal,
    Map,
    Node,
    Relationship,
    Path,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Value {
    pub kind: Kind,
    /// The list nesting depth around `kind`.
    pub list_depth: u8,
    /// Whether `kind` comes from the schema. It is then uncertain, because a property may have values of several kinds.
    pub is_from_schema: bool,
    /// Whether it was extracted from a list.
    pub is_item: bool,
    /// For nodes and relationships, an index into the checker's entities.
    pub entity: Option<usize>,
    /// The hidden properties that it may have; see `policy`.
    pub hidden_property_mask: u64,
    /// The paths that it derives from; see `origins`.
    pub origin: u64,
}

impl From<Kind> for Value {
    fn from(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }
}

impl Value {
    /// The value of a property whose schema type is `declared`.
    pub(crate) fn from_type_name(declared: &str) -> Self {
        let has_prefix = |prefixes: &[&str]| {
            prefixes
                .iter()
                .any(|prefix| declared.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix)))
        };
        let is_list = declared.ends_with(']') || declared.ends_with("Array") || has_prefix(&["LIST", "ARRAY"]);
        let kind = match () {
            _ if is_list || declared.contains('|') => Kind::Unknown,
            _ if has_prefix(&["STRING"]) => Kind::Text,
            _ if has_prefix(&["INTERVAL", "DATE", "TIME", "LOCAL", "ZONED", "DURATION"]) => Kind::Temporal,
            _ if has_prefix(&["INT", "UINT", "LONG", "SERIAL"]) => Kind::Integer,
            _ if has_prefix(&["FLOAT", "DOUBLE", "DECIMAL"]) => Kind::Float,
            _ if has_prefix(&["BOOL"]) => Kind::Boolean,
            _ if has_prefix(&["STRUCT", "MAP", "POINT", "UNION"]) => Kind::Map,
            _ => Kind::Unknown,
        };
        Self { kind, list_depth: is_list.into(), is_from_schema: true, ..Self::default() }
    }

    pub(crate) fn is_kind(self, kind: Kind) -> bool {
        self.kind == kind && self.list_depth == 0
    }

    pub(crate) fn is_list(self) -> bool {
        self.list_depth > 0
    }

    pub(crate) fn is_number(self) -> bool {
        self.is_kind(Kind::Integer) || self.is_kind(Kind::Float)
    }

    pub(crate) fn is_element(self) -> bool {
        self.is_kind(Kind::Node) || self.is_kind(Kind::Relationship)
    }

    /// Whether it is a node, relationship or path, or a list of them.
    pub(crate) fn contains_elements(self) -> bool {
        matches!(self.kind, Kind::Node | Kind::Relationship | Kind::Path)
    }

    /// Whether its kind is certain enough to report a type mismatch.
    pub(crate) fn is_certain(self) -> bool {
        (!self.is_from_schema || self.is_list() && self.kind != Kind::Unknown)
            && !self.is_kind(Kind::Unknown)
            && !self.is_kind(Kind::Null)
    }

    pub(crate) fn wrap_in_list(self) -> Self {
        Self { list_depth: self.list_depth.saturating_add(1), ..self }
    }

    /// One of a list's items.
    pub(crate) fn get_list_item(self) -> Self {
        match self.list_depth {
            0 => Self { hidden_property_mask: self.hidden_property_mask, ..Self::default() },
            depth => Self { list_depth: depth - 1, is_item: true, ..self },
        }
    }

    /// A value that is either this or `other`.
    pub(crate) fn merge_with(self, other: Self) -> Self {
        let is_absorbed = |null: Self, target: Self| null.kind == Kind::Null && null.list_depth <= target.list_depth;
        if is_absorbed(self, other) {
            return other;
        }
        if is_absorbed(other, self) {
            return self;
        }
        let is_same_type = self.kind == other.kind && self.list_depth == other.list_depth;
        Self {
            kind: if is_same_type { self.kind } else { Kind::Unknown },
            list_depth: self.list_depth.min(other.list_depth),
            is_from_schema: self.is_from_schema || other.is_from_schema,
            entity: self.entity.filter(|_| self.entity == other.entity),
            hidden_property_mask: self.hidden_property_mask | other.hidden_property_mask,
            ..Self::default()
        }
    }

    pub(crate) fn describe_type(self) -> &'static str {
        match self.kind {
            _ if self.is_list() => "a list",
            Kind::Unknown | Kind::Null => "a value",
            Kind::Boolean => "a boolean",
            Kind::Integer | Kind::Float => "a number",
            Kind::Text => "a string",
            Kind::Temporal => "a date or time",
            Kind::Map => "a map",
            Kind::Node => "a node",
            Kind::Relationship => "a relationship",
            Kind::Path => "a path",
        }
    }
}
