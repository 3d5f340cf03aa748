//! Every family on every backend, against the outputs of transformers for the same weights.

use std::collections::HashMap;

use candle_core::Device;
use tutelage_core::Monitor;

use super::*;
use crate::{Encoder, View};

/// Written by `tests/fixtures/reference.py`, which has the same inputs.
const REFERENCE: &str = include_str!("../../tests/fixtures/reference.json");

fn outputs(backend: &Backend) -> Result<Vec<(&'static str, Vec<f32>)>> {
    let folder = tempfile::tempdir().unwrap();
    write_tiny_encoders(folder.path())?;
    let open = |name: &str, view| {
        let encoder = Encoder::new(folder.path().join(name).to_string_lossy());
        Checkpoint::open(&encoder, view, &Monitor::default())
    };
    let picture =
        RgbImage::from_fn(90, 61, |x, y| [2 * x, 4 * y, x * y / 22].map(|v| v as u8).into());
    let chirp: Vec<f32> =
        (0..8000).map(|at| (0.5 * (f64::from(at).powi(2) / 1e4).sin()) as f32).collect();
    let see = |name| {
        PictureNetwork::load_on(&open(name, View::Picture)?, backend.clone())?.embed(&picture)
    };
    // The second of two texts is taken, so that a batch is tested too.
    let read = |name, view| -> Result<_> {
        let network = TextNetwork::load_on(&open(name, view)?, backend.clone())?;
        Ok(network.embed(&["another one", "a red kite"])?.remove(1))
    };
    let hear = SoundNetwork::load_on(&open("whisper", View::Sound)?, backend.clone())?;
    Ok(vec![
        ("dinov2", see("dinov2")?),
        ("siglip", see("siglip")?),
        ("siglip text", read("siglip", View::Picture)?),
        ("whisper", hear.embed(&chirp)?),
        ("bert", read("bert", View::Text)?),
    ])
}

#[test]
fn the_networks_agree_with_transformers() {
    let reference: HashMap<String, Vec<f32>> = serde_json::from_str(REFERENCE).unwrap();
    let backends = [
        (Backend::Candle(Device::Cpu), 1e-5),
        (Backend::Vectorized, 1e-5),
        (Backend::Quantized, 2e-3),
    ];
    for (backend, tolerance) in backends {
        for (name, found) in outputs(&backend).unwrap() {
            let cosine: f32 = found.iter().zip(&reference[name]).map(|(a, b)| a * b).sum();
            assert!((1.0 - cosine).abs() < tolerance, "{name} on {backend:?}: {cosine}");
        }
    }
}
