//! A simulated web search over rows whose true classes are known.

use rand::SeedableRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;

use super::Samples;

/// The class of rows that show none of the queries.
pub(super) const BACKGROUND: usize = 0;
const HITS: usize = 120;
const BACKGROUND_ROWS: usize = 240;
const TEST_PERCENT: usize = 30;

pub(super) struct Search {
    /// The hits, each labelled with the query that found it, and some background.
    pub hits: Samples,
    /// The same rows with their true labels.
    pub truth: Samples,
    /// Other rows with their true labels.
    pub test: Samples,
}

impl Search {
    /// Half of the classes are searched for. Of each query's hits, `noise` percent come from two
    /// of the other classes: mistakes are systematic, as those of a search engine are.
    ///
    /// The queries and the test rows depend on the seed alone.
    pub(super) fn simulate(all: &Samples, noise: usize, seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut classes = all.classes.clone();
        classes.sort_unstable();
        classes.dedup();
        classes.shuffle(&mut rng);
        let (queries, unrelated) = classes.split_at(classes.len() / 2);
        let mut pool: Vec<_> = (0..all.classes.len()).collect();
        pool.shuffle(&mut rng);
        let test = pool.split_off(pool.len() * (100 - TEST_PERCENT) / 100);

        let mut take = |classes: &[usize], count| -> Vec<usize> {
            pool.extract_if(.., |row| classes.contains(&all.classes[*row])).take(count).collect()
        };
        let mut found = Vec::new();
        for &query in queries {
            let mut hits = take(&[query], HITS * (100 - noise) / 100);
            let confused: Vec<_> = unrelated.choose_multiple(&mut rng, 2).copied().collect();
            hits.extend(take(&confused, hits.len() * noise / (100 - noise)));
            hits.shuffle(&mut rng);
            found.extend(hits.into_iter().map(|row| (row, query)));
        }
        found.extend(take(unrelated, BACKGROUND_ROWS).into_iter().map(|row| (row, BACKGROUND)));

        let (rows, labels): (Vec<_>, _) = found.into_iter().unzip();
        let truly = |rows: &[usize]| {
            let mut samples = all.select(rows);
            samples
                .classes
                .iter_mut()
                .filter(|class| !queries.contains(class))
                .for_each(|class| *class = BACKGROUND);
            samples
        };
        Self {
            hits: Samples { classes: labels, ..all.select(&rows) },
            truth: truly(&rows),
            test: truly(&test),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use tutelage_core::Dense;

    use super::*;

    #[test]
    fn the_stated_share_is_wrong_and_no_row_is_used_twice() {
        let views = vec![Dense::from_fn(3000, 1, |row, _| row as f64)];
        let all = Samples { views, classes: (0..3000).map(|row| 1 + row % 6).collect() };
        let Search { hits, truth, test } = Search::simulate(&all, 40, 0);

        let wrong = hits.classes.iter().zip(&truth.classes).filter(|(label, truth)| label != truth);
        assert_eq!(hits.classes.len(), 3 * HITS + BACKGROUND_ROWS);
        assert_eq!(wrong.count(), 3 * HITS * 40 / 100);
        let rows = [hits.views[0].values(), test.views[0].values()].concat();
        assert_eq!(rows.iter().map(|&row| row as usize).collect::<BTreeSet<_>>().len(), rows.len());
        assert_eq!(test.views, Search::simulate(&all, 0, 0).test.views);
    }
}
