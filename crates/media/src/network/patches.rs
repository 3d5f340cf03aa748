//! From a picture to the rows of pixels that a vision transformer reads.

use candle_core::{Device, Error, Result, Tensor, bail};
use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use image::RgbImage;
use serde::Deserialize;

/// The longest side that an encoder may ask for.
const LONGEST_SIDE: u32 = 2048;

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged)]
enum Size {
    Exact { height: u32, width: u32 },
    Shortest { shortest_edge: u32 },
}

/// The part of `preprocessor_config.json` that matters.
#[derive(Deserialize)]
#[serde(default)]
pub(super) struct Preprocessor {
    size: Size,
    do_center_crop: bool,
    crop_size: Option<Size>,
    /// The filter, by its number in Pillow.
    resample: u8,
    do_rescale: bool,
    rescale_factor: f32,
    do_normalize: bool,
    image_mean: [f32; 3],
    image_std: [f32; 3],
}

impl Default for Preprocessor {
    fn default() -> Self {
        Self {
            size: Size::Exact { height: 224, width: 224 },
            do_center_crop: false,
            crop_size: None,
            resample: 3,
            do_rescale: true,
            rescale_factor: 1.0 / 255.0,
            do_normalize: true,
            image_mean: [0.5; 3],
            image_std: [0.5; 3],
        }
    }
}

/// Resizes, crops, normalises and cuts a picture.
pub(super) struct Patches {
    settings: Preprocessor,
    /// The width and height after cropping.
    size: [u32; 2],
    side: usize,
}

impl Patches {
    /// Square patches of `side` pixels.
    pub(super) fn new(settings: Preprocessor, side: usize) -> Result<Self> {
        let crop = settings.crop_size.filter(|_| settings.do_center_crop);
        let Size::Exact { height, width } = crop.unwrap_or(settings.size) else {
            bail!("its preprocessor gives pictures of no fixed size");
        };
        if side == 0 || side > width.min(height) as usize || width.max(height) > LONGEST_SIDE {
            bail!("it cuts pictures of {width} × {height} pixels into patches of {side}");
        }
        Ok(Self { settings, size: [width, height], side })
    }

    /// The patches across and down.
    pub(super) fn grid(&self) -> [usize; 2] {
        self.size.map(|pixels| pixels as usize / self.side)
    }

    /// A row for each patch, with its channels one after another as a convolution has them.
    pub(super) fn of(&self, picture: &RgbImage, device: &Device) -> Result<Tensor> {
        let (pixels, [across, down], side) = (self.resized(picture)?, self.grid(), self.side);
        let Preprocessor { do_rescale, do_normalize, image_mean, image_std, .. } = self.settings;
        let scale = if do_rescale { self.settings.rescale_factor } else { 1.0 };
        let (mean, deviation) =
            if do_normalize { (image_mean, image_std) } else { ([0.0; 3], [1.0; 3]) };
        let mut values = Vec::with_capacity(across * down * 3 * side * side);
        for patch in 0..across * down {
            let (top, left) = (patch / across * side, patch % across * side);
            for channel in 0..3 {
                let level = |pixel: &U8x3| f32::from(pixel.0[channel]) * scale - mean[channel];
                for y in top..top + side {
                    let line = &pixels.pixels()[y * self.size[0] as usize + left..][..side];
                    values.extend(line.iter().map(|pixel| level(pixel) / deviation[channel]));
                }
            }
        }
        Tensor::from_vec(values, (across * down, 3 * side * side), device)
    }

    /// Only what the crop keeps is resized, so that a long, thin picture costs no more than others.
    fn resized(&self, picture: &RgbImage) -> Result<TypedImage<'static, U8x3>> {
        let source = [picture.width(), picture.height()].map(f64::from);
        let whole = match self.settings.size {
            Size::Exact { height, width } => [width, height].map(f64::from),
            Size::Shortest { shortest_edge } => {
                let shortest = source[0].min(source[1]);
                source.map(|side| (side * f64::from(shortest_edge) / shortest).floor())
            }
        };
        let [(left, width), (top, height)] = [0, 1].map(|axis| {
            let (kept, scale) =
                (whole[axis].min(self.size[axis].into()), source[axis] / whole[axis]);
            let start = ((whole[axis] - kept) / 2.0).floor() * scale;
            (start, (kept * scale).min(source[axis] - start))
        });
        let filter = match self.settings.resample {
            0 => ResizeAlg::Nearest,
            1 => ResizeAlg::Convolution(FilterType::Lanczos3),
            2 => ResizeAlg::Convolution(FilterType::Bilinear),
            4 => ResizeAlg::Convolution(FilterType::Box),
            5 => ResizeAlg::Convolution(FilterType::Hamming),
            _ => ResizeAlg::Convolution(FilterType::CatmullRom),
        };
        // Pillow goes across and then down, and rounds in between. Networks notice the other order.
        let rows = picture.height();
        let across = ResizeOptions::new().resize_alg(filter).crop(left, 0.0, width, rows.into());
        let down = across.crop(0.0, top, self.size[0].into(), height);
        let from = TypedImageRef::<U8x3>::from_buffer(picture.width(), rows, picture)
            .map_err(Error::wrap)?;
        let (mut narrow, mut to) =
            (TypedImage::new(self.size[0], rows), TypedImage::new(self.size[0], self.size[1]));
        let mut resizer = Resizer::new();
        resizer.resize_typed(&from, &mut narrow, &across).map_err(Error::wrap)?;
        resizer.resize_typed(&narrow, &mut to, &down).map_err(Error::wrap)?;
        Ok(to)
    }
}
