//! Threads, memory, large data, cancelling and saving.

use std::sync::{Arc, Mutex, OnceLock};

use tutelage_core::{Error, Memory};
use tutelage_pipeline::{KernelKind, Model, SavedModel, Scale};

use super::*;

#[test]
fn the_thread_count_changes_no_bit() {
    let web = WebSearch::generate(60, 110, 4);
    let data = TrainingData { target: Some(table(&web.target)), ..captioned(&web) };
    for method in METHODS {
        let [one, two] = [1, 2].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| fit(&data, &with(method)).classifier)
        });
        assert!(one == two, "{method}");
    }
}

#[test]
fn a_reloaded_model_scores_identically_and_each_row_as_if_alone() {
    let web = WebSearch::generate(15, 110, 0);
    let aimed = TrainingData { target: Some(table(&web.target)), ..captioned(&web) };
    for (data, options) in [
        (aimed, Options::default()),
        (captioned(&web), Options { scale: Some(Scale::L2), ..with(Method::Smil) }),
        (plain(&web), Options { kernel: Some(KernelKind::Linear), ..with(Method::MiSvm) }),
        (plain(&web), Options { rank: Some(20), ..with(Method::Svm) }),
    ] {
        let trained = fit(&data, &options);
        let saved = SavedModel::from(Model::Classifier(trained.classifier.clone().into()));
        let loaded = SavedModel::from_bytes(&saved.to_bytes().unwrap()).unwrap();
        let Model::Classifier(classifier) = loaded.model else { panic!("not a classifier") };
        assert_eq!(classifier.summary().aligned, data.target.is_some());
        let reloaded = Trained { classifier: *classifier, ..trained.clone() };

        let expected = predict(&trained, &web.test_features);
        assert_eq!(predict(&reloaded, &web.test_features).scores, expected.scores);
        assert_alike(&predict(&reloaded, &web.test_features.slice(0..1)), &expected, 1e-9);
    }
}

#[test]
fn short_of_memory_the_kernel_is_approximated_at_little_cost_and_a_note_says_so() {
    let [web, test] = halves(&WebSearch::generate(250, 6, 5));
    for method in [Method::Teacher, Method::Auto] {
        let [ample, tight] = [None, Some(Memory::mebibytes(2))]
            .map(|memory| fit(&captioned(&web), &Options { memory, ..with(method) }));
        assert!(ample.report.low_rank.is_none() && has_note(&tight, "approximated"));
        let [ample, tight] =
            [ample, tight].map(|own| judge(&own, &test.features, &test.truth).accuracy);
        assert!(tight > ample - 0.04, "{method}: {ample} to {tight}");
    }
}

#[test]
fn a_higher_rank_is_reported_to_keep_more_of_the_kernel() {
    let data = captioned(&WebSearch::generate(30, 6, 1));
    for method in [Method::Svm, Method::Teacher, Method::Auto] {
        let [low, high] = [10, 60].map(|rank| {
            let options = Options { rank: Some(rank), gamma: Some(0.1), ..with(method) };
            fit(&data, &options).report.low_rank.unwrap()
        });
        assert_eq!((low.rank, high.rank), (10, 60));
        assert!(0.0 < low.kept && low.kept < high.kept && high.kept < 1.0);
    }
}

#[test]
fn the_search_takes_a_sample_of_large_data_and_few_candidates() {
    let web = WebSearch::generate(1500, 4, 2);
    let report =
        fit(&plain(&web), &Options { kernel: Some(KernelKind::Linear), ..Options::default() })
            .report;
    let search = report.search.unwrap();
    assert!(report.rows == 6000 && search.rows < 3000 && search.trials.len() * search.folds <= 30);
}

#[test]
fn a_search_stops_where_it_is_cancelled() {
    let (own, steps) = (Arc::new(OnceLock::<Monitor>::new()), Arc::new(Mutex::new(Vec::new())));
    let (handle, seen) = (Arc::clone(&own), Arc::clone(&steps));
    let monitor = Monitor::new(move |progress| {
        seen.lock().unwrap().push((progress.stage.to_owned(), progress.done));
        if progress.stage == "search" && progress.done == 2 {
            handle.get().unwrap().cancel();
        }
    });
    own.set(monitor.silent()).unwrap();
    let outcome = train(&plain(&WebSearch::generate(10, 3, 7)), &Options::default(), &monitor);
    assert!(matches!(outcome, Err(Error::Cancelled)));
    assert_eq!(steps.lock().unwrap().last(), Some(&("search".to_owned(), 2)));
}
