//! Cross-validating a classifier.

use tutelage_core::{Monitor, Result};
use tutelage_eval::Fold;

use super::folds::{Folding, ensure_several, with_near_duplicates};
use super::outcome::{CrossValidation, Tested, widened};
use crate::classifier::Classifier;
use crate::data::TrainingData;
use crate::data::problem::Problem;
use crate::data::task::Task;
use crate::options::Options;
use crate::predictions::{Predictions, Probabilities};
use crate::train::{Trained, train_on};

/// Runs all of [`train`](crate::train) without each fold, and judges its predictions for that fold.
///
/// Folds keep each class's share, and never part a bag, a group or a row from its near-duplicates.
/// Target rows take no part, because the held-out rows are not from their domain.
///
/// ```
/// use tutelage_pipeline::example::WebSearch;
/// use tutelage_pipeline::{Bags, Features, Folding, Labels, Monitor, Options, TrainingData};
///
/// let web = WebSearch::generate(20, 8, 0);
/// let mut data = TrainingData::new(Features::from(web.features), Labels::new(web.truth)?);
/// data.groups = Some(Bags::new((0..80).map(|row| format!("uploader {}", row / 4))));
///
/// let (options, folding) = (Options::default(), Folding::default());
/// let found = tutelage_pipeline::cross_validate(&data, &options, folding, &Monitor::default())?;
/// assert!(found.evaluation.intervals["accuracy"].contains(found.evaluation.accuracy));
/// assert_eq!(found.out_of_fold.folds[0], found.out_of_fold.folds[3]);
/// # Ok::<(), tutelage_pipeline::Error>(())
/// ```
pub fn cross_validate(
    data: &TrainingData,
    options: &Options,
    folding: Folding,
    monitor: &Monitor,
) -> Result<CrossValidation> {
    folding.check()?;
    let options = Options { audit: false, ..options.checked()? };
    let whole = Problem::new(data, &options)?;
    let strata = whole.training_set(false)?.strata();
    let given = whole.inseparable();
    ensure_several(given.as_ref())?;
    let groups = match given {
        // Bags that share a frame are not copies of each other.
        Some(groups) if whole.bags.is_some() => groups,
        groups => with_near_duplicates(groups.as_ref(), &whole.features, &strata, monitor)?,
    };
    let repeats = folding.run(&strata, Some(&groups), options.seed, monitor, |fold, monitor| {
        hold_out(data, &options, &whole, fold, monitor)
    })?;

    let count = data.bags.as_ref().map_or(data.labels.rows(), |bags| bags.ids().len());
    let mut found = CrossValidation::new(&repeats, folding, count)?;
    if data.target.is_some() {
        let note = "The target rows took no part: held-out rows come from the training domain, and \
                    say nothing of the target's.";
        found.evaluation.notes.push(note.into());
    }
    Ok(found)
}

fn hold_out(
    data: &TrainingData,
    options: &Options,
    whole: &Problem,
    fold: &Fold,
    monitor: &Monitor,
) -> Result<Tested> {
    let test = whole.select(&fold.test);
    let is_kept = |row| test.origin.binary_search(&row).is_err();
    let training = Problem { target: None, ..Problem::of_rows(data, options, is_kept)? };
    let Trained { classifier, report, .. } = train_on(data, &training, options, None, monitor)?;

    let bags = test.bags.as_ref();
    let predictions =
        classifier.predict(&data.features.values.select(&test.origin).into(), bags, monitor)?;
    Ok(Tested {
        places: match data.bags.as_ref().zip(bags) {
            Some((all, own)) => {
                own.members().iter().map(|bag| all.bag_of_row()[test.origin[bag[0]]]).collect()
            }
            None => test.origin.clone(),
        },
        truth: whole.task.ideal(&test.labels, bags)?,
        probabilities: probabilities_for(&whole.task, &classifier, &predictions),
        predictions: predictions_for(&whole.task, &training.task, &predictions)?,
        method: report.method,
        notes: report.notes,
    })
}

/// A fold's predictions as answers to the whole task. Where the fold lacked a class, its own task
/// may have been another: of three classes, for one, two are left, and share one score.
fn predictions_for(whole: &Task, own: &Task, predictions: &Predictions) -> Result<Predictions> {
    let Predictions { classes, scores, labels } = predictions;
    let missing = |row, class: &String| match own.rest.as_ref() == Some(class) {
        true => -scores.row(row)[0],
        false => f64::NEG_INFINITY,
    };
    Ok(Predictions {
        classes: whole.classes.clone(),
        scores: widened(scores, classes, &whole.classes, missing),
        labels: whole.ideal(labels, None)?,
    })
}

fn probabilities_for(
    whole: &Task,
    classifier: &Classifier,
    predictions: &Predictions,
) -> Option<Probabilities> {
    let Probabilities { classes: mut own, values } = classifier.probabilities(predictions).ok()?;
    // The fold may know the rest by another name.
    if let Some(rest) = whole.rest.as_ref().filter(|_| whole.rest_is_open) {
        own.iter_mut().filter(|c| !whole.classes.contains(c)).for_each(|c| c.clone_from(rest));
    }
    let rest = whole.rest.iter().filter(|_| !whole.several);
    let classes: Vec<_> = whole.classes.iter().chain(rest).cloned().collect();
    Some(Probabilities { values: widened(&values, &own, &classes, |_, _| 0.0), classes })
}
