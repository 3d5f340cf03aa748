//! `tutelage dict train`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tutelage_core::{ClassTree, Features, Labels, Memory};
use tutelage_io::{ArrayPath, FileLock, Reader, Role, read_tree, write_matrix};
use tutelage_pipeline::dictionary::{self, NodeWeights, Options, Trained};
use tutelage_pipeline::media::{Samples, View, Views};
use tutelage_pipeline::{Model, Preset, SavedModel, Scale};

use super::views::{ViewArguments, ViewFiles};
use crate::arguments::{IdArgument, MemoryArgument, one_of};
use crate::console::Console;
use crate::inputs::finish;
use crate::layout::{counted, rounded};
use crate::media::{Labelling, MediaArguments, labels, list, read};
use crate::outputs::{check_outputs, create_folder};

#[derive(Debug, clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Train {
    #[command(flatten)]
    data: Data,
    /// Where to write the model
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// A folder for each view's NAME.atoms.npy and NAME.codes.npy
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
    #[command(flatten)]
    memory: MemoryArgument,
    #[command(flatten)]
    settings: Settings,
}

/// The labelled samples, and their tree.
#[derive(Debug, clap::Args)]
#[command(mut_arg("media", |media| media.conflicts_with_all(["views", "texts", "labels", "id"])))]
pub(super) struct Data {
    #[command(flatten)]
    views: ViewArguments,
    /// Each row's class
    #[arg(long, value_name = "ARRAY", required_unless_present = "media")]
    labels: Option<ArrayPath>,
    /// The tree of classes: a path a line (a > b > c), a table of child and parent, or JSON
    #[arg(long, value_name = "FILE")]
    tree: Option<PathBuf>,
    #[command(flatten)]
    pub(super) id: IdArgument,
    #[command(flatten)]
    media: MediaArguments,
}

/// What [`Data`] names.
pub(super) struct Loaded {
    pub(super) files: ViewFiles,
    pub(super) labels: Labels,
    pub(super) tree: Option<ClassTree>,
    /// The files that the rows come from, with `--media`.
    pub(super) media: Option<Samples>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Settings")]
pub(super) struct Settings {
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
    /// The most rounds; 0 leaves the atoms as random samples [default: 50]
    #[arg(long, value_name = "N")]
    iterations: Option<usize>,
    /// Stop once a round gains less than this share; 0 runs every round [default: 0.001]
    #[arg(long, value_name = "T")]
    tol: Option<f64>,
    /// Kernel features of the classifier, for all views together [default: 1024]
    #[arg(long, value_name = "N")]
    landmarks: Option<usize>,
    /// Nearest samples that vote in the classifier; 0 keeps none [default: 64]
    #[arg(long, value_name = "N")]
    neighbours: Option<usize>,
    /// Samples in each online step of later updates [default: 128]
    #[arg(long, value_name = "N")]
    batch_size: Option<usize>,
}

impl Train {
    pub(super) fn run(self, console: &Console, seed: u64) -> Result<()> {
        let exports = self.prepare_exports(self.data.view_names())?;
        check_outputs(exports.iter().flatten().chain([&self.model]), self.data.files())?;

        let mut reader = self.data.reader();
        let Loaded { files, labels, tree, media } = self.data.read(&mut reader, console)?;
        finish(reader, console)?;

        let (views, options) = (files.views(), self.settings.options(self.memory.bound(), seed));
        let options = Options { keep_codes: self.export.is_some(), ..options };
        let Trained { dictionary, report, codes } = console.watch(|monitor| {
            dictionary::train(&views, &labels, tree.as_ref(), &options, monitor)
        })?;
        let exports = self.prepare_exports(views.iter().map(|view| view.name))?;
        let matrices = dictionary.model().atoms()?.into_iter().zip(codes.unwrap_or_default());
        for ([atoms_file, codes_file], (atoms, codes)) in exports.iter().zip(matrices) {
            write_matrix(atoms_file, &Features::from(atoms.clone()), None)?;
            write_matrix(codes_file, &Features::from(codes), None)?;
        }
        // An update that is under way would put the old model back.
        let _lock = self.model.is_file().then(|| FileLock::acquire(&self.model)).transpose()?;
        let model = Model::Dictionary(Box::new(dictionary));
        SavedModel {
            model,
            first_indices: files.first_indices(),
            media: media.as_ref().map(Samples::recipe),
        }
        .save(&self.model)?;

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

    /// Creates the folder of `--export`, and names each view's two files in it.
    fn prepare_exports<'a>(
        &self,
        views: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<[PathBuf; 2]>> {
        let Some(folder) = self.export.as_deref() else { return Ok(Vec::new()) };
        create_folder(folder)?;
        let files = |name| ["atoms", "codes"].map(|part| folder.join(format!("{name}.{part}.npy")));
        Ok(views.map(files).collect())
    }
}

impl Data {
    pub(super) fn files(&self) -> impl Iterator<Item = &Path> {
        let arrays = self.views.paths().chain(&self.labels).map(ArrayPath::file);
        arrays.chain(self.tree.as_deref()).chain(self.media.path())
    }

    /// The views that there may be. Which of them media have is known only once they are read.
    fn view_names(&self) -> impl Iterator<Item = &str> {
        let of_media = self.media.path().into_iter().flat_map(|_| View::ALL.map(View::name));
        self.views.names().chain(of_media)
    }

    pub(super) fn reader(&self) -> Reader {
        let reader = self.id.reader().set_aside(&self.tree.as_deref().map(ArrayPath::from));
        self.views.set_aside(reader).role(Role::Labels, &self.labels)
    }

    pub(super) fn read(&self, reader: &mut Reader, console: &Console) -> Result<Loaded> {
        let tree = self.tree.as_deref().map(read_tree).transpose()?;
        let Some(path) = self.media.path() else {
            let files = ViewFiles::open(&self.views, reader)?;
            return Ok(Loaded {
                files,
                labels: labels(self.labels.as_ref(), None, reader)?,
                tree,
                media: None,
            });
        };
        let extractor = self.media.extractor(None)?;
        let samples = read(list(path)?, &extractor, &Views::all(), Labelling::Needed, console)?;
        let tree = if tree.is_some() { tree } else { samples.tree()? };
        Ok(Loaded {
            files: ViewFiles::of_media(&samples),
            labels: samples.labels()?,
            tree,
            media: Some(samples),
        })
    }
}

impl Settings {
    pub(super) fn options(&self, memory: Memory, seed: u64) -> Options {
        Options {
            preset: self.preset,
            atoms: self.atoms,
            tree_penalty: self.tree_penalty,
            ridge: self.ridge,
            node_weights: self.node_weights,
            scale: self.scale,
            iterations: self.iterations,
            tol: self.tol,
            landmarks: self.landmarks,
            neighbours: self.neighbours,
            batch_size: self.batch_size,
            memory: Some(memory),
            seed,
            keep_codes: false,
        }
    }
}
