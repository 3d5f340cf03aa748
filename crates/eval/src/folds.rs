//! Seeded splits that keep each class's share and never cut a group of rows.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use tutelage_core::{Bags, Error, Result, ensure_count};

/// One split of the rows. Both lists ascend.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// The rows to fit on.
    pub train: Vec<usize>,
    /// The rows held out.
    pub test: Vec<usize>,
}

/// Splits the rows into `count` folds, each row held out once.
///
/// `strata` numbers each row's class. A group stays whole, and belongs to its rarest class. Each
/// class's groups are dealt out in turn, so a class with two groups or more is in every fold's
/// training rows. With fewer groups than `count` there is a fold a group.
pub fn stratified_folds(
    strata: &[usize],
    groups: Option<&Bags>,
    count: usize,
    seed: u64,
) -> Result<Vec<Fold>> {
    if count < 2 {
        return Err(Error::setting("the number of folds", "2 or more", count));
    }
    let dealt: Vec<Vec<usize>> = shuffled(strata, groups, seed)?.into_iter().flatten().collect();
    if dealt.len() < 2 {
        return Err(Error::Data("cross-validation needs two rows or bags at least".into()));
    }
    let count = count.min(dealt.len());
    let mut fold_of_row = vec![0; strata.len()];
    for (turn, group) in dealt.iter().enumerate() {
        group.iter().for_each(|&row| fold_of_row[row] = turn % count);
    }
    let fold = |fold| {
        let (test, train) = (0..strata.len()).partition(|&row| fold_of_row[row] == fold);
        Fold { train, test }
    };
    Ok((0..count).map(fold).collect())
}

/// About `size` rows, ascending, in whole groups and with each class's share kept.
///
/// A rare class is not lost: each keeps `least` groups, or all that it has.
pub fn stratified_sample(
    strata: &[usize],
    groups: Option<&Bags>,
    size: usize,
    least: usize,
    seed: u64,
) -> Result<Vec<usize>> {
    let share = size as f64 / strata.len() as f64;
    let mut rows = Vec::new();
    for class in shuffled(strata, groups, seed)? {
        let kept = least.max((share * class.len() as f64).ceil() as usize);
        rows.extend(class.into_iter().take(kept).flatten());
    }
    rows.sort_unstable();
    Ok(rows)
}

/// For each class, its groups' rows, the groups in random order.
fn shuffled(strata: &[usize], groups: Option<&Bags>, seed: u64) -> Result<Vec<Vec<Vec<usize>>>> {
    let members = match groups {
        Some(groups) => {
            ensure_count("rows of the groups", groups.rows(), strata.len())?;
            groups.members().to_vec()
        }
        None => (0..strata.len()).map(|row| vec![row]).collect(),
    };
    let mut sizes = vec![0_usize; strata.iter().max().map_or(0, |last| last + 1)];
    strata.iter().for_each(|&class| sizes[class] += 1);
    let mut classes = vec![Vec::new(); sizes.len()];
    for group in members {
        let rarest = group.iter().map(|&row| strata[row]).min_by_key(|&class| sizes[class]);
        classes[rarest.unwrap_or_default()].push(group);
    }
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    classes.iter_mut().for_each(|class| class.shuffle(&mut rng));
    Ok(classes)
}
