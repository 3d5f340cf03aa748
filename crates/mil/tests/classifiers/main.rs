//! The classifiers against their primal problems, against enumeration, and against each other.

mod adaptation;
mod awkward;
mod forms;
mod methods;
mod primal;
mod target;
mod teacher;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tutelage_mil::{
    ClassFit, Costs, Dense, Features, Kernel, KernelSettings, Labels, Method, Monitor, Settings,
    Trainer, TrainingSet,
};

const METHODS: [Method; 4] = [Method::Svm, Method::Smil, Method::MiSvm, Method::MilCpb];
/// Whether there is a privileged view, and whether there is a target.
const BLOCKS: [(bool, bool); 4] = [(false, false), (true, false), (false, true), (true, true)];

/// Search hits, of which every fourth is wrong and has a caption that hints at it, then other rows.
struct Search {
    frames: Features<'static>,
    captions: Features<'static>,
    target: Features<'static>,
    queries: Labels,
    hits: usize,
}

impl Search {
    fn new(seed: u64, hits: usize, others: usize) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut noise = || random.random_range(-1.0..1.0);
        let is_true = |row: usize| f64::from(row < hits && row % 4 != 3);
        let rows = hits + others;
        Self {
            frames: Dense::from_fn(rows, 4, |row, _| noise() + 0.9 * is_true(row)).into(),
            captions: Dense::from_fn(rows, 3, |row, _| noise() + is_true(row)).into(),
            target: Dense::from_fn(15, 4, |_, _| noise() + 0.4).into(),
            queries: Labels::new((0..rows).map(|row| if row < hits { "1" } else { "0" })).unwrap(),
            hits,
        }
    }

    fn data(&self, (has_view, has_target): (bool, bool)) -> TrainingSet<'_> {
        let data = TrainingSet::new(&self.frames, &self.queries).unwrap();
        let data = if has_view { data.privileged(&self.captions).unwrap() } else { data };
        if has_target { data.target(&self.target).unwrap() } else { data }
    }
}

/// The published method, with costs at which every term matters.
fn tight(method: Method) -> Settings {
    let costs = Costs {
        c: 2.0,
        c_privileged: 0.7,
        slack_penalty: 0.5,
        c_domain: 0.45,
        mmd_weight: Some(300.0),
    };
    Settings { costs, tolerance: 1e-7, ..Settings::paper(method) }
}

fn linear() -> KernelSettings {
    let kernel = Some(Kernel::Linear);
    KernelSettings { kernel, privileged_kernel: kernel, ..KernelSettings::default() }
}

/// The fit of the hits, and its scores on `rows`.
fn fit(
    data: &TrainingSet,
    kernels: &KernelSettings,
    settings: &Settings,
    rows: &Features,
) -> (ClassFit, Vec<f64>) {
    let trainer = Trainer::new(data, kernels, &Monitor::default()).unwrap();
    let mut fits = trainer.fit_classes(&[1], settings).unwrap();
    let scores = trainer.model(&fits).unwrap().scores(rows).unwrap();
    (fits.remove(0), scores.into_values())
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!(
            (found - expected).abs() <= tolerance * (1.0 + expected.abs()),
            "{found} ≠ {expected}"
        );
    }
}
