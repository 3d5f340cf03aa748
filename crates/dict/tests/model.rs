//! Whole models: streams, missing views, saving, and bad input.

use std::ops::Range;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tutelage_core::{ClassTree, Dense, Error, Features, Labels, Memory, Monitor, Result, Sparse};
use tutelage_dict::state::Classifier;
use tutelage_dict::{Branch, Model, Rule, Scale, Settings, TrainingSet, View};

const RULES: [Rule; 2] = [Rule::Discriminant, Rule::Voting];

/// Samples of two views, each with a cluster for every class.
#[derive(Clone)]
struct Clips {
    views: [Features<'static>; 2],
    labels: Labels,
}

impl Clips {
    fn new(classes: impl Iterator<Item = usize>, seed: u64) -> Self {
        let (classes, mut rng) = (classes.collect::<Vec<_>>(), ChaCha8Rng::seed_from_u64(seed));
        let views = [8, 6].map(|columns| {
            let centre = |row: usize, column| if classes[row] == column { 0.8 } else { 0.0 };
            let entry = |row, column| centre(row, column) + rng.random_range(-0.3..0.3);
            Dense::<f64>::from_fn(classes.len(), columns, entry).into()
        });
        Self {
            views,
            labels: Labels::new(classes.iter().map(|class| format!("c{class}"))).unwrap(),
        }
    }

    /// `rows` samples of the first `classes` classes, in turn.
    fn balanced(rows: usize, classes: usize, seed: u64) -> Self {
        Self::new((0..rows).map(|row| row % classes), seed)
    }

    fn slice(&self, rows: Range<usize>) -> Self {
        let rows: Vec<_> = rows.collect();
        let views = self.views.each_ref().map(|view| view.select(&rows));
        Self { views, labels: self.labels.select(&rows) }
    }

    /// Sets the values of one view for which `chosen(row, column)` holds.
    fn with(mut self, view: usize, value: f64, chosen: impl Fn(usize, usize) -> bool) -> Self {
        let old = self.views[view].to_dense().into_owned();
        let entry = |row, column| if chosen(row, column) { value } else { old.row(row)[column] };
        self.views[view] = Dense::from_fn(old.rows(), old.columns(), entry).into();
        self
    }

    /// Replaces the sound by 10 common words out of 40, and one of the class's own 20.
    fn with_words(mut self, seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let words = (0..self.labels.rows()).map(|row| {
            let own = 40 + 20 * self.labels.of(row)[0] as u32 + rng.random_range(0..20);
            let common = (0..10).map(|group| (4 * group + rng.random_range(0..4), 1.0));
            common.chain([(own, 1.0)]).collect::<Vec<_>>()
        });
        self.views[1] = Sparse::from_rows(200, words).unwrap().into();
        self
    }

    fn views(&self) -> [View<'_>; 2] {
        [View::new("picture", &self.views[0]), View::new("sound", &self.views[1])]
    }

    fn fit(&self, rule: Rule) -> Result<Model> {
        let (views, tree) = (self.views(), tree());
        let data = TrainingSet::new(&views, &self.labels)?.tree(&tree);
        Ok(Model::fit(&data, &settings(rule), &Monitor::default())?.model)
    }

    fn teach(&self, model: &mut Model) -> Result<()> {
        model.update(&self.views(), &self.labels, &Monitor::default())
    }

    fn scores(&self, model: &Model) -> Dense<'static, f64> {
        model.log_probabilities(&self.views(), &Monitor::default()).unwrap()
    }

    fn accuracy(&self, model: &Model) -> f64 {
        let scores = self.scores(model);
        let is_right = |&row: &usize| {
            let best =
                scores.row(row).iter().zip(model.classes()).max_by(|a, b| a.0.total_cmp(b.0));
            *best.unwrap().1 == self.labels.classes()[self.labels.of(row)[0]]
        };
        (0..scores.rows()).filter(is_right).count() as f64 / scores.rows() as f64
    }
}

fn tree() -> ClassTree {
    let paths = ["c0>c1", "c0>c2", "b>c3", "b>inner>c4", "b>inner>c5"];
    ClassTree::from_paths(paths.map(|path| path.split('>'))).unwrap()
}

fn settings(rule: Rule) -> Settings {
    Settings { atoms: 10, landmarks: 40, batch_size: 16, rule, ..Settings::default() }
}

/// The same model, with nothing cached.
fn reloaded(model: &Model) -> Model {
    let mut state = model.state().clone();
    if let Classifier::Discriminant(discriminant) = &mut state.settled.classifier {
        discriminant.cache = Default::default();
    }
    Model::try_from(state).unwrap()
}

/// Every bit that would be saved.
fn saved(model: &Model) -> String {
    format!("{:?}", reloaded(model).state())
}

#[test]
fn a_stream_that_is_split_and_saved_equals_one_that_is_not() {
    for rule in RULES {
        let (stream, mut whole) =
            (Clips::balanced(100, 6, 1), Clips::balanced(30, 3, 0).fit(rule).unwrap());
        let mut resumed = whole.clone();
        stream.teach(&mut whole).unwrap();
        for part in [0..1, 1..4, 4..37, 37..37, 37..100] {
            stream.slice(part).teach(&mut resumed).unwrap();
            stream.scores(&resumed);
            resumed = reloaded(&resumed);
        }
        assert!(saved(&whole) == saved(&resumed));
        assert_eq!(stream.scores(&whole), stream.scores(&resumed));
    }
}

#[test]
fn a_single_sample_counts_at_once() {
    let old = Clips::balanced(300, 3, 0).fit(Rule::Discriminant).unwrap();
    let (mut new, sample) = (old.clone(), Clips::new([4].into_iter(), 1));
    sample.teach(&mut new).unwrap();
    assert_ne!(old.atoms().unwrap(), new.atoms().unwrap());
    assert_eq!((new.samples(), sample.accuracy(&new)), (301, 1.0));
}

#[test]
fn classes_first_seen_in_the_stream_are_learned_and_old_ones_kept() {
    for (rule, first) in [(Rule::Discriminant, 5000), (Rule::Discriminant, 20), (Rule::Voting, 200)]
    {
        let mut model = Clips::balanced(first, 2, 0).fit(rule).unwrap();
        Clips::balanced(1200, 6, 1).teach(&mut model).unwrap();
        let accuracy = Clips::balanced(600, 6, 2).accuracy(&model);
        assert!(accuracy > 0.95, "{rule:?} after {first} rows: {accuracy}");
    }
}

#[test]
fn a_model_stops_growing() {
    let mut model = Clips::balanced(16_400, 6, 0).fit(Rule::Discriminant).unwrap();
    let numbers = |model: &Model| saved(model).matches(',').count();
    let size = numbers(&model);
    Clips::balanced(4000, 6, 1).teach(&mut model).unwrap();
    assert_eq!(numbers(&model), size);
}

#[test]
fn views_may_be_missing_anywhere() {
    let patchy = |clips: Clips| {
        clips.with(0, f64::NAN, |row, _| row % 5 == 0).with(1, f64::NAN, |row, _| row % 5 > 2)
    };
    for rule in RULES {
        // Class 5 never has sound.
        let clips = Clips::balanced(300, 6, 0).with(1, f64::NAN, |row, _| row % 6 == 5);
        assert!(Clips::balanced(300, 6, 1).accuracy(&clips.fit(rule).unwrap()) > 0.85, "{rule:?}");

        let mut model = patchy(Clips::balanced(300, 6, 0)).fit(rule).unwrap();
        patchy(Clips::balanced(100, 6, 1)).teach(&mut model).unwrap();
        let test = Clips::balanced(300, 6, 2);
        assert!(patchy(test.clone()).accuracy(&model) > 0.95, "{rule:?}");

        let left_out = model.log_probabilities(&test.views()[1..], &Monitor::default()).unwrap();
        assert_eq!(left_out, test.with(0, f64::NAN, |_, _| true).scores(&model));
        assert!((left_out.row(0).iter().map(|log| log.exp()).sum::<f64>() - 1.0).abs() < 1e-6);
    }
}

#[test]
fn rare_words_count_although_no_atom_holds_them() {
    let blind =
        |rows, seed| Clips::balanced(rows, 6, seed).with(0, 1.0, |_, _| true).with_words(seed);
    let (mut model, test) = (blind(60, 0).fit(Rule::Discriminant).unwrap(), blind(300, 2));
    blind(900, 1).teach(&mut model).unwrap();
    let model = reloaded(&model);
    assert!(test.accuracy(&model) > 0.95, "{}", test.accuracy(&model));
    // Dense storage of the same rows changes nothing.
    assert_eq!(test.accuracy(&model), test.with(1, 0.0, |_, _| false).accuracy(&model));
}

#[test]
fn a_faint_column_counts_although_no_atom_holds_it() {
    let loud = |rows, seed| {
        let (clips, mut rng) = (Clips::balanced(rows, 6, seed), ChaCha8Rng::seed_from_u64(seed));
        let faint = clips.views[0].to_dense();
        let entry = |row, at| *faint.row(row).get(at).unwrap_or(&rng.random_range(-3.0..3.0)) / 5.0;
        let views = [Dense::from_fn(rows, 18, entry).into(), Dense::<f64>::zeros(rows, 1).into()];
        Clips { views, labels: clips.labels.clone() }
    };
    let accuracy = loud(300, 1).accuracy(&loud(600, 0).fit(Rule::Discriminant).unwrap());
    assert!(accuracy > 0.9, "{accuracy}");
}

#[test]
fn overlapping_classes_get_calibrated_probabilities_from_few_rows_or_many() {
    let vague = |rows, seed| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        // Half of each class lies where the other does too, so the best accuracy is 75%.
        let entry = |row, at| rng.random_range(0.0..1.0) + f64::from(row % 2 == 1 && at == 0) / 2.0;
        let view = Features::from(Dense::from_fn(rows, 4, entry));
        Clips { views: [view.clone(), view], ..Clips::balanced(rows, 2, seed) }
    };
    for rows in [100, 30_000] {
        let (model, test) = (vague(rows, 0).fit(Rule::Discriminant).unwrap(), vague(2000, 1));
        let scores = test.scores(&model);
        let sure = (0..2000).map(|row| scores.row(row)[0].max(scores.row(row)[1]).exp());
        let (claimed, accuracy) = (sure.sum::<f64>() / 2000.0, test.accuracy(&model));
        assert!(accuracy > 0.7 && (claimed - accuracy).abs() < 0.08, "{claimed} for {accuracy}");
    }
}

#[test]
fn the_thread_count_changes_no_bit() {
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            let (clips, monitor) = (Clips::balanced(1500, 6, 0), Monitor::default());
            let views = clips.views();
            let settings = Settings { iterations: 3, ..Settings::default() };
            let data = TrainingSet::new(&views, &clips.labels).unwrap();
            let mut model = Model::fit(&data, &settings, &monitor).unwrap().model;
            Clips::balanced(200, 6, 1).teach(&mut model).unwrap();
            (saved(&model), clips.scores(&model))
        })
    });
    assert!(one == three);
}

#[test]
fn degenerate_data_give_a_finite_model() {
    let clips = Clips::balanced(12, 3, 0);
    let cases = [
        clips.slice(0..1),
        clips.slice(0..3),
        clips.clone().with(0, 0.0, |_, _| true),
        clips.clone().with(0, 7.0, |_, _| true).with(1, 1e-30, |_, _| true),
        clips.clone().with(0, 1e10, |row, _| row == 0),
        clips.clone().with(1, f64::NAN, |row, _| row > 0),
    ];
    for (case, rule) in cases.iter().flat_map(|case| RULES.map(|rule| (case, rule))) {
        let mut model = case.fit(rule).unwrap();
        for _ in 0..2 {
            assert!(clips.scores(&reloaded(&model)).values().iter().all(|score| score.is_finite()));
            Clips::balanced(40, 4, 1).teach(&mut model).unwrap();
        }
    }
}

#[test]
fn bad_input_is_named_and_changes_nothing() {
    let mut model = Clips::balanced(30, 3, 0).fit(Rule::Discriminant).unwrap();
    let (before, clips) = (saved(&model), Clips::balanced(2500, 5, 1));
    let last = |row, _| row == 2499;
    let cases = [
        (
            clips.clone().with(1, f64::NAN, |i, j| (i, j) == (2499, 2)),
            "\"sound\": row 2500, column 3",
        ),
        (clips.clone().with(0, f64::INFINITY, last), "\"picture\": row 2500, column 1"),
        (clips.clone().with(0, f64::NAN, last).with(1, f64::NAN, last), "row 2500 has no view"),
        (Clips::balanced(7, 7, 1), "\"c6\" is not in the tree"),
        (Clips { labels: clips.slice(0..9).labels, ..clips }, "labels: found 9, expected 2500"),
    ];
    for (clips, cause) in cases {
        for error in
            [clips.teach(&mut model).unwrap_err(), clips.fit(Rule::Discriminant).unwrap_err()]
        {
            assert!(error.to_string().contains(cause), "{error}");
        }
        assert!(saved(&model) == before);
    }
}

#[test]
fn an_unscaled_row_that_would_overflow_is_refused() {
    let clips = Clips::balanced(30, 3, 0).with(0, 1e30, |row, _| row == 29);
    let (views, settings) = (clips.views(), Settings { scale: Scale::None, ..Settings::default() });
    let data = TrainingSet::new(&views, &clips.labels).unwrap();
    let error = Model::fit(&data, &settings, &Monitor::default()).unwrap_err();
    assert!(error.to_string().contains("\"picture\": row 30 is too large"), "{error}");
}

#[test]
fn a_job_stops_when_cancelled_or_too_large() {
    let (clips, settings, monitor) =
        (Clips::balanced(30, 3, 0), Settings::default(), Monitor::default());
    let views = clips.views();
    let data = TrainingSet::new(&views, &clips.labels).unwrap();
    let cramped = Model::fit(&data.memory(Memory(1000)), &settings, &monitor);
    assert!(matches!(cramped, Err(Error::TooLarge { .. })));
    monitor.cancel();
    assert!(matches!(Model::fit(&data, &settings, &monitor), Err(Error::Cancelled)));
}

/// Two views of one cluster or another, and a class that tells whether they agree.
fn agreement(rows: usize, seed: u64) -> Clips {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let views = [0, 1].map(|bit| {
        let entry = |row: usize, _| (row >> bit & 1) as f64 + rng.random_range(-0.6..0.6);
        Dense::from_fn(rows, 4, entry).into()
    });
    let labels = Labels::new((0..rows).map(|row| ["c1", "c2"][(row ^ row >> 1) & 1])).unwrap();
    Clips { views, labels }
}

#[test]
fn a_class_that_shows_only_in_two_views_together_is_learned() {
    let (mut model, test) = (agreement(8, 0).fit(Rule::Discriminant).unwrap(), agreement(400, 2));
    agreement(400, 1).teach(&mut model).unwrap();
    for model in [model, agreement(400, 0).fit(Rule::Discriminant).unwrap()] {
        assert!(test.accuracy(&model) > 0.97, "{}", test.accuracy(&model));
    }
}

#[test]
fn classes_of_more_clusters_than_landmarks_are_learned_in_any_order() {
    // A chessboard of 100 squares, whose rows come sorted by class or in turn.
    let board = |rows: usize, is_sorted: bool, seed| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let class = |row: usize| if is_sorted { 2 * row / rows } else { row % 2 };
        let mut points = Dense::zeros(rows, 2);
        for row in 0..rows {
            let x = rng.random_range(0..10);
            let y = 2 * rng.random_range(0..5) + (x + class(row)) % 2;
            let point = [x, y].map(|at| at as f64 + rng.random_range(-0.3..0.3));
            points.row_mut(row).copy_from_slice(&point);
        }
        let views = [points.into(), Dense::<f64>::zeros(rows, 1).into()];
        Clips { views, labels: Labels::new((0..rows).map(|row| ["c1", "c2"][class(row)])).unwrap() }
    };
    for is_sorted in [true, false] {
        let model = board(5000, is_sorted, 0).fit(Rule::Discriminant).unwrap();
        let accuracy = board(400, false, 1).accuracy(&model);
        assert!(accuracy > 0.97, "{accuracy}");
    }
}

#[test]
fn wild_values_ruin_neither_training_nor_a_stream() {
    let (clean, test) = (Clips::balanced(600, 6, 0), Clips::balanced(300, 6, 1));
    let (worded, worded_test) = (clean.clone().with_words(0), test.clone().with_words(1));
    let cases = [
        (&clean, &test, clean.clone().with(1, 1e12, |row, _| row == 77)),
        (&clean, &test, clean.clone().with(1, -9999.0, |row, at| (6 * row + at) % 301 == 0)),
        (&worded, &worded_test, worded.clone().with(1, 1e300, |row, _| row == 77)),
    ];
    // Of a batch and of a stream, by the spoiled view alone.
    let accuracies = |clips: &Clips, test: &Clips| {
        let mut streamed = clips.slice(1..60).fit(Rule::Discriminant).unwrap();
        clips.teach(&mut streamed).unwrap();
        let test = test.clone().with(0, f64::NAN, |_, _| true);
        [clips.fit(Rule::Discriminant).unwrap(), streamed].map(|model| test.accuracy(&model))
    };
    for (clean, test, spoiled) in cases {
        let (before, after) = (accuracies(clean, test), accuracies(&spoiled, test));
        assert!(before.iter().zip(after).all(|(a, b)| b > a - 0.05), "{before:?} to {after:?}");
    }
}

#[test]
fn sparse_codes_use_the_atoms_that_a_class_uses_most() {
    let (clips, monitor) = (Clips::balanced(300, 6, 0), Monitor::default());
    let model = clips.fit(Rule::Discriminant).unwrap();
    let codes = model.encode_sparsely(&clips.views(), &clips.labels, 3, &monitor).unwrap();
    let used = |row: usize| Vec::from_iter((0..10).filter(|&atom| codes.row(row)[atom] != 0.0));
    assert!((0..300).all(|row| used(row).len() == 3 && used(row) == used(row % 6)));

    let branches = model.branches().unwrap();
    for class in 1..6 {
        let is_own = |branch: &&Branch| branch.path.last() == Some(&format!("c{class}"));
        let usage = &branches.iter().find(is_own).unwrap().usage[0];
        let own: f64 = used(class).iter().map(|&atom| usage[atom].powi(2)).sum();
        // Three of the ten atoms, drawn at random, would carry 30%.
        assert!(own > 0.35 * usage.iter().map(|size| size * size).sum::<f64>(), "{usage:?}");
    }
    let unknown = Labels::new(["c9"; 300]).unwrap();
    assert!(model.encode_sparsely(&clips.views(), &unknown, 3, &monitor).is_err());
}
