//! One class's fit by each method, on kernels that are already computed.

use criterion::{BenchmarkId, Criterion};
use tutelage_benches::Search;
use tutelage_mil::{KernelSettings, Method, Monitor, Result, Settings, Trainer, TrainingSet};

fn methods(criterion: &mut Criterion, search: &Search) -> Result<()> {
    let plain = TrainingSet::new(&search.frames, &search.queries)?;
    let full = plain.clone().privileged(&search.captions)?.target(&search.target)?;
    let mut group = criterion.benchmark_group("fit");
    for (blocks, data) in [("plain", plain), ("PI-DA", full)] {
        let trainer = Trainer::new(&data, &KernelSettings::default(), &Monitor::default())?;
        for method in [Method::Svm, Method::Smil, Method::MiSvm, Method::MilCpb] {
            group.bench_function(BenchmarkId::new(method.to_string(), blocks), |bencher| {
                bencher.iter(|| trainer.fit_class(1, &Settings::new(method), None, None).unwrap());
            });
        }
    }
    Ok(())
}

/// MIL-CPB's cuts. Bags of up to 10 rows are enumerated, and larger ones searched locally.
fn labelling_search(criterion: &mut Criterion, search: &Search) -> Result<()> {
    let data = TrainingSet::new(&search.frames, &search.queries)?;
    let trainer = Trainer::new(&data, &KernelSettings::default(), &Monitor::default())?;
    let mut group = criterion.benchmark_group("labelling search");
    for bag_size in [5, 10, 200] {
        let settings = Settings { bag_size, ..Settings::paper(Method::MilCpb) };
        group.bench_function(BenchmarkId::new("bags of", bag_size), |bencher| {
            bencher.iter(|| trainer.fit_class(1, &settings, None, None).unwrap());
        });
    }
    Ok(())
}

fn main() -> Result<()> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let search = Search::new(1200)?;
    methods(&mut criterion, &search)?;
    labelling_search(&mut criterion, &search)?;
    criterion.final_summary();
    Ok(())
}
