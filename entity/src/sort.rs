//! One copy of the standard sort for all lists that are short, mostly in order, or seldom sorted.

use std::cmp::Ordering;

/// Sorts as `slice::sort_by_key` does, each call of which adds about 8 KB to the library.
pub fn sort_by_key<T: Clone, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    if !items.is_sorted_by_key(&key) {
        let order = sorted_indices(items.len(), &|left, right| key(&items[left]).cmp(&key(&items[right])));
        let unsorted = items.to_vec();
        items.iter_mut().zip(order).for_each(|(item, index)| item.clone_from(&unsorted[index]));
    }
}

#[inline(never)]
fn sorted_indices(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order = Vec::from_iter(0..len);
    order.sort_by(|&left, &right| compare(left, right));
    order
}

#[cfg(test)]
mod tests {
    #[test]
    fn equal_keys_keep_their_order() {
        let mut items = [(2, 'a'), (1, 'b'), (2, 'c'), (0, 'd'), (1, 'e')];
        super::sort_by_key(&mut items, |item| item.0);
        assert_eq!(String::from_iter(items.map(|item| item.1)), "dbeac");
    }
}
