//! The dictionary as a whole job: what its scaling, its captions, its memory bound and its reports promise.

use tutelage_core::{ClassTree, Dense, Features, Labels, Memory, Monitor};
use tutelage_pipeline::dictionary::{self, Options, Trained, View};
use tutelage_pipeline::example::Venues;
use tutelage_pipeline::{Model, SavedModel};

const ROWS: usize = 1800;

/// The first view of some generated videos.
struct Videos {
    rows: Dense<'static, f64>,
    labels: Labels,
    tree: ClassTree,
}

impl Videos {
    fn new() -> Self {
        let Venues { mut views, labels, tree } = Venues::generate(ROWS, 0);
        let tree = ClassTree::from_paths(tree.iter().map(|path| path.split('>'))).unwrap();
        Self { rows: views.swap_remove(0).1, labels: Labels::new(&labels).unwrap(), tree }
    }

    /// The rows after `change(column, value)`.
    fn changed(&self, change: impl Fn(usize, f64) -> f64) -> Features<'static> {
        let entry = |row, column| change(column, self.rows.row(row)[column]);
        Dense::from_fn(ROWS, self.rows.columns(), entry).into()
    }

    fn train(&self, view: View, memory: Option<Memory>) -> Trained {
        let options = Options { atoms: Some(8), landmarks: Some(32), memory, ..Options::default() };
        dictionary::train(&[view], &self.labels, Some(&self.tree), &options, &Monitor::default())
            .unwrap()
    }
}

fn scores(trained: &Trained, view: View) -> Dense<'static, f64> {
    trained.dictionary.predict(&[view], &Monitor::default()).unwrap().scores
}

#[track_caller]
fn assert_close(found: &Dense<f64>, expected: &Dense<f64>) {
    let errors = found.values().iter().zip(expected.values()).map(|(a, b)| (a - b).abs());
    let largest = errors.fold(0.0, f64::max);
    assert!(largest < 1e-2, "the scores differ by {largest}");
}

#[test]
fn the_units_and_offsets_of_columns_change_nothing() {
    let videos = Videos::new();
    let plain = videos.changed(|_, value| value);
    let rescaled = videos.changed(|column, value| (value + 1e6) * 10_f64.powi(column as i32 - 20));
    let [plain, rescaled] = [&plain, &rescaled].map(|rows| {
        let view = View::new("visual", rows);
        scores(&videos.train(view, None), view)
    });
    assert_close(&rescaled, &plain);
}

#[test]
fn a_view_is_sparse_by_its_values_and_not_by_its_storage() {
    let videos = Videos::new();
    for least in [0.0, 2.0] {
        let dense = videos.changed(|_, value| if value > least { value } else { 0.0 });
        let sparse = Features::from(dense.to_sparse().into_owned());
        let [dense, sparse] = [&dense, &sparse].map(|rows| {
            let view = View::new("visual", rows);
            scores(&videos.train(view, None), view)
        });
        assert_eq!(dense, sparse);
    }
}

#[test]
fn named_columns_may_come_in_any_order() {
    let videos = Videos::new();
    let (rows, width) = (videos.changed(|_, value| value), videos.rows.columns());
    let names: Vec<_> = (0..width).map(|column| format!("x{column}")).collect();
    let view = View { columns: Some(&names), ..View::new("visual", &rows) };
    let trained = videos.train(view, None);

    let rows = Dense::from_fn(ROWS, width, |row, at| videos.rows.row(row)[width - 1 - at]);
    let (rows, names) = (Features::from(rows), names.iter().rev().cloned().collect::<Vec<_>>());
    let reversed = View { columns: Some(&names), ..View::new("visual", &rows) };
    assert_close(&scores(&trained, reversed), &scores(&trained, view));
}

#[test]
fn a_view_that_is_streamed_gives_the_model_of_one_that_is_kept() {
    let videos = Videos::new();
    let rows = Features::from(Dense::from_fn(ROWS, 2048, |row, at| {
        videos.rows.row((row + at / 48 * 9) % ROWS)[at % 48]
    }));
    let view = View::new("visual", &rows);
    // The view takes 14 MiB, which is more than a third of this.
    let (streamed, kept) = (videos.train(view, Some(Memory(40 << 20))), videos.train(view, None));
    assert!((streamed.report.objective / kept.report.objective - 1.0).abs() < 1e-5);
    assert_close(&scores(&streamed, view), &scores(&kept, view));
}

#[test]
fn the_tree_shapes_the_evaluation_and_the_summary() {
    let videos = Videos::new();
    let rows = videos.changed(|_, value| value);
    let view = View::new("visual", &rows);
    let model = videos.train(view, None).dictionary;

    let evaluation = model.evaluate(&[view], &videos.labels, &Monitor::default()).unwrap();
    let [kinds, venues] = evaluation.level_accuracy[..] else { panic!("the tree has two levels") };
    // A mistake is 2 edges long within a kind of venue, and 4 between kinds.
    let expected = 2.0 + 2.0 * (1.0 - kinds) / (1.0 - venues);
    assert!(venues > 0.4 && (evaluation.mistake_distance.unwrap() - expected).abs() < 1e-9);

    let branches = model.summary().unwrap().branches;
    let sizes: Vec<_> = branches.iter().map(|branch| (branch.path.len(), branch.samples)).collect();
    assert_eq!(sizes, [(1, 600), (2, 200), (2, 200), (2, 200)].repeat(3));
}

#[test]
fn captions_are_a_view_whose_words_may_be_new_or_missing() {
    let captions = |classes: &[&str]| -> (Vec<String>, Labels) {
        let caption = |row: usize| match row % 7 {
            0 => "…".into(),
            day => format!("Day {day} at the {}!", classes[row % classes.len()].to_uppercase()),
        };
        let labels = (0..60).map(|row| classes[row % classes.len()]);
        ((0..60).map(caption).collect(), Labels::new(labels).unwrap())
    };
    let (blank, monitor) = (Features::from(Dense::<f64>::zeros(60, 1)), Monitor::default());
    let ((first, labels), (later, new_labels)) =
        (captions(&["café", "park"]), captions(&["pool", "gym"]));
    let views = [View::captions("text", &first), View::new("blank", &blank)];
    let options = Options { iterations: Some(2), ..Options::default() };
    let mut model =
        dictionary::train(&views, &labels, None, &options, &monitor).unwrap().dictionary;
    model.update(&[View::captions("text", &later), views[1]], &new_labels, &monitor).unwrap();
    assert!(model.encode(&views, &monitor).unwrap().row(0).iter().all(|&code| code == 0.0));

    let bytes = SavedModel::from(Model::Dictionary(Box::new(model))).to_bytes().unwrap();
    let Model::Dictionary(model) = SavedModel::from_bytes(&bytes).unwrap().model else { panic!() };
    let asked = ["a cafe\u{301}", "my gym", "the park", "some pool"].map(String::from);
    let answers = model.predict(&[View::captions("text", &asked)], &monitor).unwrap().labels;
    assert_eq!(answers, Labels::new(["café", "gym", "park", "pool"]).unwrap());
    let error = model.predict(&[View::new("text", &blank)], &monitor).unwrap_err();
    assert!(error.to_string().contains("takes captions"), "{error}");
}
