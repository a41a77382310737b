//! A case-insensitive word map whose lookup does not allocate, because it runs for every token.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hash, Hasher};

pub(crate) struct KeywordMap(HashMap<CaseInsensitiveKey<'static>, usize, BuildHasherDefault<IdentityHasher>>);

impl KeywordMap {
    pub(crate) fn new(words: &mut dyn Iterator<Item = (&'static str, usize)>) -> Self {
        Self(words.map(|(word, value)| (CaseInsensitiveKey(word), value)).collect())
    }

    pub(crate) fn get(&self, word: &str) -> Option<usize> {
        let words: &HashMap<CaseInsensitiveKey, _, _> = &self.0;
        words.get(&CaseInsensitiveKey(word)).copied()
    }
}

struct CaseInsensitiveKey<'a>(&'a str);

impl PartialEq for CaseInsensitiveKey<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(other.0)
    }
}

impl Eq for CaseInsensitiveKey<'_> {}

impl Hash for CaseInsensitiveKey<'_> {
    /// FNV-1a. The keys are static, so a query cannot cause collisions among them.
    fn hash<H: Hasher>(&self, state: &mut H) {
        let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte | 0x20)).wrapping_mul(0x100_0000_01b3);
        state.write_u64(self.0.bytes().fold(0xcbf2_9ce4_8422_2325, mix));
    }
}

#[derive(Default)]
struct IdentityHasher(u64);

impl Hasher for IdentityHasher {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, _: &[u8]) {}

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }
}
