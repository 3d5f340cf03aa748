//! Adapting to target rows.

use super::*;

fn aimed(web: &WebSearch, target: &Dense<f64>) -> TrainingData<'static> {
    TrainingData { target: Some(table(target)), ..captioned(web) }
}

#[test]
fn a_shifted_target_helps_on_other_rows_of_its_domain() {
    // Rows this wide may be projected, and narrow ones are only moved and stretched.
    for (columns, method) in [(12, Method::Auto), (120, Method::Auto), (12, Method::Smil)] {
        let web = WebSearch::generate(60, columns, 0);
        let [before, after] =
            [captioned(&web), aimed(&web, &web.target)].map(|data| fit(&data, &with(method)));
        let accuracy = |trained| judge(trained, &web.test_features, &web.test_labels).accuracy;
        let (without, adapted) = (accuracy(&before), accuracy(&after));
        assert!(adapted > without + 0.02, "{method} on {columns} columns: {without} to {adapted}");

        assert!(has_note(&after, "expects rows from the target's domain"));
        let shift = after.report.shift.unwrap();
        assert!(shift.mmd_after < shift.mmd_before / 2.0 && after.report.method.ends_with("-DA"));
        let alone = predict(&after, &web.test_features.slice(0..1));
        assert_alike(&alone, &predict(&after, &web.test_features), 1e-9);
    }
}

#[test]
fn a_target_from_the_training_domain_changes_nothing_whatever_its_class_shares() {
    let [web, other] = halves(&WebSearch::generate(120, 12, 1));
    let without = fit(&captioned(&web), &Options::default());
    for target in [other.features.slice(0..240), other.features.slice(0..90)] {
        let given = fit(&aimed(&web, &target), &Options::default());
        assert_eq!(given.classifier, without.classifier);
        assert!(has_note(&given, "no shift"));
    }
}

#[test]
fn a_target_whose_classes_take_turns_is_sampled_from_all_of_them() {
    let [web, other] = halves(&WebSearch::generate(1000, 4, 4));
    let in_turns: Vec<_> = (0..2000).map(|row| row % 4 * 500 + row / 4).collect();
    let options = Options { kernel: "linear".parse().ok(), ..with(Method::Ridge) };
    let trained = fit(&aimed(&web, &other.features.select(&in_turns)), &options);
    assert!(trained.report.shift.unwrap().mmd_before < 0.06);
}

#[test]
fn a_selection_of_the_training_domain_is_not_moved_across_the_boundary() {
    let [web, other] = halves(&WebSearch::generate(200, 2, 5));
    let side = |rows: &Dense<f64>| -> Vec<_> {
        let is_inside = |row: &[f64]| row[0].hypot(row[1]) < 1.8;
        (0..rows.rows()).map(|row| if is_inside(rows.row(row)) { "in" } else { "out" }).collect()
    };
    let east: Vec<_> = (0..400).filter(|&row| other.features.row(row)[0] > 0.0).collect();
    let target = other.features.select(&east);
    let mut data = TrainingData::new(table(&web.features), labels(&side(&web.features)));
    data.target = Some(table(&target));
    let trained = fit(&data, &Options::default());
    assert!(has_note(&trained, "other proportions"));
    assert!(judge(&trained, &target, &side(&target)).accuracy > 0.93);
}

#[test]
fn stray_target_rows_are_counted_and_change_nothing() {
    let web = WebSearch::generate(60, 12, 0);
    let (clean, rows) = (fit(&aimed(&web, &web.target), &Options::default()), web.target.rows());
    assert!(!has_note(&clean, "left out"));
    let blank: fn(usize) -> f64 = |_| 0.0;
    let unrelated = |at: usize| 20.0 * (at as f64).powi(2).sin();
    for (count, value) in [(1, (|_| -9999.0) as fn(_) -> _), (20, blank), (rows / 4, unrelated)] {
        let values = web.target.values().iter().copied().chain((0..count * 12).map(value));
        let target = Dense::new(rows + count, 12, Vec::from_iter(values)).unwrap();
        let trained = fit(&aimed(&web, &target), &Options::default());
        assert!(has_note(&trained, &format!("{count} target row")), "{:?}", trained.report.notes);
        assert_eq!(trained.classifier, clean.classifier);
    }
}

#[test]
fn far_rows_in_both_domains_do_not_displace_the_others() {
    // Both domains have far rows, so they are no outliers. Standardising the target, which has more
    // of them, would displace its other rows.
    let [web, other] = halves(&WebSearch::generate(200, 12, 1));
    let with_far_rows = |rows: &Dense<f64>, every: usize, far: f64| {
        let offset = |row: usize| if row.is_multiple_of(every) { far } else { 0.0 };
        table(&Dense::from_fn(rows.rows(), 12, |i, j| rows.row(i)[j] + offset(i)))
    };
    let mut data = TrainingData::new(with_far_rows(&web.features, 30, 30.0), labels(&web.truth));
    let without = fit(&data, &Options::default());
    data.target = Some(with_far_rows(&other.features, 5, -30.0));
    let given = fit(&data, &Options::default());
    let [without, given] =
        [without, given].map(|own| judge(&own, &other.features, &other.truth).accuracy);
    assert!(given >= without - 0.02, "{without} to {given}");
}

#[test]
fn guessed_labels_do_not_inflate_a_rare_class() {
    let web = WebSearch::generate(150, 30, 2);
    let thinned = |truth: &[&str]| -> Vec<usize> {
        (0..truth.len()).filter(|&row| truth[row] != "picnic" || row % 5 == 0).collect()
    };
    let (rows, at_home) = (thinned(&web.truth), thinned(&web.test_labels));
    let mut data =
        TrainingData::new(table(&web.features.select(&rows)), labels(&web.truth).select(&rows));
    data.target = Some(table(&web.target.select(&at_home)));
    let trained = fit(&data, &Options { positive: Some("picnic".into()), ..Options::default() });

    let predicted = predict(&trained, &web.test_features.select(&at_home)).labels;
    let found = predicted.find("picnic").map_or(0, |class| predicted.counts()[class]);
    assert!(
        trained.report.method.ends_with("-DA") && (10..=45).contains(&found),
        "{found} for 30 true ones"
    );
}

#[test]
fn the_audit_weighs_rows_by_their_likeness_to_the_target() {
    let [web, other] = halves(&WebSearch::generate(60, 4, 3));
    let high: Vec<_> =
        (0..other.features.rows()).filter(|&row| other.features.row(row)[0] > 0.5).collect();
    let options = Options { audit: true, ..with(Method::Ridge) };
    let audit = fit(&aimed(&web, &other.features.select(&high)), &options).audit.unwrap();
    let total = |is_high| -> f64 {
        let side = audit.iter().filter(|line| (web.features.row(line.row)[0] > 0.0) == is_high);
        side.map(|line| line.domain_weight).sum()
    };
    assert!(total(true) > 3.0 * total(false));
}
