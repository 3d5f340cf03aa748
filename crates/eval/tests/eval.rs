//! The metrics against their definitions, and the properties of folds and intervals.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tutelage_core::{Bags, Error, Monitor};
use tutelage_eval::{
    Confusion, Curves, Fold, Interval, Ranking, macro_f1, search, stratified_folds,
    stratified_sample, tallies, top_k_accuracy,
};

fn close(a: f64, b: f64) -> bool {
    (a - b).abs() < 1e-4
}

/// Few distinct scores, so that ties are common.
fn scored_rows() -> impl Strategy<Value = Vec<(f64, bool)>> {
    prop::collection::vec(((-3..3).prop_map(f64::from), any::<bool>()), 0..40)
}

fn mean(values: Vec<f64>) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..Default::default() })]

    #[test]
    fn auc_counts_ordered_pairs(rows in scored_rows()) {
        let side = |side| rows.iter().filter(move |row| row.1 == side).map(|row| row.0);
        let credit = |p: f64, n: f64| if p == n { 0.5 } else { f64::from(p > n) };
        let expected = mean(side(true).flat_map(|p| side(false).map(move |n| credit(p, n))).collect());
        let auc = Ranking::new(rows).auc();
        prop_assert!(close(auc.unwrap_or(-1.0), expected.unwrap_or(-1.0)));
    }

    #[test]
    fn average_precision_is_the_mean_precision_at_the_positives(rows in scored_rows()) {
        let precision = |least: f64| {
            mean(rows.iter().filter(|row| row.0 >= least).map(|row| f64::from(row.1)).collect())
        };
        let expected = mean(rows.iter().filter(|row| row.1).flat_map(|row| precision(row.0)).collect());
        let ranking = Ranking::new(rows.clone());
        prop_assert!(close(ranking.average_precision().unwrap_or(-1.0), expected.unwrap_or(-1.0)));
        for point in ranking.precision_recall() {
            prop_assert!(close(point.precision, precision(point.threshold).unwrap()));
        }
    }

    #[test]
    fn the_areas_under_the_curves_are_the_auc_and_the_average_precision(rows in scored_rows()) {
        let ranking = Ranking::new(rows);
        prop_assert_eq!(Curves::new(&ranking).is_some(), ranking.auc().is_some());
        prop_assume!(ranking.auc().is_some());
        let area = |height: fn(&Ranking, f64) -> Option<f64>| {
            mean((0..4000).flat_map(|at| height(&ranking, (f64::from(at) + 0.5) / 4000.0)).collect())
        };
        let precision = ranking.average_precision().unwrap();
        prop_assert!((area(Ranking::recall_at).unwrap() - ranking.auc().unwrap()).abs() < 1e-3);
        prop_assert!((area(Ranking::precision_at).unwrap() - precision).abs() < 1e-3);
    }

    #[test]
    fn folds_partition_whole_groups_and_train_on_every_class(
        ids in prop::collection::vec(0..20_usize, 8..80),
        count in 2..6_usize,
        seed: u64,
    ) {
        let groups = Bags::new(ids.iter().map(usize::to_string));
        prop_assume!(groups.ids().len() > 1);
        let strata: Vec<_> = ids.iter().map(|id| id % 3).collect();
        let folds = stratified_folds(&strata, Some(&groups), count, seed).unwrap();

        let mut held_out: Vec<_> = folds.iter().flat_map(|fold| fold.test.clone()).collect();
        held_out.sort_unstable();
        prop_assert!(held_out.into_iter().eq(0..ids.len()));
        for fold in &folds {
            prop_assert!(fold.test.iter().all(|&a| fold.train.iter().all(|&b| ids[a] != ids[b])));
            for class in 0..3 {
                let size = groups.members().iter().filter(|rows| strata[rows[0]] == class).count();
                prop_assert!(size < 2 || fold.train.iter().any(|&row| strata[row] == class));
            }
        }
    }
}

#[test]
fn the_seed_alone_decides_the_folds() {
    let strata: Vec<_> = (0..30).map(|row| row % 2).collect();
    let folds = |seed| stratified_folds(&strata, None, 3, seed).unwrap();
    assert_eq!(folds(1), folds(1));
    assert_ne!(folds(1), folds(2));
}

#[test]
fn a_sample_keeps_shares_and_rare_classes() {
    let strata = [vec![0; 800], vec![1; 197], vec![2; 3]].concat();
    let rows = stratified_sample(&strata, None, 100, 5, 0).unwrap();
    let count = |class| rows.iter().filter(|&&row| strata[row] == class).count();
    assert_eq!([count(0), count(1), count(2)], [80, 20, 3]);
}

#[test]
fn macro_f1_counts_classes_that_are_only_predicted() {
    let pairs = [(["a"], ["a"]), (["b"], ["a"]), (["c"], ["c"])];
    assert!(close(macro_f1(pairs), (2.0 / 3.0 + 0.0 + 1.0) / 3.0));
}

#[test]
fn top_k_shares_the_credit_of_a_tie() {
    let scores = [0.9, 0.5, 0.5, 0.1];
    let hits = |truth| top_k_accuracy([(&scores[..], truth)], 2);
    assert_eq!([0, 1, 2, 3].map(hits), [1.0, 0.5, 0.5, 0.0]);
}

#[test]
fn intervals_match_the_t_table() {
    // The standard error is √(2.5 / 5), and t is 2.7764 at four degrees of freedom.
    let interval = Interval::paired([1.0, 2.0, 3.0, 4.0, 5.0].map(|x| (x + 7.0, 7.0)));
    assert!(close(interval.high, 3.0 + 2.7764 * 0.5_f64.sqrt()) && !interval.contains(0.0));
    assert!(Interval::of_mean(&[3.0]).contains(-1e9));

    let jackknife = Interval::jackknife(3.0, &[3.5, 3.25, 3.0, 2.75, 2.5]);
    assert!(close(jackknife.low, interval.low) && close(jackknife.high, interval.high));
}

#[test]
fn search_prepares_each_fold_once_and_prefers_the_first_of_equals() {
    let folds = stratified_folds(&[0, 0, 0, 1, 1, 1], None, 3, 0).unwrap();
    let (monitor, mut prepared) = (Monitor::default(), 0);
    let prepare = |_: &Fold| {
        prepared += 1;
        Ok(())
    };
    let grid = [f64::NAN, 0.2, 0.7, 0.7];
    let trials = search(&grid, &folds, &monitor, prepare, |(), _, &score| Ok(score)).unwrap();
    assert_eq!((prepared, trials.best()), (3, Some(2)));

    monitor.cancel();
    let stopped = search(&grid, &folds, &monitor, |_| Ok(()), |(), _, &score| Ok(score));
    assert!(matches!(stopped, Err(Error::Cancelled)));
}

#[test]
fn tallies_and_the_confusion_matrix_count_the_same_mistakes() {
    let pairs = [(0, 0), (0, 1), (0, 1), (1, 1), (1, 2)];
    let confusion = Confusion::new(["a", "b", "c"].map(String::from).into(), pairs);
    assert_eq!(confusion.counts, [[1, 0, 0], [2, 1, 0], [0, 1, 0]]);
    let mistakes = confusion.mistakes().into_iter().map(|m| (m.truth, m.predicted, m.count));
    assert!(mistakes.eq([("b", "a", 2), ("c", "b", 1)]));

    let tallies = tallies(pairs.map(|(predicted, truth)| ([predicted], [truth])));
    let figures =
        |class| [tallies[class].precision(), tallies[class].recall(), tallies[class].f1()];
    assert_eq!(figures(&1), [Some(0.5), Some(1.0 / 3.0), Some(0.4)]);
    assert_eq!(figures(&2), [None, Some(0.0), Some(0.0)]);
}

#[test]
fn intervals_of_shares_follow_their_formulas() {
    // The values have a variance of 0.00625, and t is 2.7764 at four degrees of freedom.
    let folds = Interval::cross_validated(0.7, &[0.6, 0.65, 0.7, 0.75, 0.8], 5);
    assert!(close(folds.high - 0.7, 2.7764 * (0.00625_f64 * (1.0 / 5.0 + 1.0 / 4.0)).sqrt()));
    // With no failure in n trials, Wilson's lower end is n / (n + z²).
    let certain = Interval::of_share(1.0, 20);
    assert!(close(certain.low, 20.0 / 23.8415) && close(certain.high, 1.0));
}
