//! Kernel matrices, beside faer's plain product of the same shape.

use criterion::{BenchmarkId, Criterion, Throughput};
use tutelage_benches::normal;
use tutelage_core::Features;
use tutelage_linalg::{Kernel, exp_in_place, view};

const ROWS: usize = 2000;

fn matrices(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("kernel matrix");
    for columns in [32, 256, 1024] {
        let [left, right] = [1, 2].map(|seed| normal(seed, ROWS, columns).map(f64::abs));
        group.throughput(Throughput::Elements((ROWS * ROWS * columns) as u64));
        group.bench_function(BenchmarkId::new("faer product", columns), |bencher| {
            bencher.iter(|| view(&left) * view(&right).transpose());
        });
        let (left, right, gamma) = (left.into(), right.into(), 1.0 / columns as f64);
        let kernels = [
            ("rbf", Kernel::Rbf { gamma }),
            ("poly", Kernel::Poly { gamma, degree: 3, coef0: 1.0 }),
            ("chi2", Kernel::Chi2 { gamma }),
        ];
        for (name, kernel) in kernels {
            group.bench_function(BenchmarkId::new(name, columns), |bencher| {
                bencher.iter(|| kernel.matrix(&left, &right).unwrap());
            });
        }
    }
}

fn sparse_matrix(criterion: &mut Criterion) {
    let rare = Features::from(normal(3, ROWS, 5000).map(|value| f64::from(value > 2.3)));
    let rows = rare.to_sparse().into_owned().into();
    let kernel = Kernel::rbf_for(&rows);
    criterion
        .bench_function("sparse rbf matrix", |b| b.iter(|| kernel.matrix(&rows, &rows).unwrap()));
}

fn exponentials(criterion: &mut Criterion) {
    let (powers, mut values) = (normal(4, 1, 4096).into_values(), vec![0.0; 4096]);
    let mut group = criterion.benchmark_group("exp");
    group.bench_function("vectorised", |bencher| {
        bencher.iter(|| {
            values.copy_from_slice(&powers);
            exp_in_place(std::hint::black_box(&mut values));
        });
    });
    group.bench_function("std", |b| b.iter(|| powers.iter().map(|p| p.exp()).collect::<Vec<_>>()));
}

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    matrices(&mut criterion);
    sparse_matrix(&mut criterion);
    exponentials(&mut criterion);
    criterion.final_summary();
}
