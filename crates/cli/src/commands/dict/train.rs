//! `tutelage dict train`.

use std::path::PathBuf;

use anyhow::Result;
use tutelage_core::Features;
use tutelage_io::{ArrayPath, FileLock, read_tree, write_matrix};
use tutelage_pipeline::dictionary::{self, NodeWeights, Options, Trained};
use tutelage_pipeline::{Model, Preset, SavedModel, Scale};

use super::views::{ViewArgument, ViewFiles};
use crate::arguments::{IdArgument, MemoryArgument, one_of};
use crate::console::Console;
use crate::inputs::finish;
use crate::layout::{counted, rounded};
use crate::outputs::{check_outputs, create_folder};

#[derive(Debug, clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Train {
    /// A kind of features; repeat it for each. A row that is all NaN or empty is missing
    #[arg(long = "view", value_name = "NAME=ARRAY", required = true)]
    views: Vec<ViewArgument>,
    /// Each row's class
    #[arg(long, value_name = "ARRAY")]
    labels: ArrayPath,
    /// The tree of classes: a path a line (a > b > c), a table of child and parent, or JSON
    #[arg(long, value_name = "FILE")]
    tree: Option<PathBuf>,
    /// Where to write the model
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// A folder for each view's NAME.atoms.npy and NAME.codes.npy
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
    #[command(flatten)]
    id: IdArgument,
    #[command(flatten)]
    memory: MemoryArgument,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Settings")]
struct Settings {
    /// The book's method: no scaling, its voting rule, and one sample an online step
    #[arg(long, value_parser = one_of::<Preset>(Preset::NAMES))]
    preset: Option<Preset>,
    /// Atoms in each view [default: 128]
    #[arg(long, value_name = "K")]
    atoms: Option<usize>,
    /// How strongly each branch is held to few atoms [default: 0.02]
    #[arg(long, value_name = "L")]
    tree_penalty: Option<f64>,
    /// The penalty on the squared codes [default: 0.05]
    #[arg(long, value_name = "G")]
    ridge: Option<f64>,
    /// The weight of each node in the tree penalty [default: size]
    #[arg(long, value_parser = one_of::<NodeWeights>(NodeWeights::NAMES))]
    node_weights: Option<NodeWeights>,
    /// How each view is scaled [default: standard]
    #[arg(long, value_parser = one_of::<Scale>(dictionary::SCALES))]
    scale: Option<Scale>,
    /// The most rounds [default: 50]
    #[arg(long, value_name = "N")]
    iterations: Option<usize>,
    /// Stop once a round gains less than this share; 0 runs every round [default: 0.001]
    #[arg(long, value_name = "T")]
    tol: Option<f64>,
    /// Kernel features of the classifier, for all views together [default: 1024]
    #[arg(long, value_name = "N")]
    landmarks: Option<usize>,
    /// Samples in each online step of later updates [default: 128]
    #[arg(long, value_name = "N")]
    batch_size: Option<usize>,
}

impl Train {
    pub(super) fn run(self, console: &Console, seed: u64) -> Result<()> {
        let exports = self.prepare_exports()?;
        let inputs = self.arrays().map(ArrayPath::file);
        let outputs = exports.iter().flatten().chain([&self.model]);
        check_outputs(outputs, inputs.chain(self.tree.as_deref()))?;

        let tree = self.tree.as_deref().map(read_tree).transpose()?;
        let mut reader = self.id.reader().set_aside(self.arrays());
        let files = ViewFiles::open(&self.views, &mut reader)?;
        let labels = reader.labels(&self.labels)?;
        finish(reader, console)?;

        let (views, options) = (files.views(), self.options(seed));
        let Trained { dictionary, report, codes } = console.watch(|monitor| {
            dictionary::train(&views, &labels, tree.as_ref(), &options, monitor)
        })?;
        let matrices = dictionary.model().atoms()?.into_iter().zip(codes.unwrap_or_default());
        for ([atoms_file, codes_file], (atoms, codes)) in exports.iter().zip(matrices) {
            write_matrix(atoms_file, &Features::from(atoms.clone()), None)?;
            write_matrix(codes_file, &Features::from(codes), None)?;
        }
        // An update that is under way would put the old model back.
        let _lock = self.model.is_file().then(|| FileLock::acquire(&self.model)).transpose()?;
        let model = Model::Dictionary(Box::new(dictionary));
        SavedModel { model, first_indices: files.first_indices() }.save(&self.model)?;

        console.warn(&report.notes);
        console.account(&report, |out| {
            let (classes, rows) = (counted(report.classes, "class"), counted(report.rows, "row"));
            writeln!(out, "Learned {classes} from {rows} in {}", counted(views.len(), "view"))?;
            let (objective, rounds) =
                (rounded(report.objective), counted(report.trace.len(), "round"));
            writeln!(out, "  objective {objective} after {rounds} ({})", report.status)?;
            writeln!(out, "Wrote {}", self.model.display())
        })
    }

    fn arrays(&self) -> impl Iterator<Item = &ArrayPath> {
        self.views.iter().map(ViewArgument::path).chain([&self.labels])
    }

    /// Creates the folder of `--export`, and names each view's two files in it.
    fn prepare_exports(&self) -> Result<Vec<[PathBuf; 2]>> {
        let Some(folder) = self.export.as_deref() else { return Ok(Vec::new()) };
        create_folder(folder)?;
        let files = |view: &ViewArgument| {
            ["atoms", "codes"].map(|part| folder.join(format!("{}.{part}.npy", view.name())))
        };
        Ok(self.views.iter().map(files).collect())
    }

    fn options(&self, seed: u64) -> Options {
        let given = &self.settings;
        Options {
            preset: given.preset,
            atoms: given.atoms,
            tree_penalty: given.tree_penalty,
            ridge: given.ridge,
            node_weights: given.node_weights,
            scale: given.scale,
            iterations: given.iterations,
            tol: given.tol,
            landmarks: given.landmarks,
            batch_size: given.batch_size,
            memory: Some(self.memory.bound()),
            seed,
            keep_codes: self.export.is_some(),
        }
    }
}
