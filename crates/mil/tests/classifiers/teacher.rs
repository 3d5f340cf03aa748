//! The teacher's verdicts on generated rows whose true classes are known.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tutelage_mil::{
    Dense, Evidence, Features, Hearing, Labels, Learner, Monitor, RidgeRegression, Space,
    SpaceSettings, Teacher, TrainingSet, Verdict,
};

const ROWS: usize = 600;
const CLASSES: usize = 3;

struct Draw(ChaCha8Rng);

impl Draw {
    fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    fn normal(&mut self) -> f64 {
        (0..12).map(|_| self.0.random::<f64>()).sum::<f64>() - 6.0
    }

    /// Unit noise, and `lift` in the column that a row's `kind` has.
    fn view(&mut self, kinds: &[usize], lift: f64) -> Features<'static> {
        let value = |row: usize, at| self.normal() + lift * f64::from(at == kinds[row]);
        Dense::from_fn(kinds.len(), 2 * CLASSES, value).into()
    }

    /// That share of the classes becomes the next.
    fn mistaken(&mut self, truth: &[usize], share: f64) -> Vec<usize> {
        truth
            .iter()
            .map(|class| (class + usize::from(self.0.random_bool(share))) % CLASSES)
            .collect()
    }

    /// Scores against the classes, with a little noise.
    fn evidence(&mut self, score: impl Fn(usize, usize) -> f64) -> [Evidence<'static>; 1] {
        let noisy = |row, class| (score(row, class) + 0.08 * self.normal()) as f32;
        let classes = (0..CLASSES).map(|class| class.to_string()).collect();
        [Evidence { name: "names".into(), classes, scores: Dense::from_fn(ROWS, CLASSES, noisy) }]
    }
}

fn classes() -> Vec<usize> {
    (0..ROWS).map(|row| row % CLASSES).collect()
}

fn labels(classes: &[usize]) -> Labels {
    Labels::new(classes.iter().map(usize::to_string)).unwrap()
}

fn judge(data: &TrainingSet) -> Verdict {
    let space = Space::new(data, &SpaceSettings::default()).unwrap();
    Teacher::default().judge(&space, &Monitor::default()).unwrap()
}

/// The share of rows of which the verdict says rightly whether they are wrong.
fn agreement(verdict: &Verdict, is_wrong: impl Fn(usize) -> bool) -> f64 {
    let agrees = |&row: &usize| (verdict.rows[row].suspicion > 0.5) == is_wrong(row);
    (0..ROWS).filter(agrees).count() as f64 / ROWS as f64
}

/// A search in which every third hit of a query is one other kind of thing: the rows, their labels,
/// and whether each is wrong.
fn search(draw: &mut Draw) -> (Features<'static>, Labels, impl Fn(usize) -> bool + Copy + use<>) {
    let is_wrong = |row: usize| (row / CLASSES).is_multiple_of(3);
    let kind = |row: usize| row % CLASSES + CLASSES * usize::from(is_wrong(row));
    (draw.view(&Vec::from_iter((0..ROWS).map(kind)), 4.0), labels(&classes()), is_wrong)
}

#[test]
fn suspicion_is_a_probability_and_the_suggestion_is_the_true_class() {
    let (mut draw, truth) = (Draw::new(0), classes());
    let (rows, given) = (draw.view(&truth, 3.0), draw.mistaken(&truth, 0.3));
    let verdict = judge(&TrainingSet::new(&rows, &labels(&given)).unwrap());

    let mended = (0..ROWS).filter(|&row| verdict.rows[row].suggested() == Some(truth[row]));
    assert!(mended.count() > ROWS * 92 / 100);
    for class in &verdict.classes {
        let wrong = (0..ROWS).filter(|&row| given[row] == class.class && truth[row] != class.class);
        let share = wrong.count() as f64 / class.rows as f64;
        assert!(class.is_conclusive && (class.wrong - share).abs() < 0.08, "{class:?}, {share}");
    }
}

#[test]
fn clean_labels_are_mostly_learned_as_they_are() {
    let is_untouched = |&seed: &u64| {
        let (rows, labels) = (Draw::new(seed).view(&classes(), 1.5), labels(&classes()));
        let data = TrainingSet::new(&rows, &labels).unwrap();
        let scores = |learner: &dyn Learner| learner.fit(&data).unwrap().scores(&rows).unwrap();
        !judge(&data).finds_mistakes
            && scores(&Teacher::default()) == scores(&RidgeRegression::default())
    };
    // The test for mistakes is a statistical one, and errs now and then.
    assert!((0..10).filter(is_untouched).count() >= 8);
}

#[test]
fn evidence_exposes_mistakes_that_look_alike() {
    let mut draw = Draw::new(2);
    let (rows, labels, is_wrong) = search(&mut draw);
    let data = TrainingSet::new(&rows, &labels).unwrap();
    assert!(agreement(&judge(&data), is_wrong) < 0.7);

    // Even a wrong hit is closer to its query's name than to any other.
    let likeness = |row| if is_wrong(row) { 0.45 } else { 1.0 };
    let names = draw.evidence(|row, class| likeness(row) * f64::from(class == row % CLASSES));
    let verdict = judge(&data.evidence(&names).unwrap());
    assert_eq!(verdict.evidence, [Hearing::Heard]);
    assert!(agreement(&verdict, is_wrong) > 0.95);
    assert_eq!(verdict.rows[0].suggested(), None);
}

#[test]
fn evidence_that_means_nothing_changes_nothing() {
    let (mut draw, truth) = (Draw::new(3), classes());
    let (rows, given) = (draw.view(&truth, 3.0), labels(&draw.mistaken(&truth, 0.3)));
    let (data, noise) = (TrainingSet::new(&rows, &given).unwrap(), draw.evidence(|_, _| 0.0));
    let verdict = judge(&data.clone().evidence(&noise).unwrap());
    assert_eq!(verdict.evidence, [Hearing::Uninformative]);
    assert_eq!(verdict.rows, judge(&data).rows);
}

#[test]
fn the_features_clear_right_rows_whose_captions_say_nothing() {
    let (mut draw, labels) = (Draw::new(4), labels(&classes()));
    let rows = draw.view(&classes(), 4.0);
    let mut names = draw.evidence(|row, class| f64::from(class == row % CLASSES && row % 5 > 1));
    names[0].scores.row_mut(7).fill(f32::NAN);
    let verdict = judge(&TrainingSet::new(&rows, &labels).unwrap().evidence(&names).unwrap());
    assert!(agreement(&verdict, |_| false) > 0.95);
}

#[test]
fn a_view_that_also_holds_the_given_label_helps_or_is_left_out() {
    let gain = |seed: u64| {
        let (mut draw, truth) = (Draw::new(seed), classes());
        let (rows, given) = (draw.view(&truth, 2.0), draw.mistaken(&truth, 0.3));
        let topics = draw.view(&truth, 4.0).to_dense().into_owned();
        let value = |row: usize, at: usize| match at.checked_sub(CLASSES) {
            Some(query) => f64::from(query == given[row]),
            None => topics.row(row)[at],
        };
        let (view, labels) = (Dense::from_fn(ROWS, 2 * CLASSES, value).into(), labels(&given));
        let data = TrainingSet::new(&rows, &labels).unwrap();
        let verdict = judge(&data.clone().privileged(&view).unwrap());
        assert_ne!(verdict.privileged, Some(Hearing::Heard));
        let is_wrong = |row: usize| given[row] != truth[row];
        agreement(&verdict, is_wrong) - agreement(&judge(&data), is_wrong)
    };
    let gains: Vec<_> = (0..8).map(gain).collect();
    assert!(gains.iter().all(|&gain| gain > -0.01), "{gains:?}");
    assert!(gains.iter().any(|&gain| gain > 0.05), "{gains:?}");
}

#[test]
fn trusted_rows_are_never_doubted() {
    let (mut draw, truth) = (Draw::new(6), classes());
    let (rows, given) = (draw.view(&truth, 3.0), draw.mistaken(&truth, 0.3));
    let (labels, trusted) = (labels(&given), Vec::from_iter((0..ROWS).map(|row| row < 50)));
    let verdict = judge(&TrainingSet::new(&rows, &labels).unwrap().trusted(&trusted).unwrap());
    assert!(verdict.rows[..50].iter().all(|row| row.suspicion == 0.0));
    assert!(verdict.rows[50..100].iter().any(|row| row.suspicion > 0.9));
}

#[test]
fn of_several_labels_the_wrong_one_is_named() {
    let (mut draw, truth) = (Draw::new(7), classes());
    let (rows, once) = (draw.view(&truth, 4.0), draw.mistaken(&truth, 0.2));
    let either_way = |row: usize| {
        if row.is_multiple_of(2) {
            once[row]
        } else {
            (2 * truth[row] + CLASSES - once[row]) % CLASSES
        }
    };
    let extra: Vec<_> = (0..ROWS).map(either_way).collect();
    let both = (0..ROWS).map(|row| [truth[row].to_string(), extra[row].to_string()]);
    let labels = Labels::several(both).unwrap();
    let verdict = judge(&TrainingSet::new(&rows, &labels).unwrap());
    assert!(agreement(&verdict, |row| extra[row] != truth[row]) > 0.95);
    let mut doubted = (0..ROWS).filter(|&row| verdict.rows[row].suspicion > 0.9);
    assert!(doubted.all(|row| verdict.rows[row].label == Some(extra[row])));
}

#[test]
fn the_order_of_two_labels_and_the_unit_of_the_weights_change_nothing() {
    let (mut draw, truth) = (Draw::new(8), Vec::from_iter((0..ROWS).map(|row| row % 2)));
    let (rows, view) = (draw.view(&truth, 2.0), draw.view(&truth, 3.0));
    let given: Vec<_> = (0..ROWS).map(|row| truth[row] | usize::from(row % 6 == 0)).collect();
    let scores = |flip: usize, unit: f64| {
        let labels = labels(&Vec::from_iter(given.iter().map(|label| label ^ flip)));
        let weights: Vec<_> = (0..ROWS).map(|row| unit * (1 + row % 5) as f64).collect();
        let data = TrainingSet::new(&rows, &labels).unwrap().privileged(&view).unwrap();
        Teacher::default().fit(&data.weights(&weights).unwrap()).unwrap().scores(&rows).unwrap()
    };
    let (one, other) = (scores(0, 1.0), scores(1, 1000.0));
    assert!(one.values().iter().zip(other.values()).all(|(a, b)| (a + b).abs() < 1e-3));
}

#[test]
fn unsuitable_evidence_is_refused() {
    let (mut draw, labels) = (Draw::new(9), labels(&classes()));
    let rows = draw.view(&classes(), 1.0);
    let [sound] = draw.evidence(|_, _| 0.0);
    let mut infinite = sound.clone();
    infinite.scores.row_mut(4)[1] = f32::INFINITY;
    let strangers = Evidence { classes: ["a", "b", "c"].map(Into::into).into(), ..sound.clone() };
    let cases =
        [(sound.select(&[0]), "rows"), (infinite, "row 5, column 2"), (strangers, "no class")];
    for (evidence, words) in cases {
        let evidence = [evidence];
        let error = TrainingSet::new(&rows, &labels).unwrap().evidence(&evidence).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}
