//! Writes the tiny encoders that the tests use: `cargo run --example tiny_encoders FOLDER`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args_os().nth(1).ok_or("name a folder")?;
    tutelage_media::write_tiny_encoders(folder.as_ref())?;
    Ok(())
}
