//! Learned atoms beside controls that lack the learning, the tree or the dictionary itself.

use anyhow::Result;
use tutelage_pipeline::dictionary::{Options, Trained};

use super::task::{Task, Tree};
use crate::experiment::{Run, Table};

const DEFAULT: &str = "128 learned atoms (the default)";
const ACCURACY: &str = "Accuracy (%)";

/// Each model's name, its tree, and its options.
fn models(columns: usize, seed: u64) -> [(&'static str, Tree, Options); 9] {
    let with =
        |atoms, iterations| Options { atoms: Some(atoms), iterations, seed, ..Options::default() };
    // With atoms that span the view and next to no ridge, a code is only a rotation of its row.
    let rotation = Options { ridge: Some(1e-6), ..with(columns + columns / 8, Some(0)) };
    [
        (DEFAULT, Tree::True, with(128, None)),
        ("128 learned atoms, no tree", Tree::Flat, with(128, None)),
        ("128 learned atoms, shuffled tree", Tree::Shuffled, with(128, None)),
        ("128 atoms, one round", Tree::True, with(128, Some(1))),
        ("128 random atoms", Tree::True, with(128, Some(0))),
        ("No dictionary", Tree::True, rotation),
        ("16 learned atoms", Tree::True, with(16, None)),
        ("16 atoms, one round", Tree::True, with(16, Some(1))),
        ("16 random atoms", Tree::True, with(16, Some(0))),
    ]
}

pub(super) fn measure(run: &Run, task: &Task) -> Result<Table> {
    let title = "A wide view. The gain over the default is taken seed by seed. The last column is the \
                 share of the test rows' variance that sparse codes of 16 atoms reconstruct.";
    let (mut table, mut shares) = (Table::new(title, "Model", 1), Vec::new());
    for seed in run.seeds() {
        let (training, test) = task.samples.split(&task.usual_rows(seed)?);
        for (name, tree, options) in models(task.samples.views[0].columns(), seed) {
            let (accuracy, share) =
                run.step(&format!("{}, {name}, seed {seed}", task.name), || {
                    let Trained { dictionary, report, .. } =
                        task.train(&training, &[0], tree, &options)?;
                    let (accuracy, _) = task.judge(&dictionary, &test, &[0])?;
                    Ok(((accuracy, Task::explained(&dictionary, &test)?), report.settings))
                })?;
            table.add(name, ACCURACY, accuracy);
            shares.extend(options.ridge.is_none().then_some((name, share)));
        }
    }
    table.add_gain_column("Gain", ACCURACY, DEFAULT);
    shares.into_iter().for_each(|(name, share)| table.add(name, "Reconstructed (%)", share));
    Ok(table)
}
