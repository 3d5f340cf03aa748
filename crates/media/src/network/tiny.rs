//! Encoders of every family with a few random weights, for tests that must download nothing.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use candle_core::{Device, Result, Tensor};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use super::transformer::Layout;
use super::{bert, dinov2, siglip, whisper};
use crate::checkpoint::{CONFIG, PREPROCESSOR, TOKENIZER, WEIGHTS};
use crate::{Encoder, Settings};

const WIDTH: usize = 64;
const BLOCKS: usize = 2;
const PATCH: usize = 8;
/// The patches along a side of a prepared picture, and the positions of a text.
const GRID: usize = 4;
const POSITIONS: usize = 32;

/// Writes the folders `dinov2`, `siglip`, `whisper` and `bert`, and returns settings that use them.
///
/// The networks are random and tiny. They tell colours, tones and letters apart, and nothing more,
/// so they serve to test a program without a download.
pub fn write_tiny_encoders(folder: &Path) -> crate::Result<Settings> {
    type Fill = fn(&mut Draft) -> Result<()>;
    let families: [(_, Fill); 4] =
        [("dinov2", dinov2), ("siglip", siglip), ("whisper", whisper), ("bert", bert)];
    for (name, fill) in families {
        let folder = &folder.join(name);
        fs::create_dir_all(folder).map_err(candle_core::Error::from)?;
        let mut draft =
            Draft { folder, tensors: HashMap::new(), random: ChaCha8Rng::seed_from_u64(0) };
        fill(&mut draft)?;
        candle_core::safetensors::save(&draft.tensors, folder.join(WEIGHTS))?;
    }
    let [picture, sound, text] =
        ["dinov2", "whisper", "bert"].map(|name| Encoder::new(folder.join(name).to_string_lossy()));
    Ok(Settings { picture, sound, text, ..Settings::default() })
}

struct Draft<'a> {
    folder: &'a Path,
    tensors: HashMap<String, Tensor>,
    random: ChaCha8Rng,
}

impl Draft<'_> {
    fn json(&self, file: &str, value: Value) -> Result<()> {
        Ok(fs::write(self.folder.join(file), value.to_string())?)
    }

    /// Values within `spread` of `centre`.
    fn tensor(&mut self, name: &str, shape: &[usize], centre: f32, spread: f32) -> Result<()> {
        let count = shape.iter().product();
        let values =
            (0..count).map(|_| centre + spread * (2.0 * self.random.random::<f32>() - 1.0));
        self.tensors.insert(name.into(), Tensor::from_vec(values.collect(), shape, &Device::Cpu)?);
        Ok(())
    }

    fn table(&mut self, name: &str, shape: &[usize]) -> Result<()> {
        self.tensor(name, shape, 0.0, 0.5)
    }

    fn linear(&mut self, name: &str, shape: &[usize]) -> Result<()> {
        let inputs = shape[1..].iter().product::<usize>() as f32;
        self.tensor(&format!("{name}.weight"), shape, 0.0, (3.0 / inputs).sqrt())?;
        self.tensor(&format!("{name}.bias"), &shape[..1], 0.0, 0.1)
    }

    fn norm(&mut self, name: &str) -> Result<()> {
        self.tensor(&format!("{name}.weight"), &[WIDTH], 1.0, 0.2)?;
        self.tensor(&format!("{name}.bias"), &[WIDTH], 0.0, 0.1)
    }

    fn blocks(&mut self, prefix: &str, layout: &Layout) -> Result<()> {
        for block in 0..BLOCKS {
            let name = |part: &str| format!("{prefix}.{block}.{part}");
            for part in
                layout.projections.into_iter().chain([layout.output]).chain(layout.perceptron)
            {
                self.linear(&name(part), &[WIDTH, WIDTH])?;
            }
            for part in layout.norms {
                self.norm(&name(part))?;
            }
            for part in layout.scales.into_iter().flatten() {
                self.tensor(&name(part), &[WIDTH], 1.0, 0.5)?;
            }
        }
        Ok(())
    }

    /// Writes a tokenizer whose tokens are the letters, and returns its number of tokens.
    fn letters(&self) -> Result<usize> {
        let letters = ('a'..='z').flat_map(|letter| [letter.to_string(), format!("##{letter}")]);
        let tokens = ["</s>".into(), "?".into()].into_iter().chain(letters);
        let vocabulary: HashMap<String, usize> = tokens.zip(0..).collect();
        let model = json!({
            "type": "WordPiece", "vocab": vocabulary, "unk_token": "?",
            "continuing_subword_prefix": "##", "max_input_chars_per_word": 100,
        });
        self.json(TOKENIZER, json!({ "model": model, "pre_tokenizer": { "type": "Whitespace" } }))?;
        Ok(vocabulary.len())
    }
}

/// The settings of a transformer, with `more` added.
fn config(mut more: Value) -> Value {
    let sizes = [
        ("hidden_size", WIDTH),
        ("intermediate_size", WIDTH),
        ("num_hidden_layers", BLOCKS),
        ("num_attention_heads", 2),
        ("patch_size", PATCH),
        ("max_position_embeddings", POSITIONS),
    ];
    for (name, size) in sizes {
        more[name] = size.into();
    }
    more["layer_norm_eps"] = 1e-6.into();
    more
}

fn dinov2(draft: &mut Draft) -> Result<()> {
    // The positions are of a finer grid, as in the real model.
    let (trained, side) = (GRID + 3, GRID * PATCH);
    let more = json!({
        "model_type": "dinov2", "hidden_act": "gelu", "mlp_ratio": 1, "image_size": trained * PATCH,
    });
    draft.json(CONFIG, config(more))?;
    let prepare = json!({
        "image_processor_type": "BitImageProcessor", "size": { "shortest_edge": side + 4 },
        "do_center_crop": true, "crop_size": { "height": side, "width": side },
        "image_mean": [0.4, 0.5, 0.6], "image_std": [0.3, 0.4, 0.5],
    });
    draft.json(PREPROCESSOR, prepare)?;
    draft.table("embeddings.cls_token", &[1, 1, WIDTH])?;
    draft.table("embeddings.position_embeddings", &[1, 1 + trained * trained, WIDTH])?;
    draft.linear("embeddings.patch_embeddings.projection", &[WIDTH, 3, PATCH, PATCH])?;
    draft.blocks("encoder.layer", &dinov2::LAYOUT)?;
    draft.norm("layernorm")
}

fn siglip(draft: &mut Draft) -> Result<()> {
    let (tokens, side) = (draft.letters()?, GRID * PATCH);
    let (vision, text) =
        (config(json!({ "image_size": side })), config(json!({ "vocab_size": tokens })));
    draft.json(
        CONFIG,
        json!({ "model_type": "siglip", "vision_config": vision, "text_config": text }),
    )?;
    let size = json!({ "height": side, "width": side });
    draft.json(
        PREPROCESSOR,
        json!({ "image_processor_type": "SiglipImageProcessor", "size": size }),
    )?;
    draft.linear("vision_model.embeddings.patch_embedding", &[WIDTH, 3, PATCH, PATCH])?;
    draft.table("vision_model.embeddings.position_embedding.weight", &[GRID * GRID, WIDTH])?;
    draft.table("vision_model.head.probe", &[1, 1, WIDTH])?;
    draft.tensor("vision_model.head.attention.in_proj_weight", &[3 * WIDTH, WIDTH], 0.0, 0.2)?;
    draft.table("vision_model.head.attention.in_proj_bias", &[3 * WIDTH])?;
    for part in ["attention.out_proj", "mlp.fc1", "mlp.fc2"] {
        draft.linear(&format!("vision_model.head.{part}"), &[WIDTH, WIDTH])?;
    }
    draft.norm("vision_model.head.layernorm")?;
    draft.norm("vision_model.post_layernorm")?;
    draft.blocks("vision_model.encoder.layers", &siglip::LAYOUT)?;
    draft.table("text_model.embeddings.token_embedding.weight", &[tokens, WIDTH])?;
    draft.table("text_model.embeddings.position_embedding.weight", &[POSITIONS, WIDTH])?;
    draft.norm("text_model.final_layer_norm")?;
    draft.linear("text_model.head", &[WIDTH, WIDTH])?;
    draft.blocks("text_model.encoder.layers", &siglip::LAYOUT)
}

fn whisper(draft: &mut Draft) -> Result<()> {
    let (bands, positions) = (20, 500);
    let config = json!({
        "model_type": "whisper", "activation_function": "gelu", "d_model": WIDTH,
        "encoder_layers": BLOCKS, "encoder_attention_heads": 2, "encoder_ffn_dim": WIDTH,
        "num_mel_bins": bands, "max_source_positions": positions,
    });
    draft.json(CONFIG, config)?;
    draft.linear("model.encoder.conv1", &[WIDTH, bands, 3])?;
    draft.linear("model.encoder.conv2", &[WIDTH, WIDTH, 3])?;
    draft.table("model.encoder.embed_positions.weight", &[positions, WIDTH])?;
    draft.blocks("model.encoder.layers", &whisper::LAYOUT)?;
    // Whisper's keys have no bias.
    draft.tensors.retain(|name, _| !name.ends_with("k_proj.bias"));
    Ok(())
}

fn bert(draft: &mut Draft) -> Result<()> {
    let tokens = draft.letters()?;
    let more = json!({ "model_type": "bert", "hidden_act": "gelu", "vocab_size": tokens });
    draft.json(CONFIG, config(more))?;
    for (name, rows) in [("word", tokens), ("position", POSITIONS), ("token_type", 2)] {
        draft.table(&format!("embeddings.{name}_embeddings.weight"), &[rows, WIDTH])?;
    }
    draft.norm("embeddings.LayerNorm")?;
    draft.blocks("encoder.layer", &bert::LAYOUT)
}
