//! Times the reading of features: `time_reading clips.npy clips.csv clips.svm`.

use std::error::Error;
use std::io::{Write, stdout};
use std::time::{Duration, Instant};

use tutelage_io::{ArrayPath, Reader};

fn main() -> Result<(), Box<dyn Error>> {
    for argument in std::env::args().skip(1) {
        let path: ArrayPath = argument.parse()?;
        let mut best = Duration::MAX;
        for _ in 0..3 {
            let start = Instant::now();
            let _matrix = Reader::default().features(&path, None)?;
            best = best.min(start.elapsed());
        }
        writeln!(stdout(), "{path}: {best:.3?} at best")?;
    }
    Ok(())
}
