//! Training a dictionary on a user's views.

use tutelage_core::{ClassTree, Dense, Error, Labels, Monitor, Result};
use tutelage_dict::{Fit, Model, TrainingSet};

use super::{Dictionary, Input, Options, Report, View, named};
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
    let inputs = views.iter().map(|&view| Input::fit(view)).collect::<Result<Vec<_>>>()?;
    let sources = inputs.iter().zip(views).map(|(input, &view)| input.source(view));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let (views, memory) = (named(views, &sources), options.memory.unwrap_or_else(default_memory));
    let data = TrainingSet::new(&views, labels)?.memory(memory).keep_codes(options.keep_codes);
    let data = tree.map_or(data, |tree| data.tree(tree));
    let Fit { model, objective, trace, converged, codes } = Model::fit(&data, &settings, monitor)?;
    drop(sources);

    let report = Report {
        status: if converged { "converged" } else { "round-limit" },
        objective,
        trace,
        rows: labels.rows(),
        classes: model.classes().len(),
        settings,
        notes: notes(&model),
    };
    Ok(Trained { dictionary: Dictionary { model, inputs }, report, codes })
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
