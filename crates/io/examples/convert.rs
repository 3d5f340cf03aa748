//! Converts any matrix to `.npy` or CSV: `convert clips.mat:X clips.npy`.

use std::error::Error;
use std::path::Path;

use tutelage_io::{read_array, write_matrix};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, from, to] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: convert FILE[:PART] OUTPUT".into());
    };
    Ok(write_matrix(Path::new(to), &read_array(&from.parse()?)?, None)?)
}
