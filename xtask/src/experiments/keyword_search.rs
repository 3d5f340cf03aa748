//! A real keyword search of a shop's titles, with all that it wrongly finds.

use anyhow::Result;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tutelage_core::{Features, Labels, Monitor};
use tutelage_pipeline::Privileged;
use tutelage_pipeline::media::{MediaOptions, caption_evidence};

use super::noisy::Noisy;
use crate::experiment::{Experiment, Findings, Run, Table};

pub(super) const EXPERIMENT: Experiment = Experiment {
    name: "keyword-search",
    about: "Captions and the classes' names on a real search; downloads a text encoder",
    data: &["shop"],
    seeds: 3,
    measure,
};

/// Words to search the titles for, each with the kind of product that is wanted.
type Queries = [(&'static str, &'static str); 10];

const SEARCHES: [(&str, Queries); 2] = [
    (
        "a third wrong",
        [
            ("top", "Tops"),
            ("sandal", "Sandals"),
            ("dress", "Dresses"),
            ("bra", "Bra"),
            ("cap", "Caps"),
            ("jean", "Jeans"),
            ("short", "Shorts"),
            ("formal", "Formal Shoes"),
            ("casual", "Casual Shoes"),
            ("track", "Track Pants"),
        ],
    ),
    (
        "half wrong",
        [
            ("shirt", "Shirts"),
            ("sport", "Sports Shoes"),
            ("ring", "Ring"),
            ("tie", "Ties"),
            ("flat", "Flats"),
            ("bag", "Handbags"),
            ("lip", "Lipstick"),
            ("kurt", "Kurtas"),
            ("sweat", "Sweatshirts"),
            ("vest", "Innerwear Vests"),
        ],
    ),
];
const BACKGROUND: &str = "none";
const HITS: usize = 120;
const BACKGROUND_ROWS: usize = 400;
const TEST_SHARE: f64 = 0.35;

struct Shop {
    pictures: Features<'static>,
    titles: Vec<String>,
    kinds: Vec<String>,
}

impl Shop {
    /// The task, and its training rows' titles. A product goes to the first query that finds it.
    fn search(&self, queries: &Queries, seed: u64) -> Result<(Noisy, Vec<String>)> {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (test, mut free): (Vec<_>, Vec<_>) =
            (0..self.titles.len()).partition(|_| rng.random_bool(TEST_SHARE));
        free.shuffle(&mut rng);
        let titles: Vec<_> = self.titles.iter().map(|title| title.to_lowercase()).collect();
        let mut found = Vec::new();
        for &(word, kind) in queries {
            let hits = free.extract_if(.., |&mut row| titles[row].contains(word)).take(HITS);
            found.extend(hits.map(|row| (row, kind)));
        }
        free.retain(|&row| queries.iter().all(|(word, _)| !titles[row].contains(word)));
        found.extend(free.into_iter().take(BACKGROUND_ROWS).map(|row| (row, BACKGROUND)));

        let (rows, given): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        let wanted = |&row: &usize| {
            queries.iter().map(|query| query.1).find(|&kind| kind == self.kinds[row])
        };
        let truth =
            |rows: &[usize]| Labels::new(rows.iter().map(|row| wanted(row).unwrap_or(BACKGROUND)));
        let task = Noisy {
            features: self.pictures.select(&rows),
            given: Labels::new(given)?,
            truth: truth(&rows)?,
            test: self.pictures.select(&test),
            test_truth: truth(&test)?,
            background: Some(BACKGROUND),
            figure: |figures| figures.mean_average_precision.unwrap_or(f64::NAN),
        };
        Ok((task, rows.iter().map(|&row| self.titles[row].clone()).collect()))
    }
}

fn measure(run: &Run) -> Result<Findings> {
    let shop = Shop {
        pictures: run.array("shop/features.npy")?,
        titles: run.texts("shop/products.csv", "title")?,
        kinds: run.texts("shop/products.csv", "kind")?,
    };
    let extractor = MediaOptions::default().extractor(None)?;
    let title = "Mean average precision (%), and the AUC (%) with which the audit ranks the wrong hits first.";
    let mut table = Table::new(title, "Method", 1);
    let names = run.cases(&SEARCHES.map(|search| search.0))?;
    for (name, queries) in SEARCHES.iter().filter(|search| names.contains(&search.0)) {
        for seed in run.seeds() {
            let (task, captions) = shop.search(queries, seed)?;
            let step = |method| format!("{name}, {method}, seed {seed}");
            let svm = run.step(&step("tuned SVM"), || task.svm(&task.given, seed))?;
            table.add("tuned SVM", name, svm);
            for (method, has_names) in [("auto + text", false), ("auto + text + encoder", true)] {
                let [score, auc] = run.step(&step(method), || {
                    let mut data = task.data(&task.given);
                    if has_names {
                        let (labels, monitor) = (&task.given, &Monitor::default());
                        let names = caption_evidence(
                            &captions,
                            labels,
                            task.background,
                            &extractor,
                            monitor,
                        )?;
                        data.evidence.extend(names);
                    }
                    data.privileged = Some(Privileged::Text(captions.clone()));
                    task.auto(&data, seed)
                })?;
                table.add(method, name, score);
                table.add(method, &format!("{name}, audit"), auc);
            }
            let oracle = "tuned SVM, true labels";
            table.add(oracle, name, run.step(&step(oracle), || task.svm(&task.truth, seed))?);
        }
    }
    Ok(Findings { tables: vec![table], ..Findings::default() })
}
