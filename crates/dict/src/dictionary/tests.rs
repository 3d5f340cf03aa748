//! Each step against its definition, written out literally.

use faer::Mat;
use faer::linalg::solvers::Solve;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::Rng;
use tutelage_core::{ClassTree, Features, Monitor};
use tutelage_linalg::view;

use super::*;
use crate::numeric::generator;
use crate::{NodeWeights, View};

/// Whether each class is at or below each of the nodes a, a > b, a > b > c, a > d and e.
const UNDER: [[bool; 4]; 5] = [
    [true, true, true, false],
    [true, true, false, false],
    [false, true, false, false],
    [false, false, true, false],
    [false, false, false, true],
];

/// Four classes, of which the first is on an inner node.
fn hierarchy() -> Hierarchy {
    let tree = ClassTree::from_paths(["a>b>c", "a>d", "e"].map(|path| path.split('>'))).unwrap();
    Hierarchy::new(&tree, &tree.locate(&["b", "c", "d", "e"]).unwrap())
}

fn random(rows: usize, columns: usize, seed: u64) -> Dense<'static, f32> {
    let mut rng = generator(seed, 0);
    Dense::from_fn(rows, columns, |_, _| rng.random_range(-0.5..0.5))
}

fn block(rows: Dense<f32>) -> Block {
    Block::new(rows.into(), "view", 0).unwrap()
}

fn classes(rows: usize) -> Vec<usize> {
    (0..rows).map(|row| row % 4).collect()
}

fn exact(matrix: &Dense<f32>) -> Mat<f64> {
    view(&matrix.map(f64::from)).to_owned()
}

#[track_caller]
fn assert_close(found: &Mat<f64>, expected: &Mat<f64>) {
    let error = (found - expected).norm_max() / expected.norm_max();
    assert!(error < 1e-4, "relative error {error}");
}

/// sᵥₖ.
fn node_norm(codes: &Dense<f32>, under: [bool; 4], atom: usize) -> f64 {
    let rows = (0..codes.rows()).filter(|row| under[row % 4]);
    (rows.map(|row| f64::from(codes.row(row)[atom]).powi(2)).sum::<f64>() + 1e-16).sqrt()
}

fn uniform(atoms: usize, tree_penalty: f64) -> Settings {
    let node_weights = NodeWeights::Uniform;
    Settings { atoms, tree_penalty, node_weights, tolerance: 0.0, ..Settings::default() }
}

fn descend(rows: &Features, settings: &Settings, block_rows: usize) -> Descent {
    let problem = ViewTraining {
        view: View::new("view", rows),
        classes: &classes(rows.rows()),
        hierarchy: &hierarchy(),
        settings,
        block_rows,
        keep_codes: true,
        monitor: &Monitor::default(),
    };
    problem.solve().unwrap()
}

#[test]
fn the_code_step_equals_a_direct_solve() {
    let (rows, atoms, earlier) = (random(30, 9, 0), random(6, 9, 1), random(30, 6, 2));
    let (block, settings) = (block(rows.clone()), uniform(6, 0.7));
    let mut statistics = Statistics::new(6, 9, 4);
    statistics.add(&block, &earlier, &classes(30));
    let penalties = statistics.usage.penalties(&hierarchy(), &settings).unwrap();
    let coder = Coder::new(&atoms, settings.ridge).unwrap();
    let encode =
        |coder: &Coder| coder.labelled(&block.correlations(&atoms), &classes(30), &penalties);
    let codes = encode(&coder).unwrap();
    assert_close(&exact(&encode(&coder.in_single_precision()).unwrap()), &exact(&codes));

    let atoms = exact(&atoms);
    for row in 0..30 {
        let mut system = &atoms * atoms.transpose();
        for atom in 0..6 {
            let path = UNDER.into_iter().filter(|under| under[row % 4]);
            let q: f64 = path.map(|under| 0.5 / node_norm(&earlier, under, atom)).sum();
            system[(atom, atom)] += settings.ridge + 0.7 * q;
        }
        let target = &atoms * exact(&rows.slice(row..row + 1)).transpose();
        let expected = system.partial_piv_lu().solve(target).transpose().to_owned();
        assert_close(&exact(&codes.slice(row..row + 1)), &expected);
    }
}

#[test]
fn sweeps_reach_the_closed_form_when_no_bound_is_active() {
    let (rows, codes) = (random(200, 7, 0), random(200, 20, 1));
    let mut statistics = Statistics::new(20, 7, 4);
    statistics.add(&block(rows.clone()), &codes, &classes(200));
    let mut atoms = random(20, 7, 2);
    (0..50).for_each(|_| statistics.sweep(&mut atoms).unwrap());

    let (rows, codes) = (exact(&rows), exact(&codes));
    let expected = (codes.transpose() * &codes).partial_piv_lu().solve(codes.transpose() * rows);
    assert!(expected.row_iter().all(|atom| atom.norm_l2() < 1.0));
    assert_close(&exact(&atoms), &expected);
}

#[test]
fn a_sweep_takes_the_atoms_one_by_one() {
    let (rows, codes) = (random(60, 7, 0).map(|x| 3.0 * x), random(60, 40, 1));
    let mut statistics = Statistics::new(40, 7, 4);
    statistics.add(&block(rows.clone()), &codes, &classes(60));
    let mut atoms = random(40, 7, 2);
    let (mut expected, rows, codes) = (exact(&atoms), exact(&rows), exact(&codes));
    statistics.sweep(&mut atoms).unwrap();

    for (atom, code) in codes.col_iter().enumerate() {
        let step = code.transpose() * (&rows - &codes * &expected) / code.squared_norm_l2();
        let moved = expected.row(atom) + step;
        expected.row_mut(atom).copy_from(&moved / moved.norm_l2().max(1.0));
    }
    assert!(expected.row_iter().any(|atom| atom.norm_l2() > 0.9999));
    assert_close(&exact(&atoms), &expected);
}

#[test]
fn the_statistics_of_shards_add_up_to_those_of_the_whole() {
    let (rows, codes, classes) = (random(50, 9, 0), random(50, 6, 1), classes(50));
    let (mut whole, mut shards) = (Statistics::new(6, 9, 4), Statistics::new(6, 9, 4));
    whole.add(&block(rows.clone()), &codes, &classes);
    for shard in [20..50, 0..1, 1..20] {
        // Sparse storage must give the same sums too.
        let sparse = Features::from(rows.slice(shard.clone())).to_sparse().into_owned();
        let block = Block::new(sparse.into(), "view", 0).unwrap();
        shards.add(&block, &codes.slice(shard.clone()), &classes[shard]);
    }
    let owned = |matrix: &Dense<f64>| view(matrix).to_owned();
    assert_close(&owned(&shards.code_products), &owned(&whole.code_products));
    assert_close(&exact(&shards.weighted_samples), &exact(&whole.weighted_samples));
    assert_close(&owned(&shards.usage.squares), &owned(&whole.usage.squares));
    assert_eq!(shards.usage.counts, whole.usage.counts);
    assert!((shards.usage.energy / whole.usage.energy - 1.0).abs() < 1e-6);
}

#[test]
fn a_strong_penalty_gives_exact_zeros() {
    let descent = descend(&random(80, 10, 0).into(), &uniform(12, 2.0), 80);
    let zeros = descent.codes.values().iter().filter(|&&code| code == 0.0).count();
    assert!((80..80 * 11).contains(&zeros), "{zeros} zeros");
}

#[test]
fn an_unused_atom_is_redrawn_from_a_badly_fitted_sample() {
    // The first atoms all lie along the first axis, where they cannot come to explain row 0.
    let entry = |row, column| match (row, column) {
        (0, 1) => 5.0,
        (1.., 0) => 1e-3,
        _ => 0.0,
    };
    let descent = descend(&Dense::<f32>::from_fn(400, 2, entry).into(), &uniform(2, 0.5), 400);
    assert!(descent.trace[0] > 12.0 && descent.trace[49] < 4.0, "{:?}", descent.trace);
}

#[test]
fn the_default_penalty_does_not_depend_on_the_number_of_samples() {
    let (rows, codes) = (random(20, 9, 0), random(20, 6, 1));
    let mut statistics = Statistics::new(6, 9, 4);
    let [once, twice] = [(); 2].map(|()| {
        statistics.add(&block(rows.clone()), &codes, &classes(20));
        view(&statistics.usage.penalties(&hierarchy(), &Settings::default()).unwrap()).to_owned()
    });
    assert_close(&once, &twice);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default()
    })]

    #[test]
    fn training_descends_to_the_objective_that_it_reports(
        seed: u64,
        (count, columns, atoms) in (4..60_usize, 1..12_usize, 1..20_usize),
        tree_penalty in prop_oneof![Just(0.0), 0.01..3.0],
        block_rows in 1..70_usize,
    ) {
        let rows = random(count, columns, seed);
        let settings = Settings { iterations: 12, ..uniform(atoms, tree_penalty) };
        let Descent { dictionary, trace, codes, .. } =
            descend(&rows.clone().into(), &settings, block_rows);

        let misfit = (exact(&rows) - exact(&codes) * exact(&dictionary.atoms)).squared_norm_l2();
        let norms = UNDER.iter().flat_map(|&under| (0..atoms).map(move |atom| (under, atom)));
        let tree: f64 = norms.map(|(under, atom)| node_norm(&codes, under, atom)).sum();
        let ridge = settings.ridge * exact(&codes).squared_norm_l2();
        let expected = (misfit + tree_penalty * tree + ridge) / 2.0;

        prop_assert!((trace[11] / expected - 1.0).abs() < 1e-4, "{} for {expected}", trace[11]);
        prop_assert!(trace.is_sorted_by(|a, b| a >= b) && trace[1] < trace[0], "{trace:?}");
        prop_assert!(exact(&dictionary.atoms).row_iter().all(|atom| atom.norm_l2() < 1.0 + 1e-6));
    }
}
