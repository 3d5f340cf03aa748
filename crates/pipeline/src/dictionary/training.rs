//! Training a dictionary on a user's views.

use tutelage_core::{ClassTree, Dense, Error, Labels, Memory, Monitor, Result, RowSource};
use tutelage_dict::{Fit, Model, TrainingSet};

use super::scaling::Scaling;
use super::{Dictionary, Options, Report, View, named};
use crate::default_memory;

/// The outcome of [`train`].
#[derive(Clone, Debug)]
pub struct Trained {
    /// The model.
    pub dictionary: Dictionary,
    /// How training went.
    pub report: Report,
    /// If asked for, each view's codes, at which the objective was computed.
    pub codes: Option<Vec<Dense<'static, f32>>>,
}

/// Learns a dictionary for each view, and a classifier. Without a tree, no classes are related.
///
/// Views that fit in a third of the memory are scaled once and kept; larger ones are read again
/// for each round.
pub fn train(
    views: &[View],
    labels: &Labels,
    tree: Option<&ClassTree>,
    options: &Options,
    monitor: &Monitor,
) -> Result<Trained> {
    let settings = options.settings();
    settings.validate()?;
    if let Some(View { name, .. }) = views.iter().find(|view| !is_plain(view.name)) {
        return Err(Error::setting("a view's name", "letters, digits, `_`, `-` and `.`", name));
    }
    let fitted = views.iter().map(|&view| Scaling::fit(view, options.scale(), monitor));
    let (scalings, sizes): (Vec<_>, Vec<_>) = fitted.collect::<Result<_>>()?;
    let scaled: Vec<_> = scalings.iter().zip(views).map(|(scaling, &v)| scaling.of(v)).collect();

    let (memory, size) =
        (options.memory.unwrap_or_else(default_memory), sizes.iter().sum::<usize>());
    let kept;
    let (sources, memory) = if size <= memory.0 / 3 {
        kept = scaled.iter().map(|view| view.block(0..view.rows())).collect::<Result<Vec<_>>>()?;
        (named(views, &kept), Memory(memory.0 - size))
    } else {
        (named(views, &scaled), memory)
    };
    let data = TrainingSet::new(&sources, labels)?.memory(memory).keep_codes(options.keep_codes);
    let data = tree.map_or(data, |tree| data.tree(tree));
    let Fit { model, trace, converged, codes } = Model::fit(&data, &settings, monitor)?;

    let report = Report {
        status: if converged { "converged" } else { "round-limit" },
        objective: trace.last().copied().unwrap_or_default(),
        trace,
        rows: labels.rows(),
        classes: model.classes().len(),
        settings,
        notes: notes(&model),
    };
    Ok(Trained { dictionary: Dictionary { model, scalings }, report, codes })
}

/// Whether a name is safe as part of a file's name or a column's.
fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
}

fn notes(model: &Model) -> Vec<String> {
    match model.classes() {
        [only] => vec![format!("Every row is labelled {only:?}, and so will every prediction be.")],
        classes if classes.len() == model.samples() => {
            vec![
                "Every row has a label of its own, so the probabilities are not calibrated.".into(),
            ]
        }
        _ => Vec::new(),
    }
}
