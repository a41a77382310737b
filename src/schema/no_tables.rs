//! The tables of a build without SQL. Being always empty, they let the compiler remove the code that reads tables.

use serde::de::{Deserialize, Deserializer, Error, IgnoredAny};

use super::Table;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct NoTables;

impl NoTables {
    pub(crate) fn push(&mut self, _: Table) {}
}

impl std::ops::Deref for NoTables {
    type Target = [Table];

    #[inline(always)]
    fn deref(&self) -> &[Table] {
        &[]
    }
}

impl std::ops::DerefMut for NoTables {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Table] {
        &mut []
    }
}

impl<'de> Deserialize<'de> for NoTables {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Vec::<IgnoredAny>::deserialize(deserializer)?.is_empty() {
            true => Ok(Self),
            false => Err(D::Error::custom("`schema` has `tables`, but a graph dialect needs `nodes`")),
        }
    }
}
