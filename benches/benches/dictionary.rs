//! The dictionary's steps: coding, the atom update and the online step.

use criterion::{BatchSize, BenchmarkId, Criterion, Throughput};
use tutelage_benches::normal;
use tutelage_core::{Dense, Features, Labels, Monitor, Result};
use tutelage_dict::{Model, Rule, Settings, TrainingSet, View, sweep_atoms};
use tutelage_linalg::{product, self_product, view};

const ROWS: usize = 2048;
const CLASSES: usize = 64;

/// One view of samples that scatter about their classes' centres, with a length near 1.
struct Clips {
    rows: Features<'static>,
    labels: Labels,
}

impl Clips {
    fn new(rows: usize, columns: usize) -> Result<Self> {
        let (centres, noise) = (normal(0, CLASSES, columns), normal(rows as u64, rows, columns));
        let unit = (2.0 * columns as f64).sqrt();
        let entry = |i: usize, j| ((centres.row(i % CLASSES)[j] + noise.row(i)[j]) / unit) as f32;
        let labels = Labels::new((0..rows).map(|row| (row % CLASSES).to_string()))?;
        Ok(Self { rows: Dense::from_fn(rows, columns, entry).into(), labels })
    }

    fn views(&self) -> [View<'_>; 1] {
        [View::new("picture", &self.rows)]
    }

    fn fit(&self, settings: Settings) -> Result<Model> {
        let (views, settings) = (self.views(), Settings { iterations: 3, ..settings });
        let data = TrainingSet::new(&views, &self.labels)?;
        Ok(Model::fit(&data, &settings, &Monitor::default())?.model)
    }
}

/// Label-free codes, and the classifier on top of them.
fn coding(criterion: &mut Criterion, clips: &Clips) -> Result<()> {
    let (model, monitor) = (clips.fit(Settings::default())?, Monitor::default());
    let mut group = criterion.benchmark_group(format!("coding, {} columns", clips.rows.columns()));
    for count in [1, ROWS] {
        let rows = clips.rows.slice(0..count);
        let views = [View::new("picture", &rows)];
        group.throughput(Throughput::Elements(count as u64));
        group.bench_function(BenchmarkId::new("encode", count), |bencher| {
            bencher.iter(|| model.encode(&views, &monitor).unwrap());
        });
        group.bench_function(BenchmarkId::new("classify", count), |bencher| {
            bencher.iter(|| model.log_probabilities(&views, &monitor).unwrap());
        });
    }
    Ok(())
}

fn atom_update(criterion: &mut Criterion, clips: &Clips) {
    let samples = clips.rows.to_dense();
    let mut group =
        criterion.benchmark_group(format!("atom update, {} columns", samples.columns()));
    for count in [32, 200] {
        let codes = normal(1, ROWS, count);
        let products = self_product(view(&codes).transpose());
        let weighted = product(view(&codes).transpose(), view(&samples)).map(|sum| sum as f32);
        let mut atoms = samples.slice(0..count).map(|value| value as f32);
        group.bench_function(BenchmarkId::new("atoms", count), |bencher| {
            bencher.iter(|| sweep_atoms(&mut atoms, &products, &weighted, 0.0).unwrap());
        });
    }
}

/// One full step, of the default's size and of the book's.
fn online_step(criterion: &mut Criterion, clips: &Clips) -> Result<()> {
    let columns = clips.rows.columns();
    let mut group = criterion.benchmark_group(format!("online step, {columns} columns"));
    let book = Settings { rule: Rule::Voting, batch_size: 1, ..Settings::default() };
    for (name, settings) in [("default", Settings::default()), ("book", book)] {
        let (step, model) = (Clips::new(settings.batch_size, columns)?, clips.fit(settings)?);
        let update = |model: &mut Model| {
            model.update(&step.views(), &step.labels, &Monitor::default()).unwrap();
        };
        group.throughput(Throughput::Elements(step.labels.rows() as u64));
        group.bench_function(name, |bencher| {
            bencher.iter_batched_ref(|| model.clone(), update, BatchSize::PerIteration);
        });
    }
    Ok(())
}

fn main() -> Result<()> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for columns in [100, 4096] {
        let clips = Clips::new(ROWS, columns)?;
        coding(&mut criterion, &clips)?;
        atom_update(&mut criterion, &clips);
        online_step(&mut criterion, &clips)?;
    }
    criterion.final_summary();
    Ok(())
}
