//! The cache of features, and what identifies an encoder.

use super::*;

fn entries(folder: &Path) -> Vec<PathBuf> {
    let files = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    files.filter(|path| path.is_file()).collect()
}

#[test]
fn entries_go_by_content_and_a_damaged_one_is_computed_again() {
    let mut studio = Studio::new();
    studio.cache = Cache::open(&studio.path("cache")).unwrap();
    let first = studio.rows(&[studio.save("a.png", flag())], View::Picture);
    let [entry] = &entries(&studio.path("cache"))[..] else { panic!("one entry is expected") };
    let (intact, written) =
        (fs::read(entry).unwrap(), || entry.metadata().unwrap().modified().unwrap());
    fs::File::options()
        .write(true)
        .open(entry)
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();
    assert_eq!(studio.rows(&[studio.save("renamed.png", flag())], View::Picture), first);
    assert_eq!(written(), std::time::UNIX_EPOCH);

    let flipped = [&intact[..99], &[!intact[99]], &intact[100..]].concat();
    for damaged in [&[][..], &intact[..intact.len() - 4], &flipped] {
        fs::write(entry, damaged).unwrap();
        assert_eq!(studio.rows(&[studio.path("a.png")], View::Picture), first);
        assert_eq!(fs::read(entry).unwrap(), intact);
    }

    assert_ne!(studio.rows(&[studio.save("a.png", plain([9; 3]))], View::Picture), first);
    studio.settings.picture.name = studio.path("encoders/siglip").display().to_string();
    assert_ne!(studio.rows(&[studio.path("renamed.png")], View::Picture), first);
}

#[test]
fn pinned_settings_refuse_other_weights() {
    let mut studio = Studio::new();
    let files = [studio.save("a.png", flag())];
    studio.settings = studio.extract(&files).settings;
    assert!(studio.settings.picture.digest.is_some() && studio.settings.sound.digest.is_none());
    studio.extract(&files);

    let weights = studio.path("encoders/dinov2/model.safetensors");
    let mut bytes = fs::read(&weights).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(weights, bytes).unwrap();
    let error = studio.try_extract(&files, &View::ALL).unwrap_err().to_string();
    assert!(error.contains("weights differ"), "{error}");
}

#[test]
fn an_unusable_encoder_is_named_with_the_cause() {
    let mut studio = Studio::new();
    let files = [studio.save("a.png", flag())];
    studio.write("encoders/siglip/model.safetensors", "cut");
    for (folder, cause) in [
        ("none", "no such folder"),
        ("bert", "needs a dinov2 or siglip"),
        ("siglip", "model.safetensors"),
    ] {
        studio.settings.picture.name =
            studio.path(&format!("encoders/{folder}")).display().to_string();
        let error = studio.try_extract(&files, &View::ALL).unwrap_err().to_string();
        assert!(error.contains(folder) && error.contains(cause), "{error}");
    }
}

#[test]
fn names_are_embedded_as_their_words() {
    let (studio, monitor) = (Studio::new(), Monitor::default());
    let extractor = Extractor::new(studio.settings, studio.cache).unwrap();
    let names = extractor.names(&["PullUps", "pull_ups"], View::Text, &monitor).unwrap().unwrap();
    let texts =
        extractor.texts(&[" ", "pull ups", &"long ".repeat(9999)], &monitor).unwrap().unwrap();
    assert!(texts.row(0)[0].is_nan() && texts.row(2)[0].is_finite());
    assert_eq!([names.row(0), names.row(1)], [texts.row(1); 2]);
    assert!(extractor.names(&["PullUps"], View::Picture, &monitor).unwrap().is_none());
}
