//! Still pictures, which need no FFmpeg.

use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, GrayImage, ImageEncoder, RgbaImage, imageops};

use super::*;

#[test]
fn one_picture_in_many_forms_gives_one_vector() {
    let studio = Studio::new();
    let mut files =
        ["a.png", "a.jpg", "a.webp", "a.bmp"].map(|name| studio.save(name, flag())).to_vec();
    files.push(studio.save("deep.png", DynamicImage::from(flag()).into_rgb16()));
    files.push(studio.write("misnamed.mp4", fs::read(&files[0]).unwrap()));

    let (turned, mut jpeg) = (imageops::rotate270(&flag()), Vec::new());
    let mut encoder = JpegEncoder::new_with_quality(&mut jpeg, 95);
    // A TIFF header and one entry: the orientation, 0x112, is 6, a quarter turn to the right.
    encoder
        .set_exif_metadata(
            b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0".to_vec(),
        )
        .unwrap();
    encoder.encode_image(&turned).unwrap();
    files.push(studio.write("phone.jpg", jpeg));

    let rows = studio.rows(&files, View::Picture);
    rows.iter().zip(&files).for_each(|(row, file)| assert_alike(row, &rows[0], file));
    assert_unlike(&studio.rows(&[studio.save("turned.png", turned)], View::Picture)[0], &rows[0]);
}

#[test]
fn grey_transparent_and_thin_pictures_are_read_as_they_look() {
    let studio = Studio::new();
    let files = [
        studio.save("white.png", plain([255; 3])),
        studio.save("clear.png", RgbaImage::new(50, 50)),
        studio.save("dot.png", GrayImage::from_pixel(1, 1, [255].into())),
        studio.save("line.png", GrayImage::from_pixel(30_000, 1, [255].into())),
    ];
    let rows = studio.rows(&files, View::Picture);
    rows.iter().zip(&files).for_each(|(row, file)| assert_alike(row, &rows[0], file));
}

#[test]
fn broken_pictures_are_named_and_skipped() {
    let studio = Studio::new();
    let [jpeg, png, mut bitmap] =
        ["a.jpg", "a.png", "a.bmp"].map(|name| fs::read(studio.save(name, flag())).unwrap());
    bitmap[18..26].copy_from_slice(&[15_000_u32.to_le_bytes(); 2].concat());
    let found = studio.extract(&[
        studio.write("empty.jpg", ""),
        studio.write("page.jpg", "\n<html>Not found</html>"),
        studio.write("cut.jpg", &jpeg[..jpeg.len() - 100]),
        studio.path("a.jpg"),
        studio.write("cut.png", &png[..png.len() / 2]),
        studio.write("huge.bmp", bitmap),
        studio.write("phone.heic", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"),
        studio.path("gone.png"),
    ]);
    assert_eq!(found.rows.iter().map(|row| row.item).collect::<Vec<_>>(), [3]);
    let reasons = [
        ("empty.jpg", "empty"),
        ("page.jpg", "web page"),
        ("cut.jpg", "cut short"),
        ("cut.png", ""),
        ("huge.bmp", "15000 × 15000"),
        ("phone.heic", "HEIC"),
        ("gone.png", ""),
    ];
    assert_skipped(&found, &reasons);
}

#[test]
fn a_thumbnail_is_a_small_jpeg_of_the_same_shape() {
    let studio = Studio::new();
    let jpeg =
        tutelage_media::thumbnail(&studio.save("a.png", flag()), None, 48, &Monitor::default());
    let small =
        image::load_from_memory_with_format(&jpeg.unwrap(), image::ImageFormat::Jpeg).unwrap();
    assert_eq!((small.width(), small.height()), (48, 32));
}
