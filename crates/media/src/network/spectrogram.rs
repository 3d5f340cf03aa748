//! The log-mel spectrogram that Whisper reads.

use std::f64::consts::TAU;

use tutelage_core::Dense;
use tutelage_linalg::{product, view};

use crate::decode::SAMPLE_RATE;

/// The samples in a frame, and from one frame to the next.
const FRAME: usize = 400;
const HOP: usize = 160;
const FREQUENCIES: usize = FRAME / 2 + 1;
/// Whisper keeps this many powers of ten below the loudest value.
const RANGE: f32 = 8.0;

pub(super) struct Spectrogram {
    /// The Fourier transform under a Hann window, with a cosine and a sine for each frequency.
    /// At this size a product costs little beside the network.
    transform: Dense<'static, f32>,
    /// Each frequency's weight in each band.
    filters: Dense<'static, f32>,
}

impl Spectrogram {
    pub(super) fn new(bands: usize) -> Self {
        let transform = Dense::from_fn(FRAME, 2 * FREQUENCIES, |sample, column| {
            let turn = TAU * sample as f64 / FRAME as f64;
            let (sine, cosine) = (turn * (column / 2) as f64).sin_cos();
            ((1.0 - turn.cos()) / 2.0 * [cosine, sine][column % 2]) as f32
        });
        let highest = to_mel(SAMPLE_RATE as f64 / 2.0);
        let edge = |at: usize| to_hertz(highest * at as f64 / (bands + 1) as f64);
        let filters = Dense::from_fn(FREQUENCIES, bands, |frequency, band| {
            let hertz = (frequency * SAMPLE_RATE) as f64 / FRAME as f64;
            let [low, peak, high] = [band, band + 1, band + 2].map(edge);
            let triangle = ((hertz - low) / (peak - low)).min((high - hertz) / (high - peak));
            (triangle.max(0.0) * 2.0 / (high - low)) as f32
        });
        Self { transform, filters }
    }

    /// A row for each hundredth of a second, and a column for each band.
    pub(super) fn of(&self, samples: &[f32]) -> Dense<'static, f32> {
        let length = samples.len().max(FRAME);
        let frames = Dense::from_fn(length / HOP, FRAME, |frame, offset| {
            // Frames are centred, and the sound is mirrored at its ends.
            let at = (frame * HOP + offset).abs_diff(FRAME / 2);
            samples.get(at.min(2 * (length - 1) - at)).copied().unwrap_or(0.0)
        });
        let waves = product(view(&frames), view(&self.transform));
        let power = Dense::from_fn(waves.rows(), FREQUENCIES, |frame, frequency| {
            waves.row(frame)[2 * frequency].powi(2) + waves.row(frame)[2 * frequency + 1].powi(2)
        });
        let levels = product(view(&power), view(&self.filters)).map(|band| band.max(1e-10).log10());
        let floor = levels.values().iter().copied().fold(f32::MIN, f32::max) - RANGE;
        levels.map(|level| (level.max(floor) + 4.0) / 4.0)
    }
}

/// Slaney's mel scale is linear up to this frequency and mel, and logarithmic above.
const KNEE: (f64, f64) = (1000.0, 15.0);

fn to_mel(hertz: f64) -> f64 {
    if hertz < KNEE.0 { hertz / KNEE.0 * KNEE.1 } else { KNEE.1 + 27.0 * (hertz / KNEE.0).log(6.4) }
}

fn to_hertz(mel: f64) -> f64 {
    if mel < KNEE.1 { mel / KNEE.1 * KNEE.0 } else { KNEE.0 * 6.4_f64.powf((mel - KNEE.1) / 27.0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tone_is_loudest_in_its_band() {
        for hertz in [300.0, 1000.0, 5000.0] {
            let phase = |sample: usize| TAU * hertz * sample as f64 / SAMPLE_RATE as f64;
            let tone: Vec<f32> = (0..SAMPLE_RATE).map(|at| phase(at).sin() as f32).collect();
            let bands = Spectrogram::new(80).of(&tone);
            assert_eq!(bands.rows(), 100);
            let loudest = (0..80).max_by(|&a, &b| bands.row(50)[a].total_cmp(&bands.row(50)[b]));
            let expected = 81.0 * to_mel(hertz) / to_mel(8000.0) - 1.0;
            assert!((loudest.unwrap() as f64 - expected).abs() < 1.0, "{hertz} Hz");
        }
    }
}
