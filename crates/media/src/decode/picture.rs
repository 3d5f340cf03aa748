//! Still pictures, as a viewer shows them.

use std::io::Cursor;
use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageReader, Limits, Rgb, RgbImage};

use crate::{Error, Result};

/// The most pixels of a picture. A phone's 108 megapixels fit.
const MOST_PIXELS: u64 = 120_000_000;
/// The most pixels along a side, as in JPEG. It bounds the memory that resizing takes.
pub(super) const LONGEST_SIDE: u32 = 65_535;
/// The most bytes of its file, and of its decoded pixels at 16 bits in four channels.
const MOST_BYTES: u64 = 8 * MOST_PIXELS;

/// Decodes a picture, turns it upright, and lays it on white if it is transparent.
pub(crate) fn read_picture(path: &Path) -> Result<RgbImage> {
    if path.metadata().is_ok_and(|metadata| metadata.len() > MOST_BYTES) {
        return Err(Error::Undecodable(format!("it is past the limit of {MOST_BYTES} bytes")));
    }
    let bytes = std::fs::read(path).map_err(Error::undecodable)?;
    if is_cut_jpeg(&bytes) {
        return Err(Error::undecodable("the JPEG is cut short"));
    }
    let mut limits = Limits::default();
    limits.max_alloc = Some(MOST_BYTES);
    let reader = ImageReader::new(Cursor::new(&bytes)).with_guessed_format();
    let mut reader = reader.map_err(Error::undecodable)?;
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(Error::undecodable)?;
    let (width, height) = decoder.dimensions();
    if !(1..=MOST_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
        return Err(Error::Undecodable(format!(
            "it has {width} × {height} pixels, and the limit is {MOST_PIXELS} in all"
        )));
    }
    if width.max(height) > LONGEST_SIDE {
        let reason = format!("a side of it is past the limit of {LONGEST_SIDE} pixels");
        return Err(Error::Undecodable(reason));
    }
    let orientation = decoder.orientation().map_err(Error::undecodable)?;
    let mut picture = DynamicImage::from_decoder(decoder).map_err(Error::undecodable)?;
    picture.apply_orientation(orientation);
    Ok(if picture.has_alpha() { on_white(picture) } else { picture.into_rgb8() })
}

fn on_white(picture: DynamicImage) -> RgbImage {
    let picture = picture.into_rgba8();
    RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [red, green, blue, alpha] = picture.get_pixel(x, y).0.map(u16::from);
        Rgb([red, green, blue].map(|level| (255 - (255 - level) * alpha / 255) as u8))
    })
}

/// Whether a JPEG lacks its end marker. The decoder would fill the rest with grey, in silence.
fn is_cut_jpeg(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    let Some(mut rest) = bytes.strip_prefix(&[0xff, 0xd8]) else { return false };
    // The segments before the first scan may hold a thumbnail, which has an end marker of its own.
    while let &[0xff, kind, high, low, ..] = rest
        && !matches!(kind, START_OF_SCAN | 0xff)
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).rev().any(|pair| pair == [0xff, 0xd9])
}
