//! Whole classifier jobs on small generated data.

mod bags;
mod choice;
mod cross_validation;
mod faults;
mod labels;
mod noise;
mod ordinary;
mod refusals;
mod resources;
mod robustness;
mod target;

use tutelage_core::{Dense, Features, Labels, Monitor};
use tutelage_pipeline::example::WebSearch;
use tutelage_pipeline::{
    Evaluation, Method, Options, Predictions, Privileged, Table, Trained, TrainingData, train,
};

const METHODS: [Method; 7] = [
    Method::Svm,
    Method::Smil,
    Method::MiSvm,
    Method::MilCpb,
    Method::Ridge,
    Method::Teacher,
    Method::Auto,
];

fn with(method: Method) -> Options {
    Options { method: Some(method), ..Options::default() }
}

fn table(values: &Dense<f64>) -> Table<'static> {
    Features::from(values.clone().into_owned()).into()
}

fn labels(names: &[&str]) -> Labels {
    Labels::new(names).unwrap()
}

/// The search results and their queries, with nothing else.
fn plain(web: &WebSearch) -> TrainingData<'static> {
    TrainingData::new(table(&web.features), labels(&web.queries))
}

fn captioned(web: &WebSearch) -> TrainingData<'static> {
    TrainingData { privileged: Some(Privileged::Text(web.captions.clone())), ..plain(web) }
}

/// The even and the odd search results: two samples of one domain.
fn halves(web: &WebSearch) -> [WebSearch; 2] {
    [0, 1].map(|first| {
        let rows: Vec<_> = (first..web.queries.len()).step_by(2).collect();
        WebSearch {
            features: web.features.select(&rows),
            privileged: web.privileged.select(&rows),
            queries: rows.iter().map(|&row| web.queries[row]).collect(),
            truth: rows.iter().map(|&row| web.truth[row]).collect(),
            captions: rows.iter().map(|&row| web.captions[row].clone()).collect(),
            ..web.clone()
        }
    })
}

fn fit(data: &TrainingData, options: &Options) -> Trained {
    let trained = train(data, options, &Monitor::default());
    trained.unwrap_or_else(|error| panic!("{error}, with {options:?}"))
}

fn refusal(data: &TrainingData, options: &Options) -> String {
    let error = train(data, options, &Monitor::default()).unwrap_err();
    assert!(error.is_bad_input(), "{error}");
    error.to_string()
}

fn predict(trained: &Trained, rows: &Dense<f64>) -> Predictions {
    trained.classifier.predict(&table(rows), None, &Monitor::default()).unwrap()
}

fn judge(trained: &Trained, rows: &Dense<f64>, truth: &[&str]) -> Evaluation {
    trained.classifier.evaluate(&table(rows), &labels(truth), None, &Monitor::default()).unwrap()
}

/// The mean average precision on `test`'s true labels.
fn precision(trained: &Trained, test: &WebSearch) -> f64 {
    judge(trained, &test.features, &test.truth).mean_average_precision.unwrap()
}

fn has_note(trained: &Trained, words: &str) -> bool {
    trained.report.notes.iter().any(|note| note.to_string().contains(words))
}

#[track_caller]
fn assert_alike(a: &Predictions, b: &Predictions, tolerance: f64) {
    let gaps = a.scores.values().iter().zip(b.scores.values()).map(|(a, b)| (a - b).abs());
    let gap = gaps.fold(0.0, f64::max);
    assert!(a.classes == b.classes && gap <= tolerance, "the scores differ by {gap}");
}
