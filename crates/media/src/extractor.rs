//! Runs the encoders over files and texts, through the cache.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use tutelage_core::{Dense, Monitor};

use crate::checkpoint::{Checkpoint, Family};
use crate::decode::{Contents, ensure_readable};
use crate::extraction::{Outcome, matrix};
use crate::network::TextNetwork;
use crate::sampling::{Embedding, Sampler};
use crate::{
    Cache, Encoder, Error, Extraction, Item, Result, Settings, View, cache, digest, words,
};

/// Texts that are run together: enough to repay reading the weights, and few enough for memory.
const TEXT_BATCH: usize = 16;

/// Files whose headers have been read, so that it is known which views they have.
#[derive(Debug)]
pub struct Survey<'a> {
    items: &'a [Item],
    /// Each file's digest and contents, or why it has none.
    files: Vec<Result<(String, Contents), String>>,
}

impl Survey<'_> {
    /// Whether any of the files has `view`.
    pub fn has(&self, view: View) -> bool {
        let mut readable =
            self.items.iter().zip(&self.files).filter_map(|(i, f)| Some((i, f.as_ref().ok()?)));
        readable.any(|(item, (_, contents))| match view {
            View::Text => !item.caption.trim().is_empty(),
            _ => contents.has(view),
        })
    }
}

/// Turns files and texts into features.
///
/// An encoder is downloaded only when something needs it, and loaded only when the cache lacks
/// something. Features do not depend on the number of threads.
#[derive(Clone, Debug)]
pub struct Extractor {
    settings: Settings,
    cache: Cache,
}

impl Extractor {
    /// Checks the settings. It neither downloads nor loads anything.
    pub fn new(settings: Settings, cache: Cache) -> Result<Self> {
        settings.check()?;
        Ok(Self { settings, cache })
    }

    /// The settings that it was given.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The encoder of `view` with the digest of its weights, which are downloaded if need be.
    pub fn pinned(&self, view: View, monitor: &Monitor) -> Result<Encoder> {
        Ok(Checkpoint::open(self.settings.encoder(view), view, monitor)?.pinned())
    }

    /// Finds what each file holds.
    pub fn survey<'a>(&self, items: &'a [Item], monitor: &Monitor) -> Result<Survey<'a>> {
        let files = each(items, "files read", monitor, |item| self.inspect(&item.path, monitor))?;
        Ok(Survey { items, files })
    }

    fn inspect(&self, path: &Path, monitor: &Monitor) -> Result<(String, Contents)> {
        ensure_readable(path)?;
        let digest = digest::of_file(path).map_err(Error::undecodable)?;
        let entry = self.cache.entry(&["contents", &digest]);
        if let Some(contents) = entry.read().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            return Ok((digest, contents));
        }
        let contents = Contents::of(path, monitor)?;
        if let (Contents::Tracks { .. }, Ok(bytes)) = (contents, serde_json::to_vec(&contents)) {
            entry.write(&bytes);
        }
        Ok((digest, contents))
    }

    /// The given views of the files.
    ///
    /// A file is skipped if it is broken, or if it has neither the picture nor the sound among
    /// `views`. One of those two must therefore be asked for.
    pub fn extract(
        &self,
        survey: &Survey,
        views: &[View],
        monitor: &Monitor,
    ) -> Result<Extraction> {
        let decoded: Vec<_> =
            [View::Picture, View::Sound].into_iter().filter(|v| views.contains(v)).collect();
        let lacking = match decoded[..] {
            [] => {
                return Err(tutelage_core::Error::setting(
                    "views",
                    "the picture or the sound",
                    "neither",
                )
                .into());
            }
            [view] => format!("it has no {view}"),
            _ => "it has neither picture nor sound".into(),
        };
        let start = |file: &Result<(String, Contents), String>| {
            let fault = match file {
                Ok((_, contents)) if decoded.iter().any(|&view| contents.has(view)) => None,
                Ok(_) => Some(lacking.clone()),
                Err(reason) => Some(reason.clone()),
            };
            Outcome { faults: fault.into_iter().collect(), ..Outcome::default() }
        };
        let mut outcomes: Vec<_> = survey.files.iter().map(start).collect();
        let mut settings = self.settings.clone();
        for &view in decoded.iter().filter(|&&view| survey.has(view)) {
            let checkpoint = Checkpoint::open(settings.encoder(view), view, monitor)?;
            self.embed_files(survey, view, &checkpoint, &mut outcomes, monitor)?;
            *settings.encoder_mut(view) = checkpoint.pinned();
        }
        let mut extraction = Extraction::assemble(survey.items, &outcomes, settings)?;

        let captions: Vec<_> =
            extraction.rows.iter().map(|row| &survey.items[row.item].caption).collect();
        if views.contains(&View::Text) && captions.iter().any(|caption| !caption.trim().is_empty())
        {
            let checkpoint = Checkpoint::open(&self.settings.text, View::Text, monitor)?;
            let vectors = self.embed_texts(&checkpoint, &captions, monitor)?;
            extraction.views.extend(vectors.map(|vectors| (View::Text, vectors)));
            extraction.settings.text = checkpoint.pinned();
        }
        Ok(extraction)
    }

    fn embed_files(
        &self,
        survey: &Survey,
        view: View,
        checkpoint: &Checkpoint,
        outcomes: &mut [Outcome],
        monitor: &Monitor,
    ) -> Result<()> {
        let sampling = format!("{} {:?}", self.settings.frames, self.settings.segment);
        let mut record =
            |item: usize, contents: Contents, found: Result<Embedding, String>| match found {
                Ok(embedding) => {
                    let stated = contents.track(view).map_or(0.0, |track| track.duration);
                    outcomes[item].embeddings.insert(view, (embedding, stated));
                }
                Err(reason) => outcomes[item].faults.push(reason),
            };
        let mut pending = Vec::new();
        for (item, file) in survey.files.iter().enumerate() {
            let Some((digest, contents)) = file.as_ref().ok().filter(|file| file.1.has(view))
            else {
                continue;
            };
            let sampling = if let Contents::Still = contents { "" } else { &sampling };
            let entry = self.cache.entry(&[view.name(), &checkpoint.digest, digest, sampling]);
            match entry.read().and_then(|bytes| Embedding::from_bytes(&bytes)) {
                Some(embedding) => record(item, *contents, Ok(embedding)),
                None => pending.push((item, *contents, entry)),
            }
        }
        if pending.is_empty() {
            return Ok(());
        }
        let sampler = Sampler::load(checkpoint, view, &self.settings, monitor)?;
        let found = each(&pending, &format!("{view}s"), monitor, |(item, contents, entry)| {
            let embedding = sampler.embed(&survey.items[*item].path, *contents)?;
            entry.write(&embedding.to_bytes());
            Ok(embedding)
        })?;
        for ((item, contents, _), found) in pending.into_iter().zip(found) {
            record(item, contents, found);
        }
        Ok(())
    }

    /// The sentence embedding of each text, or a row of NaN where it is blank.
    ///
    /// If all are blank, there is no matrix.
    pub fn texts(
        &self,
        texts: &[impl AsRef<str>],
        monitor: &Monitor,
    ) -> Result<Option<Dense<'static, f32>>> {
        if texts.iter().all(|text| text.as_ref().trim().is_empty()) {
            return Ok(None);
        }
        self.embed_texts(
            &Checkpoint::open(&self.settings.text, View::Text, monitor)?,
            texts,
            monitor,
        )
    }

    /// Class names in the space of `view`, where a row's dot product with each is its likeness.
    ///
    /// Names are read as [`words`]. Captions have such a space, and so have pictures under SigLIP.
    /// Other encoders give `None`.
    pub fn names(
        &self,
        names: &[impl AsRef<str>],
        view: View,
        monitor: &Monitor,
    ) -> Result<Option<Dense<'static, f32>>> {
        let checkpoint = Checkpoint::open(self.settings.encoder(view), view, monitor)?;
        let words = names.iter().map(|name| words(name.as_ref()));
        let texts: Vec<_> = match checkpoint.family {
            Family::Bert => words.collect(),
            // The tower was trained on captions, and a bare word is an unusual one.
            Family::Siglip => words.map(|words| format!("a photo of {words}.")).collect(),
            Family::Dinov2 | Family::Whisper => return Ok(None),
        };
        self.embed_texts(&checkpoint, &texts, monitor)
    }

    fn embed_texts(
        &self,
        checkpoint: &Checkpoint,
        texts: &[impl AsRef<str>],
        monitor: &Monitor,
    ) -> Result<Option<Dense<'static, f32>>> {
        let entry = |text: &str| self.cache.entry(&["text", &checkpoint.digest, text]);
        let texts: Vec<&str> = texts.iter().map(|text| text.as_ref().trim()).collect();
        let mut known = BTreeMap::new();
        for &text in texts.iter().filter(|text| !text.is_empty()) {
            known
                .entry(text)
                .or_insert_with(|| entry(text).read().map(|bytes| cache::from_bytes(&bytes)));
        }
        let pending: Vec<_> =
            known.iter().filter(|(_, vector)| vector.is_none()).map(|(&text, _)| text).collect();
        if !pending.is_empty() {
            let (network, progress) =
                (TextNetwork::load(checkpoint)?, Counter::new("texts", pending.len(), monitor));
            let embed = |batch: &[&str]| {
                let vectors = network.embed(batch)?;
                batch
                    .iter()
                    .zip(&vectors)
                    .for_each(|(text, vector)| entry(text).write(&cache::to_bytes(vector)));
                progress.add(batch.len()).map(|()| vectors)
            };
            let vectors: Vec<_> =
                pending.par_chunks(TEXT_BATCH).map(embed).collect::<Result<_>>()?;
            known.extend(pending.iter().copied().zip(vectors.into_iter().flatten().map(Some)));
        }
        let vector = |(row, text)| Some((row, known.get(text)?.as_deref()?));
        Ok(matrix(texts.len(), &texts.iter().enumerate().filter_map(vector).collect::<Vec<_>>()))
    }
}

/// Works on each file in parallel. A broken file gives its reason, and any other error ends all.
fn each<T: Sync, R: Send>(
    files: &[T],
    stage: &str,
    monitor: &Monitor,
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<Result<R, String>>> {
    let progress = Counter::new(stage, files.len(), monitor);
    let attempt = |file| {
        let outcome = match work(file) {
            Ok(found) => Ok(found),
            Err(Error::Undecodable(reason)) => Err(reason),
            Err(error) => return Err(error),
        };
        progress.add(1).map(|()| outcome)
    };
    // Files differ so much in their cost that each is a task of its own.
    files.par_iter().with_max_len(1).map(attempt).collect()
}

/// The progress of one stage, which many threads add to.
struct Counter<'a> {
    stage: &'a str,
    done: AtomicUsize,
    total: usize,
    monitor: &'a Monitor,
}

impl<'a> Counter<'a> {
    fn new(stage: &'a str, total: usize, monitor: &'a Monitor) -> Self {
        Self { stage, done: AtomicUsize::new(0), total, monitor }
    }

    fn add(&self, steps: usize) -> Result<()> {
        let done = steps + self.done.fetch_add(steps, Ordering::Relaxed);
        Ok(self.monitor.report(self.stage, done, self.total)?)
    }
}
