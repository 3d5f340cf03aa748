//! An encoder's files, from a folder or from the Hub.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::de::DeserializeOwned;
use tutelage_core::Monitor;

use crate::hub::Repository;
use crate::{Encoder, Error, Result, View, digest};

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const WEIGHTS: &str = "model.safetensors";
pub(crate) const PREPROCESSOR: &str = "preprocessor_config.json";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const POOLING: &str = "1_Pooling/config.json";

/// The commits that these names stand for, so that their features never change.
const PINNED: [(&str, &str); 5] = [
    ("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"),
    ("google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"),
    ("openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"),
    ("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"),
    (
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ),
];

/// The architectures that are implemented.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Dinov2,
    Siglip,
    Whisper,
    Bert,
}

impl Family {
    /// The families that give `view`, each with its `model_type`.
    fn giving(view: View) -> &'static [(&'static str, Self)] {
        match view {
            View::Picture => &[("dinov2", Self::Dinov2), ("siglip", Self::Siglip)],
            View::Sound => &[("whisper", Self::Whisper)],
            View::Text => &[("bert", Self::Bert)],
        }
    }

    /// The files that its features depend on.
    fn files(self) -> &'static [&'static str] {
        match self {
            Self::Dinov2 | Self::Siglip => &[CONFIG, PREPROCESSOR, WEIGHTS],
            Self::Whisper => &[CONFIG, WEIGHTS],
            Self::Bert => &[CONFIG, TOKENIZER, POOLING, WEIGHTS],
        }
    }
}

#[derive(Debug)]
enum Source {
    Folder(PathBuf),
    Hub(Repository),
}

/// The files of one encoder.
#[derive(Debug)]
pub(crate) struct Files {
    name: String,
    source: Source,
    monitor: Monitor,
}

impl Files {
    /// Also returns a name that finds the same files from any folder, and at any time.
    fn locate(name: &str, view: View, monitor: &Monitor) -> Result<(Self, String)> {
        let (source, lasting) = if Path::new(name).is_dir() {
            let folder = std::path::absolute(name).map_err(|cause| Error::encoder(name, cause))?;
            (Source::Folder(folder.clone()), folder.to_string_lossy().into_owned())
        } else {
            let (model, revision) =
                name.split_once('@').map_or((name, None), |(m, r)| (m, Some(r)));
            // Sentence encoders commonly go by their short names.
            let is_short = view == View::Text && !model.contains('/');
            let model = format!("{}{model}", if is_short { "sentence-transformers/" } else { "" });
            let pinned = PINNED.iter().find(|(name, _)| *name == model).map(|(_, commit)| *commit);
            let repository = Repository::open(&model, revision.or(pinned).unwrap_or("main"))?;
            let lasting = format!("{model}@{}", repository.commit());
            (Source::Hub(repository), lasting)
        };
        Ok((Self { name: name.into(), source, monitor: monitor.clone() }, lasting))
    }

    /// The place of a file that the model may lack.
    pub(crate) fn find(&self, file: &str) -> Result<Option<PathBuf>> {
        match &self.source {
            Source::Folder(folder) => Ok(Some(folder.join(file)).filter(|path| path.is_file())),
            Source::Hub(repository) => repository.file(file, &self.monitor),
        }
    }

    /// The place of a file that the model must have.
    pub(crate) fn path(&self, file: &str) -> Result<PathBuf> {
        self.find(file)?.ok_or_else(|| self.error(format!("it has no {file}")))
    }

    pub(crate) fn json<T: DeserializeOwned>(&self, file: &str) -> Result<T> {
        let bytes = fs::read(self.path(file)?).map_err(|cause| self.error_in(file, cause))?;
        serde_json::from_slice(&bytes).map_err(|cause| self.error_in(file, cause))
    }

    pub(crate) fn error(&self, cause: impl Display) -> Error {
        Error::encoder(&self.name, cause)
    }

    pub(crate) fn error_in(&self, file: &str, cause: impl Display) -> Error {
        self.error(format!("{file}: {cause}"))
    }

    fn family(&self, view: View) -> Result<Family> {
        #[derive(serde::Deserialize)]
        struct Config {
            model_type: String,
        }
        let (found, known) = (self.json::<Config>(CONFIG)?.model_type, Family::giving(view));
        let family = known.iter().find(|(name, _)| *name == found).map(|&(_, family)| family);
        family.ok_or_else(|| {
            let known = known.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(" or ");
            self.error(format!("it is a {found} model, and the {view} needs a {known} model"))
        })
    }

    fn digest(&self, family: Family) -> Result<String> {
        let of = |&file: &&str| match self.find(file)? {
            Some(path) => digest_of(&path).map_err(|cause| self.error_in(file, cause)),
            None => Ok(String::new()),
        };
        Ok(digest::of_parts(&family.files().iter().map(of).collect::<Result<Vec<_>>>()?))
    }
}

/// The Hub's cache names large files by their digests, which spares reading them.
fn digest_of(path: &Path) -> io::Result<String> {
    let target = path.canonicalize()?;
    let is_blob = target.parent().is_some_and(|folder| folder.ends_with("blobs"));
    match target.file_name().and_then(|name| name.to_str()) {
        Some(name) if is_blob && digest::is_hex(name, 64) => Ok(name.into()),
        _ => digest::of_file(path),
    }
}

/// An encoder whose files are at hand, and are the ones that were asked for.
#[derive(Debug)]
pub(crate) struct Checkpoint {
    pub(crate) files: Files,
    pub(crate) family: Family,
    pub(crate) digest: String,
    lasting_name: String,
}

impl Checkpoint {
    pub(crate) fn open(encoder: &Encoder, view: View, monitor: &Monitor) -> Result<Self> {
        let (files, lasting_name) = Files::locate(&encoder.name, view, monitor)?;
        // The family is checked first, so that no weights are downloaded in vain.
        let family = files.family(view)?;
        let digest = files.digest(family)?;
        if encoder.digest.as_ref().is_some_and(|expected| *expected != digest) {
            return Err(
                files.error("its weights differ from those that the model was trained with")
            );
        }
        Ok(Self { files, family, digest, lasting_name })
    }

    /// The encoder that stands for these weights and no others.
    pub(crate) fn pinned(&self) -> Encoder {
        Encoder { name: self.lasting_name.clone(), digest: Some(self.digest.clone()) }
    }
}
