//! The default picture model, from the Hub.

use super::*;

#[test]
#[ignore = "downloads 88 MB"]
fn the_default_picture_model_agrees_with_transformers() {
    let mut studio = Studio::new();
    studio.settings = Settings::default();
    let picture =
        RgbImage::from_fn(90, 61, |x, y| [2 * x, 4 * y, x * y / 22].map(|v| v as u8).into());
    let found = &studio.rows(&[studio.save("a.png", picture)], View::Picture)[0];
    let reference: serde_json::Value =
        serde_json::from_str(include_str!("../fixtures/reference.json")).unwrap();
    let expected: Vec<f32> =
        serde_json::from_value(reference["facebook/dinov2-small"].clone()).unwrap();
    assert!(cosine(found, &expected) > 0.99, "{}", cosine(found, &expected));
}
