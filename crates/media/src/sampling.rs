//! From a file to one vector for each of its segments.

use std::path::Path;

use rayon::prelude::*;
use tutelage_core::Monitor;

use crate::checkpoint::Checkpoint;
use crate::decode::{self, Contents, Track};
use crate::network::{PictureNetwork, SoundNetwork, unit};
use crate::timeline::{Span, passes, segments};
use crate::{Error, Result, Settings, View, cache};

/// One view of one file.
#[derive(Clone, Debug)]
pub(crate) struct Embedding {
    /// The seconds that were found. A still picture has none.
    pub(crate) duration: f64,
    /// Each segment's vector, one after another.
    pub(crate) values: Vec<f32>,
}

impl Embedding {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        [&self.duration.to_le_bytes()[..], &cache::to_bytes(&self.values)].concat()
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (duration, values) = bytes.split_first_chunk()?;
        Some(Self { duration: f64::from_le_bytes(*duration), values: cache::from_bytes(values) })
    }
}

enum Network {
    Picture(PictureNetwork),
    Sound(Box<SoundNetwork>),
}

/// Applies one network to the frames or windows of files.
pub(crate) struct Sampler<'a> {
    network: Network,
    view: View,
    settings: &'a Settings,
    monitor: &'a Monitor,
}

impl<'a> Sampler<'a> {
    pub(crate) fn load(
        checkpoint: &Checkpoint,
        view: View,
        settings: &'a Settings,
        monitor: &'a Monitor,
    ) -> Result<Self> {
        let network = match view {
            View::Sound => Network::Sound(SoundNetwork::load(checkpoint)?.into()),
            _ => Network::Picture(PictureNetwork::load(checkpoint)?),
        };
        Ok(Self { network, view, settings, monitor })
    }

    pub(crate) fn embed(&self, path: &Path, contents: Contents) -> Result<Embedding> {
        let missing = || Error::Undecodable(format!("none of its {} can be decoded", self.view));
        if let (Contents::Still, Network::Picture(network)) = (contents, &self.network) {
            let values = network.embed(&decode::read_picture(path)?)?;
            return Ok(Embedding { duration: 0.0, values });
        }
        let mut track = contents.track(self.view).ok_or_else(missing)?;
        let mut sums = self.sums(path, track)?;
        if !sums.is_complete {
            // The header was wrong, as it is in a download that was cut short.
            track = track.measured(path, self.monitor)?;
            sums = self.sums(path, track)?;
        }
        // A segment in which no frame starts still shows the one before it.
        let mut last = sums.vectors.iter().find(|sum| !sum.is_empty()).ok_or_else(missing)?;
        let values = sums.vectors.iter().flat_map(|sum| {
            last = if sum.is_empty() { last } else { sum };
            unit(last.clone())
        });
        Ok(Embedding { duration: track.duration, values: values.collect() })
    }

    /// Divides each segment into equal cells, and adds up what the cells give.
    fn sums(&self, path: &Path, track: Track) -> Result<Sums> {
        let (segments, frames) =
            (segments(track.duration, self.settings.segment)?, self.settings.frames);
        let (count, longest): (&dyn Fn(&Span) -> usize, _) = match self.network {
            Network::Picture(_) => (&|_| frames, decode::SEEK_COST),
            Network::Sound(_) => (
                &|span| ((span.length() / decode::WINDOW).ceil() as usize).clamp(1, frames),
                decode::WINDOW,
            ),
        };
        let cells: Vec<Span> = segments.iter().flat_map(|span| span.divide(count(span))).collect();
        let passes: Vec<_> = passes(&cells, longest).collect();
        let found: Vec<_> =
            passes.par_iter().map(|cells| self.pass(path, track, cells)).collect::<Result<_>>()?;

        let mut sums = Sums { vectors: vec![Vec::new(); segments.len()], is_complete: true };
        for (cells, vectors) in passes.into_iter().zip(found) {
            sums.is_complete &= vectors.len() == cells.len();
            for (cell, vector) in cells.iter().zip(vectors) {
                let sum =
                    &mut sums.vectors[segments.partition_point(|span| span.end < cell.centre())];
                sum.resize(vector.len(), 0.0);
                sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += value);
            }
        }
        Ok(sums)
    }

    fn pass(&self, path: &Path, track: Track, cells: &[Span]) -> Result<Vec<Vec<f32>>> {
        match &self.network {
            Network::Picture(network) => {
                let frames = decode::frames(path, track, cells, self.monitor)?;
                map_in_order(frames, |frame| network.embed(&frame))
            }
            Network::Sound(network) => {
                let windows = decode::windows(path, track, cells, self.monitor)?;
                map_in_order(windows, |samples| network.embed(&samples))
            }
        }
    }
}

struct Sums {
    /// One for each segment. It is empty if the segment gave nothing.
    vectors: Vec<Vec<f32>>,
    /// Whether every cell gave a vector.
    is_complete: bool,
}

/// Embeds items as they are decoded, on any threads that have no file of their own.
fn map_in_order<T: Send>(
    items: impl Iterator<Item = Result<T>> + Send,
    embed: impl Fn(T) -> Result<Vec<f32>> + Sync,
) -> Result<Vec<Vec<f32>>> {
    let numbered = items.enumerate().par_bridge().map(|(at, item)| Ok((at, embed(item?)?)));
    let mut vectors: Vec<_> = numbered.collect::<Result<_>>()?;
    vectors.sort_unstable_by_key(|&(at, _)| at);
    Ok(vectors.into_iter().map(|(_, vector)| vector).collect())
}
