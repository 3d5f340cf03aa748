//! Labels and scores of whole bags.

use tutelage_core::Bags;
use tutelage_pipeline::BagScore;

use super::*;

/// Bags of 2 to 8 rows. Every other one is positive, by a single row that lies apart.
fn haystacks(seed: u64) -> TrainingData<'static> {
    let bag_of_row: Vec<usize> = (0..60).flat_map(|bag| vec![bag; 2 + bag % 7]).collect();
    let noise = WebSearch::generate(bag_of_row.len(), 3, seed).features;
    let is_needle = |row: usize| bag_of_row[row] % 2 == 1 && bag_of_row[row - 1] != bag_of_row[row];
    let rows = Dense::from_fn(bag_of_row.len(), 3, |row, j| {
        noise.row(row)[j] * 0.3 + 4.0 * f64::from(is_needle(row))
    });
    TrainingData {
        bags: Some(Bags::new(bag_of_row.iter().map(usize::to_string))),
        ..TrainingData::new(
            table(&rows),
            Labels::new(bag_of_row.iter().map(|bag| (bag % 2).to_string())).unwrap(),
        )
    }
}

#[test]
fn one_row_can_make_a_bag_positive() {
    let (data, test) = (haystacks(0), haystacks(1));
    for method in [Method::Auto, Method::MiSvm, Method::Smil] {
        let classifier = fit(&data, &with(method)).classifier;
        let found = classifier
            .evaluate(&test.features, &test.labels, test.bags.as_ref(), &Monitor::default())
            .unwrap();
        assert!(found.count == 60 && found.accuracy > 0.85, "{method}: {found:?}");
    }
}

#[test]
fn a_bag_scores_the_mean_or_the_best_of_its_rows() {
    let data = haystacks(0);
    for rule in [BagScore::Mean, BagScore::Quota] {
        let classifier =
            fit(&data, &Options { bag_score: Some(rule), ..with(Method::Svm) }).classifier;
        let scores =
            |bags| classifier.predict(&data.features, bags, &Monitor::default()).unwrap().scores;
        let &[a, b, ..] = scores(None).values() else { panic!("the first bag has two rows") };
        let expected = if rule == BagScore::Mean { (a + b) / 2.0 } else { a.max(b) };
        assert!((scores(data.bags.as_ref()).row(0)[0] - expected).abs() < 1e-12);
    }
}

#[test]
fn a_label_that_every_bag_has_is_refused() {
    let mut data = haystacks(0);
    data.bags = Some(Bags::new((0..data.labels.rows()).map(|row| (row % 2).to_string())));
    assert!(refusal(&data, &Options::default()).contains("every bag"));
}
