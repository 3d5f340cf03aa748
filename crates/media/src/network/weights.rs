//! Tensors and layers by their names in a checkpoint.

use std::path::Path;
use std::sync::Arc;

use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device, Result, Tensor, bail};

use super::layers::{Affine, Backend, Linear, Norm};

/// The tensors whose names start with a prefix. Only those that are asked for are read.
#[derive(Clone)]
pub(super) struct Weights {
    file: Arc<MmapedSafetensors>,
    prefix: String,
    pub(super) backend: Backend,
}

impl Weights {
    pub(super) fn open(path: &Path, backend: Backend) -> Result<Self> {
        // SAFETY: the map is only read, and only while the network loads. The Hub's clients, ours
        // among them, replace a file by a rename and never write in it.
        #[allow(unsafe_code)]
        let file = unsafe { MmapedSafetensors::new(path) }?;
        Ok(Self { file: Arc::new(file), prefix: String::new(), backend })
    }

    pub(super) fn device(&self) -> &Device {
        self.backend.device()
    }

    pub(super) fn at(&self, name: impl std::fmt::Display) -> Self {
        Self { prefix: format!("{}{name}.", self.prefix), ..self.clone() }
    }

    /// Enters `name` if it is there. A checkpoint with a task's head keeps the encoder under one.
    pub(super) fn within(self, name: &str) -> Self {
        let inner = self.at(name);
        let is_there = self.file.tensors().iter().any(|(name, _)| name.starts_with(&inner.prefix));
        if is_there { inner } else { self }
    }

    fn has(&self, name: &str) -> bool {
        self.file.get(&format!("{}{name}", self.prefix)).is_ok()
    }

    pub(super) fn tensor(&self, name: &str) -> Result<Tensor> {
        self.file.load(&format!("{}{name}", self.prefix), self.device())?.to_dtype(DType::F32)
    }

    /// A linear layer, or a convolution as the linear layer on its flattened window.
    pub(super) fn affine(&self, name: &str) -> Result<Affine> {
        let layer = self.at(name);
        let weights = layer.tensor("weight")?.flatten_from(1)?;
        let outputs = weights.dims2()?.0;
        let bias = match layer.has("bias") {
            true => layer.tensor("bias")?,
            false => Tensor::zeros(outputs, DType::F32, self.device())?,
        };
        if bias.dims() != [outputs] {
            bail!("{}bias does not have {outputs} values", layer.prefix);
        }
        Ok(Affine { weights, bias })
    }

    pub(super) fn linear(&self, name: &str) -> Result<Linear> {
        Linear::new(self.affine(name)?, &self.backend)
    }

    pub(super) fn norm(&self, name: &str, epsilon: f64) -> Result<Norm> {
        let layer = self.at(name);
        Ok(Norm::new(layer.tensor("weight")?, layer.tensor("bias")?, epsilon, &self.backend))
    }
}
