//! The user's groups together with the near-duplicates.

use tutelage_core::Bags;

/// A group that holds more than one part in this many of the rows no longer fits in a fold.
const FOLDS: usize = 5;

/// The rows that no fold should part.
///
/// A few `copies` can chain many of the `given` groups into one, and the given groups then stand
/// alone. A single group leaves nothing to hold out, and the copies then stand alone.
pub(crate) fn kept_together(given: Option<&Bags>, copies: Bags) -> Bags {
    let Some(given) = given.filter(|given| given.ids().len() > 1) else { return copies };
    let largest = |groups: &Bags| groups.members().iter().map(Vec::len).max().unwrap_or_default();
    let united = given.united(&copies);
    if largest(&united) > largest(given).max(given.rows() / FOLDS) { given.clone() } else { united }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_join_groups_unless_that_leaves_too_few() {
        let bags = |id: fn(usize) -> usize| Bags::new((0..40).map(|row| id(row).to_string()));
        let count = |given, copies| kept_together(Some(&bags(given)), bags(copies)).ids().len();
        let one_copy: fn(usize) -> usize = |row| row % 39;
        let a_chain: fn(usize) -> usize = |row| row.div_ceil(2);
        assert_eq!(count(|row| row / 2, one_copy), 19);
        assert_eq!(count(|row| row / 2, a_chain), 20);
        assert_eq!(count(|_| 0, one_copy), 39);
    }
}
