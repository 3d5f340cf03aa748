//! Searching and comparing.

use tutelage_pipeline::{Comparison, KernelKind, Scale, Validation, Verdict, compare, train_best};

use super::*;

#[test]
fn auto_keeps_what_the_user_set_and_its_settings_repeat_the_model() {
    let data = captioned(&WebSearch::generate(30, 6, 0));
    let given = Options { c: Some(0.7), scale: Some(Scale::L2), ..Options::default() };
    let chosen = fit(&data, &given);
    assert_eq!((chosen.report.settings.c, chosen.report.settings.scale), (given.c, given.scale));
    let search = chosen.report.search.as_ref().unwrap();
    assert!(search.trials.iter().all(|trial| trial.score <= search.trials[search.chosen].score));

    let rows = data.features.values.to_dense();
    assert_alike(
        &predict(&fit(&data, &chosen.report.settings), &rows),
        &predict(&chosen, &rows),
        1e-2,
    );
}

#[test]
fn auto_and_a_named_method_sharpen_the_kernel_for_a_fine_pattern() {
    let rows = Dense::from_fn(400, 1, |row, _| row as f64);
    let names: Vec<_> = (0..400).map(|row| ["dark", "light"][row / 20 % 2]).collect();
    let data = TrainingData::new(table(&rows), labels(&names));
    let accuracy = |options| judge(&fit(&data, &options), &rows, &names).accuracy;
    assert!(accuracy(Options { gamma: Some(1.0), ..with(Method::Svm) }) < 0.7);
    assert!(accuracy(with(Method::Svm)) > 0.9 && accuracy(with(Method::Auto)) > 0.9);
}

#[test]
fn a_users_grid_is_judged_on_the_validation_rows() {
    let [web, clean] = halves(&WebSearch::generate(60, 6, 1));
    let mut data = plain(&web);
    data.validation = Some(Validation {
        features: table(&clean.features),
        labels: labels(&clean.truth),
        bags: None,
    });
    let grid = [300.0, 0.1].map(|gamma| Options { gamma: Some(gamma), ..with(Method::Svm) });
    let trained = train_best(&data, &grid, &Monitor::default()).unwrap();

    let search = trained.report.search.as_ref().unwrap();
    assert_eq!((search.folds, search.chosen, trained.report.settings.gamma), (1, 1, Some(0.1)));
    let score = precision(&trained, &clean);
    assert!((search.trials[1].score - score).abs() < 0.02);

    let mixed =
        [with(Method::Svm), Options { kernel: Some(KernelKind::Precomputed), ..with(Method::Svm) }];
    assert!(train_best(&data, &mixed, &Monitor::default()).is_err());
}

#[test]
fn a_comparison_tells_real_captions_from_shuffled_ones() {
    let web = WebSearch::generate(300, 24, 2);
    let [web, clean] = halves(&web);
    let mut data = captioned(&web);
    data.validation = Some(Validation {
        features: table(&clean.features),
        labels: labels(&clean.truth),
        bags: None,
    });
    let comparison = compare(&data, &with(Method::Teacher), &Monitor::default()).unwrap();

    let entry = |name| comparison.entries.iter().find(|entry| entry.name == name).unwrap();
    let (svm, real) = (entry("svm"), entry("teacher + privileged"));
    assert_eq!((svm.verdict, real.verdict), (Verdict::Baseline, Verdict::Better));
    assert!((real.difference.mean - (real.score - svm.score)).abs() < 1e-12);
    let control = entry("teacher + privileged, shuffled");
    assert!(real.score > control.score && control.verdict == Verdict::Control);
    assert!(comparison.answer.ends_with("the privileged view helps."), "{}", comparison.answer);
    assert!((real.by_class.iter().flatten().sum::<f64>() / 4.0 - real.score).abs() < 1e-12);

    // Captions that belong to other rows earn nothing, however good the method is.
    data.privileged = Some(Privileged::Text(
        (0..web.captions.len()).map(|row| web.captions[row * row % 599].clone()).collect(),
    ));
    let Comparison { answer, entries, .. } =
        compare(&data, &with(Method::Teacher), &Monitor::default()).unwrap();
    assert!(answer.ends_with("the privileged view shows no gain."), "{answer}");
    assert!(entries.iter().all(|e| e.verdict != Verdict::Better || !e.name.contains("privileged")));
}

#[test]
fn the_baseline_of_a_comparison_is_tuned() {
    // The default kernel is far too wide for a chequerboard.
    let place =
        |row: usize, column: usize| (row as f64 * [0.754_877_7, 0.569_840_3][column]).fract();
    let rows = Dense::from_fn(900, 2, place);
    let square = |row| (0..2).map(|column| (5.0 * place(row, column)) as usize).sum::<usize>();
    let names: Vec<_> = (0..900).map(|row| ["black", "white"][square(row) % 2]).collect();
    let data = TrainingData::new(table(&rows), labels(&names));
    let baseline = |gamma| {
        let options = Options { gamma, ..with(Method::Svm) };
        compare(&data, &options, &Monitor::default()).unwrap().entries[0].score
    };
    let (tuned, wide) = (baseline(None), baseline(Some(0.5)));
    assert!(tuned > 0.95 && wide < 0.8, "{tuned} against {wide}");
}

#[test]
fn a_comparison_on_meaningless_labels_finds_only_noise() {
    let web = WebSearch::generate(40, 4, 3);
    let names: Vec<_> = (0..160).map(|row| ["a", "b"][row % 2]).collect();
    let data = TrainingData::new(table(&web.features), labels(&names));
    let comparison = compare(&data, &with(Method::Ridge), &Monitor::default()).unwrap();
    assert_eq!(comparison.entries[1].verdict, Verdict::WithinNoise);
}
