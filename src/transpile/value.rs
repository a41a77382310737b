//! Translated expressions: SQL with the Cypher type that determines operator semantics.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ValueType {
    /// Always null.
    Null,
    /// A SQLite column with no type, or an unbound parameter.
    Any,
    Boolean,
    Integer,
    /// A float to Cypher, but kept exact where SQL keeps it so.
    Decimal,
    Float,
    /// An integer in some rows and a float in others.
    Number,
    Text,
    Date,
    Timestamp,
    /// Used only as a key.
    Bytes,
    /// This and the rest are JSON text.
    List,
    Map,
    Node,
    Relationship,
    Path,
}

impl ValueType {
    pub(crate) fn get_display_name(self) -> &'static str {
        let titles = "NULL,ANY,BOOLEAN,INTEGER,FLOAT,FLOAT,INTEGER or FLOAT,STRING,DATE,DATETIME,BYTES,LIST,MAP,NODE,RELATIONSHIP,PATH";
        titles.split(',').nth(self as usize).unwrap_or_default()
    }

    pub(crate) fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Decimal | Self::Float | Self::Number)
    }

    pub(crate) fn is_temporal(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp)
    }

    pub(crate) fn is_json(self) -> bool {
        self as u8 >= Self::List as u8
    }

    /// Whether a collation could make two different values equal.
    pub(crate) fn is_collated(self) -> bool {
        matches!(self, Self::Text | Self::Any) || self.is_json()
    }

    /// The type of a column that holds values of both, where SQL can have one.
    pub(crate) fn unify_with(self, other: Self) -> Option<Self> {
        match (self, other) {
            _ if self == other => Some(self),
            (Self::Null, known) | (known, Self::Null) => Some(known),
            (Self::Any, known) | (known, Self::Any) => (!known.is_json()).then_some(Self::Any),
            (Self::Decimal, Self::Float) | (Self::Float, Self::Decimal) => Some(Self::Float),
            _ => (self.is_number() && other.is_number()).then_some(Self::Number),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Scalar {
    /// Safe as an operand without parentheses.
    pub sql: String,
    pub ty: ValueType,
    /// For a list with no nulls in it, the type of its items; otherwise `Any`.
    pub item_type: ValueType,
}

impl Scalar {
    pub(crate) fn new(sql: String, ty: ValueType) -> Self {
        Self { sql: if ty == ValueType::Null { "NULL".to_owned() } else { sql }, ty, item_type: ValueType::Any }
    }

    pub(crate) fn null() -> Self {
        Self::new(String::new(), ValueType::Null)
    }

    pub(crate) fn list(sql: String, item_type: ValueType) -> Self {
        Self { sql, ty: ValueType::List, item_type }
    }
}

/// An attribute that a query reads from an element.
#[derive(Clone, PartialEq)]
pub(crate) enum Field {
    /// As stored. Only an element of one kind has these.
    Column(usize),
    /// A unique string, in the exact collation.
    Id,
    /// The label or type.
    Name,
    Property(String),
    Properties,
    Json,
    /// Of a path, as are the next two.
    Length,
    Nodes,
    Relationships,
}

/// A node, a relationship, a path, or with the type `List` the relationships of a variable-length hop.
#[derive(Clone)]
pub(crate) struct Element {
    /// Its index in `Requirements::fields`.
    pub id: usize,
    pub ty: ValueType,
    /// The mapping's kinds that it may be of.
    pub kinds: Vec<usize>,
    pub field_source: FieldSource,
    pub nullable: bool,
}

#[derive(Clone)]
pub(crate) enum FieldSource {
    /// The row of its table that has this alias.
    Row(String),
    /// SQL for each field that is read, in the order of `Requirements::fields`.
    Fields(Vec<String>),
}

#[derive(Clone)]
pub(crate) enum Value {
    Scalar(Scalar),
    Element(Element),
    /// A list whose length is known before the query runs.
    List(Vec<Value>),
}

impl Value {
    pub(crate) fn from_sql(sql: String, ty: ValueType) -> Self {
        Self::Scalar(Scalar::new(sql, ty))
    }

    /// The approximate length of its SQL in bytes.
    pub(crate) fn estimate_size(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.sql.len(),
            Self::Element(_) => 200,
            Self::List(items) => items.iter().map(Self::estimate_size).sum::<usize>() + 1,
        }
    }

    pub(crate) fn ty(&self) -> ValueType {
        match self {
            Self::Scalar(scalar) => scalar.ty,
            Self::Element(element) => element.ty,
            Self::List(_) => ValueType::List,
        }
    }
}
