//! Aligning and self-training, on Gaussian classes: what they must gain, and must not cost or keep.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tutelage_linalg::Support;
use tutelage_mil::{
    Adaptation, Dense, Features, Labels, Memory, Model, RidgeRegression, TrainingSet,
};

struct Classes {
    random: ChaCha8Rng,
    centres: Dense<'static, f64>,
}

/// Rows, and their classes.
type Rows = (Dense<'static, f64>, Vec<usize>);

impl Classes {
    /// Classes of unit variance, whose centres lie about `distance` from the origin.
    fn new(count: usize, columns: usize, distance: f64, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let scale = distance / (columns as f64).sqrt();
        let centres = Dense::from_fn(count, columns, |_, _| scale * normal(&mut random));
        Self { random, centres }
    }

    /// Rows of the classes in `turns`, again and again.
    fn rows(&mut self, count: usize, turns: &[usize]) -> Rows {
        let classes: Vec<_> = turns.iter().copied().cycle().take(count).collect();
        let value = |i: usize, j| self.centres.row(classes[i])[j] + normal(&mut self.random);
        (Dense::from_fn(count, self.centres.columns(), value), classes)
    }

    /// The map `x · matrix(i, j) + offset`, where each offset is random and of about this `size`.
    fn map<F: FnMut(usize, usize, f64) -> f64>(
        &mut self,
        size: f64,
        mut matrix: F,
    ) -> impl Fn(Rows) -> Rows + use<F> {
        let columns = self.centres.columns();
        let matrix =
            Dense::from_fn(columns, columns, |j, i| matrix(i, j, normal(&mut self.random)));
        let offsets: Vec<_> = (0..columns).map(|_| size * normal(&mut self.random)).collect();
        move |(rows, classes)| {
            let value = |i, j: usize| {
                offsets[j] + tutelage_linalg::dot::<f64, f64>(rows.row(i), matrix.row(j))
            };
            (Dense::from_fn(rows.rows(), columns, value), classes)
        }
    }
}

fn normal(random: &mut ChaCha8Rng) -> f64 {
    (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0
}

fn identity(i: usize, j: usize, _: f64) -> f64 {
    f64::from(i == j)
}

fn fit(adaptation: &Adaptation, (rows, classes): &Rows, target: Option<&Dense<f64>>) -> Model {
    let (rows, labels) =
        (rows.clone().into(), Labels::new(classes.iter().map(usize::to_string)).unwrap());
    let target = target.map(|rows| Features::from(rows.clone()));
    let data =
        target.iter().try_fold(TrainingSet::new(&rows, &labels).unwrap(), TrainingSet::target);
    adaptation.fit(&RidgeRegression::default(), &data.unwrap()).unwrap()
}

fn accuracy(model: &Model, (rows, classes): &Rows) -> f64 {
    let scores = model.scores(&rows.clone().into()).unwrap();
    let is_right = |(row, &class): (usize, &usize)| match scores.row(row) {
        &[score] => (score > 0.0) == (class == 1),
        scores => scores.iter().all(|&score| score <= scores[class]),
    };
    classes.iter().enumerate().filter(|&pair| is_right(pair)).count() as f64 / classes.len() as f64
}

/// The accuracy on `test` without the `target` rows, and with them.
fn accuracies(training: &Rows, target: &Rows, test: &Rows) -> [f64; 2] {
    [None, Some(&target.0)]
        .map(|target| accuracy(&fit(&Adaptation::default(), training, target), test))
}

#[test]
fn an_offset_target_that_is_mostly_one_class_costs_nothing() {
    let mostly = |others: &[usize], times| [&vec![0; times][..], others].concat();
    for (seed, (count, turns)) in
        (0..).zip([(5, mostly(&[1, 2, 3, 4], 16)), (2, mostly(&[1], 9)), (3, mostly(&[1], 5))])
    {
        let mut classes = Classes::new(count, 20, 2.5, seed);
        let shift = classes.map(0.5, identity);
        let training = classes.rows(600, &Vec::from_iter(0..count));
        let [target, test] = [600, 1000].map(|rows| shift(classes.rows(rows, &turns)));
        let [without, with] = accuracies(&training, &target, &test);
        assert!(with >= without - 0.01 && with > 0.88, "{count} classes: {without} to {with}");
    }
}

#[test]
fn classes_that_differ_in_directions_of_little_variance_are_not_projected_or_guessed_away() {
    let (mut classes, turns) = (Classes::new(5, 200, 4.0, 1), [0, 1, 2, 3, 4]);
    let mixed = classes.map(0.0, |i, _, value| value / (1.0 + i as f64).powf(0.7));
    let shift = classes.map(0.3, identity);
    let training = mixed(classes.rows(800, &turns));
    let [target, test] = [500, 1000].map(|rows| shift(mixed(classes.rows(rows, &turns))));
    let model = fit(&Adaptation::default(), &training, Some(&target.0));
    let [without, with] =
        [&fit(&Adaptation::default(), &training, None), &model].map(|model| accuracy(model, &test));
    assert!(model.is_aligned() && model.expansion().columns() == 200);
    assert!(with >= without - 0.02, "{without} to {with}");
}

#[test]
fn a_few_target_rows_with_a_slight_offset_cost_nothing() {
    let (mut classes, turns) = (Classes::new(4, 30, 2.0, 2), [0, 1, 2, 3]);
    let shift = classes.map(0.3, identity);
    let (training, test) = (classes.rows(600, &turns), shift(classes.rows(2000, &turns)));
    let [without, with] = accuracies(&training, &shift(classes.rows(32, &turns)), &test);
    assert!(with >= without - 0.02, "{without} to {with}");
}

#[test]
fn guessed_labels_undo_a_distortion_whether_the_regression_is_exact_or_not() {
    let (mut classes, turns) = (Classes::new(6, 30, 5.0, 3), [0, 1, 2, 3, 4, 5]);
    let distort = classes.map(0.0, |i, j, value| identity(i, j, 0.0) + 0.2 * value);
    let training = classes.rows(1200, &turns);
    let [target, test] = [400, 1000].map(|rows| distort(classes.rows(rows, &turns)));
    let [without, exact] = accuracies(&training, &target, &test);
    let mut tight = Adaptation::default();
    tight.space.memory = Memory::mebibytes(8);
    let approximate = accuracy(&fit(&tight, &training, Some(&target.0)), &test);
    assert!(
        exact > without + 0.1 && approximate > exact - 0.02,
        "{without}, {exact}, {approximate}"
    );
}

#[test]
fn a_model_holds_no_target_row_however_often_it_is_repeated() {
    let (mut classes, turns) = (Classes::new(3, 10, 3.0, 4), [0, 1, 2]);
    let (shift, training) = (classes.map(1.0, identity), classes.rows(150, &turns));
    let (distinct, _) = shift(classes.rows(80, &turns));
    for copies in [1, 6] {
        let target = Dense::from_fn(80 * copies, 10, |i, j| {
            distinct.row(i / copies)[j] + 1e-4 * (i % copies) as f64
        });
        let model = fit(&Adaptation::default(), &training, Some(&target));
        let Support::Points(_, points) = model.expansion().support() else { panic!("no points") };
        let (points, target) = (points.to_dense(), Features::from(target));
        let images = model.scaling().apply(&target).unwrap().to_dense().into_owned();
        assert_eq!(points.rows(), 150 + 80 / 4);
        for point in points.values().chunks(10) {
            let distance =
                |image: &[f64]| image.iter().zip(point).map(|(a, b)| (a - b).powi(2)).sum();
            assert!(images.values().chunks(10).map(distance).all(|distance: f64| distance > 0.1));
        }
    }
}
