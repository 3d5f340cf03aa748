//! A dictionary's round trip, and files whose checksum is right although their contents are not.

use tutelage_core::{Dense, Features, Labels, Monitor};

use crate::Preset;
use crate::dictionary::{self, Dictionary, Options, View};

fn saved(model: &Dictionary) -> Vec<u8> {
    bincode::serde::encode_to_vec(super::Dictionary::from(model), bincode::config::standard())
        .unwrap()
}

fn loaded(bytes: &[u8]) -> Option<Dictionary> {
    let config = bincode::config::standard().with_limit::<{ 1 << 24 }>();
    let (saved, _): (super::Dictionary, _) =
        bincode::serde::decode_from_slice(bytes, config).ok()?;
    saved.try_into().ok()
}

#[test]
fn a_model_returns_whole_and_a_damaged_one_is_refused_or_else_works() {
    let dense = Dense::from_fn(5, 3, |row, at| ((row + 2) * (at + 3) % 7) as f64);
    let sparse = Dense::from_fn(5, 17, |row, at| f64::from(row == at));
    let (dense, sparse) = (Features::from(dense), Features::from(sparse));
    let (views, monitor) = ([View::new("a", &dense), View::new("b", &sparse)], Monitor::default());
    let [first, later] =
        [["x", "y", "x", "y", "x"], ["x", "y", "z", "y", "z"]].map(|it| Labels::new(it).unwrap());
    for preset in [None, Some(Preset::Paper)] {
        let (atoms, landmarks, batch_size) = (Some(2), Some(4), Some(3));
        let options = Options { preset, atoms, landmarks, batch_size, ..Options::default() };
        let mut model =
            dictionary::train(&views, &first, None, &options, &monitor).unwrap().dictionary;
        model.update(&views, &later, &monitor).unwrap();
        let (bytes, mut refused) = (saved(&model), 0);
        let scores = |model: &Dictionary| model.predict(&views, &monitor).map(|it| it.scores);
        assert_eq!(scores(&loaded(&bytes).unwrap()).unwrap(), scores(&model).unwrap());
        assert!(saved(&loaded(&bytes).unwrap()) == bytes);

        for (at, change) in (0..bytes.len()).flat_map(|at| [(at, 1), (at, 255)]) {
            let mut damaged = bytes.clone();
            damaged[at] = damaged[at].wrapping_add(change);
            match loaded(&damaged) {
                None => refused += 1,
                // Either outcome will do, but not a panic.
                Some(mut model) => {
                    let _ = (model.summary(), model.encode_sparsely(&views, None, 1, &monitor));
                    let _ = model.update(&views, &later, &monitor);
                }
            }
        }
        assert!(refused > 100);
    }
}
