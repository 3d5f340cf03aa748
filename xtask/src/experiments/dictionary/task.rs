//! Samples with a tree of classes, and dictionaries trained and judged on them.

use anyhow::{Context, Result};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use tutelage_core::{ClassTree, Dense, Features, Labels, Monitor};
use tutelage_eval::{accuracy, stratified_sample};
use tutelage_pipeline::dictionary::{self, Dictionary, Options, SPARSE_ATOMS, Trained, View};

use crate::experiment::Run;
use crate::experiments::{Samples, office_caltech};

/// The data set with one wide view. The others have three narrow ones.
pub(super) const WIDE: &str = "office-caltech10";
const VIEWS: [&str; 3] = ["first", "second", "third"];
/// The rows of CCV's official training set, which come first.
const CCV_TRAINING: usize = 3368;

/// The tree that training is given.
#[derive(Clone, Copy)]
pub(super) enum Tree {
    True,
    Flat,
    /// The true tree's shape, with the classes dealt to its leaves at random.
    Shuffled,
}

pub(super) struct Task<'a> {
    pub name: &'a str,
    pub samples: Samples,
    /// For each class in turn, the groups above it and its name.
    paths: Vec<(&'static str, &'static str)>,
}

impl<'a> Task<'a> {
    pub(super) fn read(run: &Run, name: &'a str) -> Result<Self> {
        let lines = match name {
            "ccv" => include_str!("../../../facts/ccv-tree.txt"),
            "scene15" => include_str!("../../../facts/scene15-tree.txt"),
            WIDE => include_str!("../../../facts/office-caltech10-tree.txt"),
            _ => include_str!("../../../facts/leaves100-tree.txt"),
        };
        let paths =
            lines.lines().map(|line| line.rsplit_once(" > ").context("a class lacks a group"));
        Ok(Self {
            name,
            samples: if name == WIDE {
                all_domains(run)?
            } else {
                Samples::of_three_views(run, name)?
            },
            paths: paths.collect::<Result<_>>()?,
        })
    }

    /// The training rows of the data set's usual split.
    pub(super) fn usual_rows(&self, seed: u64) -> Result<Vec<usize>> {
        let classes = &self.samples.classes;
        match self.name {
            "ccv" => Ok((0..CCV_TRAINING).collect()),
            "scene15" | WIDE => Ok(stratified_sample(classes, None, classes.len() / 2, 1, seed)?),
            _ => self.few_rows(seed),
        }
    }

    /// Three rows of each class.
    pub(super) fn few_rows(&self, seed: u64) -> Result<Vec<usize>> {
        Ok(stratified_sample(&self.samples.classes, None, 0, 3, seed)?)
    }

    /// Trains on the `views` of `samples`, by their positions.
    pub(super) fn train(
        &self,
        samples: &Samples,
        views: &[usize],
        tree: Tree,
        options: &Options,
    ) -> Result<Trained> {
        let (labels, tree) = (self.labels(samples)?, self.tree(tree, options.seed)?);
        with_views(samples, views, |views| {
            dictionary::train(views, &labels, tree.as_ref(), options, &Monitor::default())
        })
    }

    pub(super) fn update(&self, model: &mut Dictionary, samples: &Samples) -> Result<()> {
        let labels = self.labels(samples)?;
        with_views(samples, &[0, 1, 2], |views| model.update(views, &labels, &Monitor::default()))
    }

    /// The accuracy in percent, and the mean number of edges from a prediction to the truth. Those
    /// are edges of the true tree, whichever the model was given.
    pub(super) fn judge(
        &self,
        model: &Dictionary,
        test: &Samples,
        views: &[usize],
    ) -> Result<(f64, f64)> {
        let predictions =
            with_views(test, views, |views| model.predict(views, &Monitor::default()))?;
        let tree = self.tree_of(&self.classes())?;
        let nodes = |labels: &Labels| -> Result<Vec<usize>> {
            let nodes = tree.locate(labels.classes())?;
            Ok((0..labels.rows()).map(|row| nodes[labels.of(row)[0]]).collect())
        };
        let pairs: Vec<_> =
            nodes(&predictions.labels)?.into_iter().zip(nodes(&self.labels(test)?)?).collect();
        let edges: usize =
            pairs.iter().map(|&(predicted, truth)| tree.distance(predicted, truth)).sum();
        Ok((100.0 * accuracy(pairs.iter().copied()), edges as f64 / pairs.len() as f64))
    }

    /// The percentage of the first view's variance that sparse codes reconstruct, under the
    /// predicted classes.
    pub(super) fn explained(model: &Dictionary, test: &Samples) -> Result<f64> {
        let codes = with_views(test, &[0], |views| {
            model.encode_sparsely(views, None, SPARSE_ATOMS, &Monitor::default())
        })?;
        let (atoms, rows) = (model.model().atoms()?[0], test.features(0));
        let rows = model.model().state().schema.shapes[0].scaling.apply(&rows)?;
        let mut residuals = rows.to_dense().into_owned();
        let square = |rows: &Dense<f64>| rows.values().iter().map(|x| x * x).sum::<f64>();
        let whole = square(&residuals);
        for row in 0..codes.rows() {
            for (atom, &code) in codes.row(row).iter().enumerate().filter(|(_, code)| **code != 0.0)
            {
                let pairs = residuals.row_mut(row).iter_mut().zip(atoms.row(atom));
                pairs.for_each(|(residual, x)| *residual -= f64::from(code * x));
            }
        }
        Ok(100.0 * (1.0 - square(&residuals) / whole))
    }

    fn classes(&self) -> Vec<&'static str> {
        self.paths.iter().map(|&(_, class)| class).collect()
    }

    fn labels(&self, samples: &Samples) -> Result<Labels> {
        Ok(Labels::new(samples.classes.iter().map(|class| self.paths[class - 1].1))?)
    }

    fn tree(&self, tree: Tree, seed: u64) -> Result<Option<ClassTree>> {
        let mut leaves = self.classes();
        match tree {
            Tree::True => {}
            Tree::Flat => return Ok(None),
            Tree::Shuffled => leaves.shuffle(&mut ChaCha8Rng::seed_from_u64(seed)),
        }
        self.tree_of(&leaves).map(Some)
    }

    fn tree_of(&self, leaves: &[&str]) -> Result<ClassTree> {
        // The suffix tells a genus from the species that bears its name.
        let path = |(&(groups, _), &leaf): (&(&str, _), &&str)| {
            let groups = groups.split(" > ").map(|group| format!("{group} group"));
            groups.chain([leaf.into()]).collect::<Vec<_>>()
        };
        Ok(ClassTree::from_paths(self.paths.iter().zip(leaves).map(path))?)
    }
}

/// The pictures of Office-Caltech's four domains together.
fn all_domains(run: &Run) -> Result<Samples> {
    let (mut values, mut classes) = (Vec::new(), Vec::new());
    for domain in ["amazon", "Caltech10", "dslr", "webcam"] {
        let samples = office_caltech::read(run, domain)?;
        values.extend(samples.views[0].values());
        classes.extend(samples.classes);
    }
    let view = Dense::new(classes.len(), values.len() / classes.len(), values)?;
    Ok(Samples { views: vec![view], classes })
}

fn with_views<T>(
    samples: &Samples,
    views: &[usize],
    work: impl FnOnce(&[View]) -> tutelage_core::Result<T>,
) -> Result<T> {
    let rows: Vec<Features> = views.iter().map(|&view| samples.features(view)).collect();
    let views: Vec<_> =
        views.iter().zip(&rows).map(|(&view, rows)| View::new(VIEWS[view], rows)).collect();
    Ok(work(&views)?)
}
