//! Seeded synthetic data for both systems. Nothing here comes from a real video.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use tutelage_core::Dense;

/// Each event, and the words that captions of it favour.
const EVENTS: [(&str, [&str; 5]); 4] = [
    ("birthday", ["cake", "candles", "presents", "balloons", "surprise"]),
    ("parade", ["floats", "marching", "street", "flags", "drums"]),
    ("picnic", ["basket", "park", "blanket", "sandwiches", "lake"]),
    ("wedding", ["bride", "groom", "vows", "rings", "bouquet"]),
];
const COMMON_WORDS: [&str; 8] = ["our", "video", "fun", "day", "family", "best", "friends", "new"];

/// Each kind of venue, and its classes.
const VENUES: [(&str, [&str; 3]); 3] = [
    ("food", ["bakery", "cafe", "diner"]),
    ("outdoors", ["beach", "garden", "trail"]),
    ("sports", ["gym", "pool", "stadium"]),
];
const VIEWS: [(&str, usize); 3] = [("visual", 48), ("audio", 16), ("text", 12)];

/// Simulated results of searching the web for four events, and home videos to recognise them in.
///
/// About a third of each query's results show another event, and the home videos' features are
/// shifted and stretched.
#[derive(Clone, Debug)]
pub struct WebSearch {
    /// A row for each result, grouped by query.
    pub features: Dense<'static, f64>,
    /// The query that found each result: its noisy label.
    pub queries: Vec<&'static str>,
    /// The event that each result really shows.
    pub truth: Vec<&'static str>,
    /// Each result's caption, which tends to describe the real event.
    pub captions: Vec<String>,
    /// A numeric view that knows as much as the captions do.
    pub privileged: Dense<'static, f64>,
    /// Home videos without labels.
    pub target: Dense<'static, f64>,
    /// Other home videos.
    pub test_features: Dense<'static, f64>,
    /// Their true events.
    pub test_labels: Vec<&'static str>,
}

impl WebSearch {
    /// Draws `per_event` results, target rows and test rows for each event.
    pub fn generate(per_event: usize, columns: usize, seed: u64) -> Self {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let (events, spread) = (EVENTS.len(), 2.0 / (columns as f64).sqrt());
        let (centres, topics) = (normal(events, columns, spread, rng), normal(events, 8, 1.0, rng));
        let queries: Vec<usize> = (0..events * per_event).map(|row| row / per_event).collect();
        // A search confuses each event with one other in particular.
        let shown = |&query: &usize| (query + usize::from(rng.random_bool(0.35))) % events;
        let truth: Vec<usize> = queries.iter().map(shown).collect();

        let caption = |&event: &usize| {
            let word = |_| {
                let words = if rng.random_bool(0.5) { &EVENTS[event].1[..] } else { &COMMON_WORDS };
                words.choose(rng).copied().unwrap_or_default()
            };
            (0..6).map(word).collect::<Vec<_>>().join(" ")
        };
        let captions = truth.iter().map(caption).collect();

        let camera = normal(2, columns, 1.0, rng);
        let at_home: Vec<usize> = (0..events * per_event).map(|row| row % events).collect();
        let mut home_videos = || {
            let clean = around(&centres, &at_home, rng);
            Dense::from_fn(clean.rows(), columns, |row, j| {
                clean.row(row)[j] * (0.2 * camera.row(0)[j]).exp() + 0.7 * camera.row(1)[j]
            })
        };
        let names = |classes: &[usize]| classes.iter().map(|&event| EVENTS[event].0).collect();
        Self {
            target: home_videos(),
            test_features: home_videos(),
            test_labels: names(&at_home),
            features: around(&centres, &truth, rng),
            privileged: around(&topics, &truth, rng),
            queries: names(&queries),
            truth: names(&truth),
            captions,
        }
    }
}

/// Simulated short videos with three views, from nine venues of three kinds.
#[derive(Clone, Debug)]
pub struct Venues {
    /// Each view's name and rows.
    pub views: Vec<(&'static str, Dense<'static, f64>)>,
    /// Each row's venue. The venues take turns, so any run of rows is a balanced sample.
    pub labels: Vec<&'static str>,
    /// The path to each venue, as a line of a tree file.
    pub tree: Vec<String>,
}

impl Venues {
    /// Draws `rows` videos.
    pub fn generate(rows: usize, seed: u64) -> Self {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let venues = VENUES.iter().enumerate();
        let venues: Vec<(usize, &str)> =
            venues.flat_map(|(kind, (_, names))| names.map(|name| (kind, name))).collect();
        let classes: Vec<usize> = (0..rows).map(|row| row % venues.len()).collect();
        let view = |&(name, columns): &(&'static str, usize)| {
            let spread = 1.3 / (columns as f64).sqrt();
            let shared = normal(VENUES.len(), columns, spread, rng);
            let own = normal(venues.len(), columns, spread, rng);
            let centres = Dense::from_fn(venues.len(), columns, |venue, j| {
                shared.row(venues[venue].0)[j] + own.row(venue)[j]
            });
            (name, around(&centres, &classes, rng))
        };
        Self {
            views: VIEWS.iter().map(view).collect(),
            labels: classes.iter().map(|&venue| venues[venue].1).collect(),
            tree: venues
                .iter()
                .map(|&(kind, name)| format!("{} > {name}", VENUES[kind].0))
                .collect(),
        }
    }
}

fn normal(rows: usize, columns: usize, deviation: f64, rng: &mut impl Rng) -> Dense<'static, f64> {
    Dense::from_fn(rows, columns, |_, _| deviation * rng.sample::<f64, _>(StandardNormal))
}

/// A row of unit noise around the centre of each of `classes`.
fn around(centres: &Dense<f64>, classes: &[usize], rng: &mut impl Rng) -> Dense<'static, f64> {
    Dense::from_fn(classes.len(), centres.columns(), |row, j| {
        centres.row(classes[row])[j] + rng.sample::<f64, _>(StandardNormal)
    })
}
