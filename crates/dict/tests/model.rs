//! Whole models: streams, missing views, saving, and bad input.

use std::ops::Range;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tutelage_core::{ClassTree, Dense, Error, Features, Labels, Memory, Monitor, Result, Sparse};
use tutelage_dict::{Model, Rule, Settings, TrainingSet, View};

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
        self.views[1] = Sparse::from_rows(160, words).unwrap().into();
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

fn saved(model: &Model) -> Vec<u8> {
    bincode::serde::encode_to_vec(model, bincode::config::standard()).unwrap()
}

fn loaded(bytes: &[u8]) -> Option<Model> {
    let config = bincode::config::standard().with_limit::<{ 1 << 24 }>();
    bincode::serde::decode_from_slice(bytes, config).ok().map(|(model, _)| model)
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
            resumed = loaded(&saved(&resumed)).unwrap();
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
    let mut model = Clips::balanced(4800, 6, 0).fit(Rule::Discriminant).unwrap();
    let size = saved(&model).len();
    Clips::balanced(16_000, 6, 1).teach(&mut model).unwrap();
    assert!(saved(&model).len() < size + 100);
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
    let model = loaded(&saved(&model)).unwrap();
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
            let reloaded = loaded(&saved(&model)).unwrap();
            assert!(clips.scores(&reloaded).values().iter().all(|score| score.is_finite()));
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
        (clips.clone().with(0, 1e30, last), "\"picture\": row 2500 is too large"),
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

#[test]
fn a_damaged_model_is_refused_or_else_works() {
    let (mut clips, monitor) = (Clips::balanced(4, 2, 0), Monitor::default());
    clips.views[1] = clips.views[1].to_sparse().into_owned().into();
    for rule in RULES {
        let settings = Settings { atoms: 2, landmarks: 4, batch_size: 4, ..settings(rule) };
        let views = clips.views();
        let data = TrainingSet::new(&views, &clips.labels).unwrap();
        let mut model = Model::fit(&data, &settings, &monitor).unwrap().model;
        Clips::balanced(3, 3, 1).teach(&mut model).unwrap();
        let (bytes, mut refused) = (saved(&model), 0);
        for (at, change) in (0..bytes.len()).flat_map(|at| [(at, 1), (at, 255)]) {
            let mut damaged = bytes.clone();
            damaged[at] = damaged[at].wrapping_add(change);
            match loaded(&damaged) {
                None => refused += 1,
                // Either outcome will do, but not a panic.
                Some(mut model) => {
                    let _ = (model.branches(), model.log_probabilities(&views, &monitor));
                    let _ = clips.teach(&mut model);
                }
            }
        }
        assert!(refused > 100);
    }
}
