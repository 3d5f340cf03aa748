//! The closed forms against brute force.

use faer::Mat;
use faer::linalg::solvers::{DenseSolveCore, Solve};
use rand::Rng;
use tutelage_core::ClassTree;

use super::*;
use crate::block::Block;
use crate::numeric::generator;
use crate::scaling::Limits;

/// Samples of two views, of 2 and 3 features, whose means depend on `row % 3`.
fn samples(rows: usize) -> (Dense<'static, f32>, Vec<usize>) {
    let mut rng = generator(0, 0);
    let entry = |row, column| rng.random_range(0.0..1.0) + ((row % 3) * column) as f32 / 4.0;
    (Dense::from_fn(rows, 5, entry), (0..rows).map(|row| row % 3).collect())
}

fn embedded(values: &Dense<f32>) -> Embedded {
    Embedded { values: values.clone().into_owned(), patterns: vec![0b11; values.rows()] }
}

fn moments(samples: Embedded, classes: &[usize]) -> ClassMoments {
    let mut moments = ClassMoments::new([2, 3].into_iter());
    moments.add(samples, classes, 3);
    moments
}

/// The class means, and the inverse of the scatter plus I, each by two passes.
fn literal(values: &Dense<f32>, classes: &[usize]) -> (Mat<f64>, Mat<f64>) {
    let means = Mat::from_fn(3, values.columns(), |class, column| {
        let rows = || (0..classes.len()).filter(|&row| classes[row] == class);
        rows().map(|row| f64::from(values.row(row)[column])).sum::<f64>() / rows().count() as f64
    });
    let residuals = Mat::from_fn(values.rows(), values.columns(), |row, column| {
        f64::from(values.row(row)[column]) - means[(classes[row], column)]
    });
    let identity = Mat::<f64>::identity(values.columns(), values.columns());
    (means, (residuals.transpose() * &residuals + identity).partial_piv_lu().inverse())
}

#[test]
fn a_view_has_the_moments_of_the_samples_that_have_it() {
    let (values, classes) = samples(40);
    let mut partly = embedded(&values);
    for row in 25..40 {
        partly.patterns[row] = 0b01;
        partly.values.row_mut(row)[2..].fill(0.0);
    }
    let moments = moments(partly, &classes);
    let second = Dense::from_fn(25, 3, |row, column| values.row(row)[2 + column]);
    let (means, inverse) = literal(&second, &classes[..25]);
    assert!((view(&moments.views[1].means) - means).norm_max() < 1e-6);
    let found = moments.marginal(0b10).factor(1.0).unwrap().inverse();
    assert!((view(&found) - inverse).norm_max() < 1e-5);
}

#[test]
fn held_out_distances_equal_those_of_a_refit_without_the_sample() {
    let (values, classes) = samples(14);
    let moments = moments(embedded(&values), &classes);
    let found =
        HeldOut::new(&moments, &embedded(&values), &classes, &[1.0; 14], Evidence::default())
            .unwrap()
            .distances(1.0)
            .unwrap();
    for row in 0..14 {
        let others: Vec<_> = (0..14).filter(|&other| other != row).collect();
        let their_classes: Vec<_> = others.iter().map(|&other| classes[other]).collect();
        let (means, inverse) = literal(&values.select(&others), &their_classes);
        for class in 0..3 {
            let offset = view(&values.map(f64::from)).row(row) - means.row(class);
            let expected = &offset * &inverse * offset.transpose();
            assert!((found.row(row)[class] / expected - 1.0).abs() < 1e-4);
        }
    }
}

/// Checks the cosines of eight samples against those under the dot product `x' metric y`.
fn check_cosines(is_sparse: bool, atoms: &Dense<f32>, metric: impl Fn(&Mat<f64>) -> Mat<f64>) {
    let (values, classes) = samples(8);
    let block = Block::new(values.clone().into(), "", 0).unwrap();
    let mut centroids = Centroids::new(
        &Shape {
            name: "".into(),
            columns: 5,
            is_sparse,
            scaling: Default::default(),
            limits: Limits::NONE,
        },
        2,
    );
    centroids.add(&block, &classes, 3);
    let map = KernelMap::new(atoms, 0.5, &block, 4).unwrap();
    let (profile, codes) = (centroids.profile(&map, 3), block.correlations(&map.projection));

    let mut rows = view(&values.map(f64::from)).to_owned();
    rows.row_iter_mut().for_each(|mut row| row /= row.norm_l2());
    let gram = &rows * metric(&rows) * rows.transpose();
    for left_out in [None, Some(&classes[..])] {
        let found = centroids.cosines(&profile, &block, &codes, left_out).unwrap();
        for (row, class) in (0..8).flat_map(|row| (0..3).map(move |class| (row, class))) {
            let counts = |other| classes[other] == class && (left_out.is_none() || other != row);
            let members = faer::Col::from_fn(8, |other| f64::from(counts(other)));
            let square: f64 = members.transpose() * &gram * &members;
            let expected = gram.row(row) * &members / (square * gram[(row, row)]).sqrt();
            assert!((f64::from(found.row(row)[class]) - expected).abs() < 1e-4);
        }
    }
}

#[test]
fn sparse_cosines_weigh_a_column_by_its_rarity() {
    check_cosines(true, &samples(2).0, |rows| {
        Mat::from_fn(5, 5, |i, j| f64::from(i == j) / (rows.col(j).squared_norm_l2() + 8.0 / 40.0))
    });
}

#[test]
fn dense_cosines_discount_the_span_of_the_atoms() {
    let atoms = samples(2).0;
    let exact = view(&atoms.map(f64::from)).to_owned();
    let spanned = exact.transpose() * &exact + 0.5 * Mat::<f64>::identity(5, 5);
    check_cosines(false, &atoms, |_| spanned.partial_piv_lu().inverse());
}

#[test]
fn passes_over_the_tree_give_the_gaussian_posterior() {
    let tree = ClassTree::from_paths([["x", "a"], ["x", "b"], ["y", "c"]]).unwrap();
    let hierarchy = Hierarchy::new(&tree, &tree.locate(&["a", "b", "c"]).unwrap());
    let (values, classes) = samples(7);
    let found = Shrinkage { branch: 0.8, class: 0.3 }
        .means(&moments(embedded(&values), &classes), &hierarchy);

    // A huge variance that all classes share stands for the root's flat prior.
    let prior =
        Mat::from_fn(3, 3, |a, b| 1e7 + 0.8 * f64::from(a < 2 && b < 2) + 0.3 * f64::from(a == b));
    let noise = Mat::from_fn(3, 3, |a, b| f64::from(a == b) / [3.0, 2.0, 2.0][a]);
    let expected = &prior * (&prior + noise).partial_piv_lu().solve(literal(&values, &classes).0);
    assert!((view(&found) - expected).norm_max() < 1e-5);
}

#[test]
fn a_wrong_tree_is_given_no_weight() {
    let mut rng = generator(0, 0);
    let classes: Vec<_> = (0..24).map(|row| row % 8).collect();
    // Classes 0 to 3 are alike, and so are 4 to 7.
    let entry = |row: usize, _| rng.random_range(0.0..0.3) + (row % 8 / 4) as f32 / 4.0;
    let mut moments = ClassMoments::new([2, 3].into_iter());
    moments.add(embedded(&Dense::from_fn(24, 5, entry)), &classes, 8);
    let estimate = |branch_of: fn(usize) -> usize| {
        let names: Vec<_> = (0..8).map(|class| class.to_string()).collect();
        let path = |class: usize| [["x", "y"][branch_of(class)], &names[class]];
        let tree = ClassTree::from_paths((0..8).map(path)).unwrap();
        Shrinkage::estimate(&moments, &Hierarchy::new(&tree, &tree.locate(&names).unwrap()))
    };
    let (right, wrong) = (estimate(|class| class / 4), estimate(|class| class % 2));
    assert!(right.branch > 10.0 * right.class, "{right:?}");
    assert!(wrong.branch < 0.1 * wrong.class, "{wrong:?}");
}
