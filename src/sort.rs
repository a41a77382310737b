//! Sorting through one copy of the standard library's sort, each further copy of which adds 2 kB to the download.

use std::cmp::Ordering;

/// Returns the indexes below `count`, stably sorted by `compare`.
pub(crate) fn sort_indexes(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indexes: Vec<usize> = (0..count).collect();
    indexes.sort_unstable_by(|&a, &b| compare(a, b).then(a.cmp(&b)));
    indexes
}

/// A stable sort.
pub(crate) fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let mut order = sort_indexes(items.len(), &|a, b| compare(&items[a], &items[b]));
    for start in 0..items.len() {
        let mut index = start;
        // Follows one cycle of the permutation, marking each visited index.
        loop {
            let from = std::mem::replace(&mut order[index], index);
            if from == start || from == index {
                break;
            }
            items.swap(index, from);
            index = from;
        }
    }
}

pub(crate) fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(items, |a, b| key(a).cmp(&key(b)));
}

pub(crate) fn sort_ascending<T: Ord>(items: &mut [T]) {
    sort_by(items, T::cmp);
}

#[cfg(test)]
mod tests {
    proptest::proptest! {
        #[test]
        fn agrees_with_the_standard_stable_sort(mut items: Vec<(bool, u8)>) {
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.1 % 8);
            super::sort_by_key(&mut items, |item| item.1 % 8);
            proptest::prop_assert_eq!(items, expected);
        }
    }
}
