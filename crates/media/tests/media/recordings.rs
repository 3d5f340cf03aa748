//! Videos and sounds, which need FFmpeg.

use super::*;

const COLOURS: [[u8; 3]; 4] = [[250, 20, 20], [20, 250, 20], [20, 20, 250], [240, 240, 240]];

/// A video that shows each of [`COLOURS`] for `seconds`, and the colours' own vectors.
fn colours(studio: &Studio, seconds: u32, options: &str, name: &str) -> (PathBuf, Vec<Vec<f32>>) {
    let stills = [0, 1, 2, 3].map(|at| studio.save(&format!("{at}.png"), plain(COLOURS[at])));
    let video = studio.ffmpeg(&format!("-framerate 1/{seconds} -i %d.png {options}"), name);
    (video, studio.rows(&stills, View::Picture))
}

fn sum(vectors: &[Vec<f32>]) -> Vec<f32> {
    (0..vectors[0].len()).map(|at| vectors.iter().map(|vector| vector[at]).sum()).collect()
}

#[test]
fn one_video_in_many_forms_gives_one_vector() {
    let Some(studio) = Studio::with_ffmpeg() else { return };
    let still = studio.save("flag.png", flag());
    let clip =
        |options: &str, name| studio.ffmpeg(&format!("-loop 1 -t 1 -i flag.png {options}"), name);
    let files = [
        still,
        clip("-c:v mpeg4 -q:v 2", "a.avi"),
        clip("-c:v ffv1 -pix_fmt yuv444p10le", "-ten bits 婚礼 [x]%d.mkv"),
        clip("-q:v 2", "concat:a.mpg"),
        clip("-q:v 2", "a.ts"),
        clip("-c:v mpeg4 -q:v 2 -live 1", "no duration.mkv"),
        clip("-c:v mpeg4 -q:v 2 -frames:v 1", "one frame.mp4"),
        clip("-c:v mpeg4 -q:v 2 -vf scale=192:64,setsar=1/2", "thin pixels.mp4"),
        clip("-frames:v 1", "a.tiff"),
        clip("-vf split[a][b];[a]palettegen[p];[b][p]paletteuse", "a.gif"),
    ];
    let rows = studio.rows(&files, View::Picture);
    rows.iter().zip(&files).for_each(|(row, file)| assert_alike(row, &rows[0], file));

    // A phone stores its frames sideways, and a matrix in the track's header that turns them.
    let mut phone = fs::read(clip("-c:v mpeg4 -q:v 2 -vf transpose=2", "sideways.mp4")).unwrap();
    let matrix = phone.windows(4).position(|name| name == b"tkhd").unwrap() + 44;
    phone[matrix..matrix + 20]
        .copy_from_slice(&[0, 1 << 16, 0, -1 << 16, 0].map(i32::to_be_bytes).concat());
    let found = studio
        .rows(&[studio.write("phone.mp4", phone), studio.path("sideways.mp4")], View::Picture);
    assert_alike(&found[0], &rows[0], "a phone's video");
    assert_unlike(&found[1], &rows[0]);
}

#[test]
fn frames_are_taken_at_the_centres_of_equal_parts() {
    let Some(mut studio) = Studio::with_ffmpeg() else { return };
    // The short video is decoded in one pass, and the hour by seeking.
    for (seconds, name) in [(1, "short.mp4"), (900, "hour.mp4")] {
        let (video, stills) = colours(&studio, seconds, "-vf fps=2 -c:v mpeg4 -q:v 2", name);
        studio.settings.frames = 3;
        // The middle moment is the first of the third colour.
        let expected = sum(&[stills[0].clone(), stills[2].clone(), stills[3].clone()]);
        assert_alike(&studio.rows(&[&video], View::Picture)[0], &expected, name);
        assert_unlike(&sum(&stills), &expected);
    }
}

#[test]
fn each_segment_is_a_row() {
    let Some(mut studio) = Studio::with_ffmpeg() else { return };
    let (video, stills) =
        colours(&studio, 2, "-f lavfi -i sine=d=8 -vf fps=10 -c:v mpeg4 -q:v 2", "a.mp4");
    studio.settings.segment = Some(2.0);
    let found = studio.extract(&[video]);
    let starts: Vec<_> = found.rows.iter().map(|row| row.span.unwrap().start).collect();
    assert_eq!(starts, [0.0, 2.0, 4.0, 6.0]);
    for (row, still) in stills.iter().enumerate() {
        assert_alike(found.views[&View::Picture].row(row), still, row);
    }
    assert!(found.views[&View::Sound].values().iter().all(|value| value.is_finite()));
}

#[test]
fn a_download_that_was_cut_short_is_used_as_far_as_it_goes() {
    let Some(studio) = Studio::with_ffmpeg() else { return };
    let (video, stills) = colours(&studio, 10, "-vf fps=5 -c:v mpeg4 -q:v 2 -g 1", "a.mkv");
    let bytes = fs::read(video).unwrap();
    let found = studio.extract(&[studio.write("cut.mkv", &bytes[..bytes.len() * 9 / 20])]);
    assert_alike(found.views[&View::Picture].row(0), &sum(&stills[..2]), "the first half");
    assert!(found.warnings[0].contains("of 40 seconds"), "{:?}", found.warnings);
}

#[test]
fn sounds_are_told_apart_and_a_missing_view_is_nan() {
    let Some(studio) = Studio::with_ffmpeg() else { return };
    studio.save("flag.png", flag());
    let files = [
        studio.ffmpeg("-f lavfi -i sine=440:d=2", "low.wav"),
        studio.ffmpeg(
            "-i low.wav -i flag.png -map 0 -map 1 -disposition:v attached_pic",
            "album.flac",
        ),
        studio.ffmpeg("-f lavfi -i sine=440:d=300:r=16000", "long.wav"),
        studio.ffmpeg("-f lavfi -i sine=3000:d=2", "high.wav"),
        studio.ffmpeg("-f lavfi -i sine=440:d=0.002", "click.wav"),
        studio.ffmpeg("-loop 1 -t 1 -i flag.png -c:v mpeg4", "silent.mp4"),
    ];
    let found = studio.extract(&files);
    let (pictures, sounds) = (&found.views[&View::Picture], &found.views[&View::Sound]);
    assert_alike(sounds.row(0), sounds.row(1), "an album's track");
    assert!(cosine(sounds.row(0), sounds.row(2)) > cosine(sounds.row(0), sounds.row(3)));
    assert_unlike(sounds.row(0), sounds.row(3));
    let lacking = |view: &[f32]| view.iter().map(|value| value.is_nan()).collect::<Vec<_>>();
    assert_eq!(lacking(&pictures.column(0)), [true, true, true, true, true, false]);
    assert_eq!(lacking(&sounds.column(0)), [false, false, false, false, false, true]);
    assert_skipped(
        &studio.try_extract(&files[4..], &[View::Picture]).unwrap(),
        &[("click.wav", "no picture")],
    );
}

#[test]
fn broken_videos_and_playlists_are_named_and_skipped() {
    let Some(studio) = Studio::with_ffmpeg() else { return };
    let (video, _) = colours(&studio, 1, "-c:v mpeg4", "a.mp4");
    let (bytes, other) = (fs::read(&video).unwrap(), video.display());
    let found = studio.extract(&[
        studio.write("cut.mp4", &bytes[..bytes.len() / 2]),
        studio.write(
            "list.mp4",
            format!("#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{other}\n#EXT-X-ENDLIST\n"),
        ),
        studio.write("script.mp4", "ffconcat version 1.0\nfile a.mp4\n"),
        studio.write("huge.y4m", "YUV4MPEG2 W9000 H9000 F1:1\nFRAME\n"),
        studio.ffmpeg("-framerate 1/30000 -i %d.png -c:v ffv1", "days.mkv"),
    ]);
    let reasons = [
        ("cut.mp4", ""),
        ("list.mp4", ""),
        ("script.mp4", "playlist"),
        ("huge.y4m", "limit"),
        ("days.mkv", "24 hours"),
    ];
    assert_skipped(&found, &reasons);
}
