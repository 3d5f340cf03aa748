"""`extract` beside PyAV and transformers in single precision, on generated clips and pictures."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel

from harness import Array, Results, fastest, named, record, rng, scaled

FRAMES, BATCH = 8, 32
ENCODERS = {
    "DINOv2-small": "facebook/dinov2-small",
    "SigLIP-base": "google/siglip-base-patch16-224",
}


def generate(folder: Path, count: int, suffix: str) -> list[Path]:
    """Zooms into different parts of the Mandelbrot set: four seconds of each, or one frame."""
    folder.mkdir()
    files = [folder / f"{number:04}{suffix}" for number in range(max(count, 1))]
    for file in files:
        scene = f"mandelbrot=s=320x240:r=25:maxiter=200:start_scale={rng.uniform(0.01, 3)}"
        frames = "100" if suffix == ".mp4" else "1"
        command = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", scene, "-frames:v", frames]
        subprocess.run([*command, "-pix_fmt", "yuvj420p", str(file)], check=True)
    return files


def pictures_of(file: Path) -> Iterator[Any]:
    if file.suffix != ".mp4":
        yield Image.open(file).convert("RGB")
        return
    with av.open(str(file)) as clip:
        total = clip.streams.video[0].frames
        wanted = {(2 * part + 1) * total // (2 * FRAMES) for part in range(FRAMES)}
        yield from (
            frame.to_image() for at, frame in enumerate(clip.decode(video=0)) if at in wanted
        )


def race(title: str, kind: str, files: list[Path]) -> None:
    prepare, model = (
        loader.from_pretrained(ENCODERS[title]) for loader in (AutoImageProcessor, AutoModel)
    )
    network = getattr(model, "vision_model", model)

    def theirs() -> Array:
        pictures = [picture for file in files for picture in pictures_of(file)]
        batches = (pictures[start : start + BATCH] for start in range(0, len(pictures), BATCH))
        with torch.inference_mode():
            pooled = torch.cat(
                [network(**prepare(b, return_tensors="pt")).pooler_output for b in batches]
            )
        means = torch.nn.functional.normalize(pooled).unflatten(0, (len(files), -1)).mean(1)
        return np.asarray(torch.nn.functional.normalize(means))

    def ours(media: Path = files[0].parent) -> Array:
        command = ["tutelage", "extract", "--quiet", "--output", "out", "--media", str(media)]
        cache = tempfile.mkdtemp(dir=".")
        subprocess.run([*command, "--encoder", ENCODERS[title], "--cache", cache], check=True)
        return np.asarray(np.load("out/picture.npy"))

    # Any download happens here, outside the timing.
    ours(files[0])
    (peer_seconds, expected), (seconds, found) = fastest(theirs), fastest(ours)
    cosine = float((expected * found).sum(1).min())
    results = Results(f"cosines of {cosine:.3f} or more", cosine >= 0.99)
    peer = named("PyAV, transformers", "transformers")
    record(f"{title} on {len(files)} {kind}", peer, peer_seconds, seconds, results)


if __name__ == "__main__":
    clips = generate(Path("clips"), scaled(20), ".mp4")
    photos = generate(Path("pictures"), scaled(160), ".jpg")
    for title in ENCODERS:
        race(title, f"clips, {FRAMES} frames of each", clips)
        race(title, "pictures", photos)
