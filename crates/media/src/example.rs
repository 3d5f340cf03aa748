//! Generated pictures with captions, to try a program on without a download.

use std::fs;
use std::io::{self, Cursor};
use std::path::Path;

use image::{ImageFormat, RgbImage};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{Result, write_tiny_encoders};

/// The folders that [`write_example`] writes, and what each holds.
pub const EXAMPLE_FOLDERS: [(&str, &str); 3] = [
    ("searches", "discs in a folder for each colour, with captions; a sixth are misplaced"),
    ("home", "other discs, each in its right folder"),
    ("encoders", "tiny random networks, which stand in for pretrained ones"),
];

/// Each class's branch, name and colour.
const CLASSES: [(&str, &str, [u8; 3]); 3] = [
    ("warm", "red", [220, 30, 30]),
    ("warm", "yellow", [230, 220, 40]),
    ("cool", "blue", [30, 60, 220]),
];

/// Writes the [`EXAMPLE_FOLDERS`] in `folder`.
pub fn write_example(folder: &Path, seed: u64) -> Result<()> {
    let [searches, home, encoders] = EXAMPLE_FOLDERS.map(|(name, _)| folder.join(name));
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut write_discs = || -> io::Result<()> {
        for (class, (branch, name, colour)) in CLASSES.into_iter().enumerate() {
            let (found, own) = (searches.join(branch).join(name), home.join(name));
            fs::create_dir_all(&found)?;
            fs::create_dir_all(&own)?;
            for number in 1..=18 {
                let (_, truth, colour) =
                    CLASSES[(class + usize::from(number % 6 == 0)) % CLASSES.len()];
                fs::write(found.join(format!("{number}.png")), disc(colour, random)?)?;
                fs::write(found.join(format!("{number}.txt")), format!("a {truth} disc\n"))?;
            }
            for number in 1..=4 {
                fs::write(own.join(format!("{number}.png")), disc(colour, random)?)?;
            }
        }
        Ok(())
    };
    write_discs().map_err(|cause| tutelage_io::Error::Output { path: folder.into(), cause })?;
    write_tiny_encoders(&encoders).map(drop)
}

/// A PNG of a disc somewhere on grey.
fn disc(colour: [u8; 3], random: &mut impl Rng) -> io::Result<Vec<u8>> {
    let [left, top, radius] =
        [26..38, 26..38, 20..28].map(|range| random.random_range::<u32, _>(range));
    let grey = [random.random_range(100..156); 3];
    let is_inside =
        |x: u32, y: u32| x.abs_diff(left).pow(2) + y.abs_diff(top).pow(2) < radius.pow(2);
    let picture =
        RgbImage::from_fn(64, 64, |x, y| if is_inside(x, y) { colour } else { grey }.into());
    let mut png = Cursor::new(Vec::new());
    picture.write_to(&mut png, ImageFormat::Png).map_err(io::Error::other)?;
    Ok(png.into_inner())
}
