//! Cross-validating a dictionary.

use tutelage_core::{Bags, ClassTree, Error, Labels, Monitor, Result, ensure_count};
use tutelage_eval::Fold;

use super::{Evaluation, Options, Rows, View, train};
use crate::cross_validation::folds::{Folding, ensure_several, with_near_duplicates};
use crate::cross_validation::outcome::{CrossValidation, Tested, widened};
use crate::cross_validation::subset::Subset;
use crate::predictions::Predictions;

/// Runs [`train`] without each fold, and judges its predictions for that fold.
///
/// Folds keep each class's share, and never part one of the `groups`, or a row from its
/// near-duplicates in the first view of features.
pub fn cross_validate(
    views: &[View],
    labels: &Labels,
    tree: Option<&ClassTree>,
    groups: Option<&Bags>,
    options: &Options,
    folding: Folding,
    monitor: &Monitor,
) -> Result<CrossValidation<Evaluation>> {
    folding.check()?;
    let several = || Error::Data("a dictionary needs one label a row".into());
    let strata = labels.single().ok_or_else(several)?;
    ensure_rows(views, groups, labels.rows())?;
    ensure_several(groups)?;
    let features = views.iter().find_map(|view| match view.rows {
        Rows::Features(source) => Some(source),
        Rows::Captions(_) => None,
    });
    let united = features.map(|source| with_near_duplicates(groups, source, strata, monitor));
    let united = united.transpose()?;

    let options = Options { keep_codes: false, ..options.clone() };
    let hold_out = |fold: &Fold, monitor: &Monitor| {
        let known = labels.select(&fold.train).without_empty_classes();
        let trained =
            on_rows(views, &fold.train, |views| train(views, &known, tree, &options, monitor))?;
        let own = on_rows(views, &fold.test, |views| trained.dictionary.predict(views, monitor))?;
        let classes = labels.classes().to_vec();
        let scores = widened(&own.scores, &own.classes, &classes, |_, _| f64::NEG_INFINITY);
        let predictions = Predictions { classes, scores, ..own };
        Ok(Tested {
            places: fold.test.clone(),
            truth: labels.select(&fold.test),
            probabilities: Some(trained.dictionary.probabilities(&predictions)),
            predictions,
            method: "dictionary".into(),
            notes: Vec::new(),
        })
    };
    let repeats =
        folding.run(strata, united.as_ref().or(groups), options.seed, monitor, hold_out)?;

    let CrossValidation { evaluation, folds, training_notes, out_of_fold } =
        CrossValidation::new(&repeats, folding, labels.rows())?;
    let pairs = repeats.iter().flatten().map(|fold| (&fold.predictions.labels, &fold.truth));
    let evaluation = Evaluation::new(evaluation, tree, pairs)?;
    Ok(CrossValidation { evaluation, folds, training_notes, out_of_fold })
}

fn ensure_rows(views: &[View], groups: Option<&Bags>, count: usize) -> Result<()> {
    for View { name, rows, .. } in views {
        let rows = match rows {
            Rows::Features(source) => source.rows(),
            Rows::Captions(captions) => captions.len(),
        };
        ensure_count(&format!("rows of the view {name:?}, one for each label"), rows, count)?;
    }
    groups
        .iter()
        .try_for_each(|ids| ensure_count("group ids, one for each label", ids.rows(), count))
}

/// Runs `job` on some rows of the views. Features that are streamed stay so.
fn on_rows<T>(views: &[View], rows: &[usize], job: impl FnOnce(&[View]) -> T) -> T {
    enum Part<'a> {
        Features(Subset<'a>),
        Captions(Vec<String>),
    }
    let parts = views.iter().map(|view| match view.rows {
        Rows::Features(source) => Part::Features(Subset { source, rows }),
        Rows::Captions(all) => Part::Captions(rows.iter().map(|&row| all[row].clone()).collect()),
    });
    let parts: Vec<_> = parts.collect();
    let views = views.iter().zip(&parts).map(|(view, part)| match part {
        Part::Features(subset) => View { rows: Rows::Features(subset), ..*view },
        Part::Captions(captions) => View { rows: Rows::Captions(captions), ..*view },
    });
    job(&views.collect::<Vec<_>>())
}
