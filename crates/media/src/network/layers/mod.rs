//! The layers of a transformer. A matrix has a row for each token.
//!
//! Each layer is stated in candle's operations, which run on any device. On the processor, where
//! those take most of the time, the kernels of this module stand in for them.

#[cfg(target_arch = "x86_64")]
mod quantized;
mod vectorized;

use candle_core::{D, Device, Result, Storage, Tensor, bail};
use serde::Deserialize;
use tutelage_linalg::MatRef;

/// What runs the layers.
#[derive(Clone, Debug)]
pub(crate) enum Backend {
    /// candle alone.
    Candle(Device),
    /// Our kernels, in single precision.
    Vectorized,
    /// The same, but with linear layers in eight bits where the processor has AVX2.
    Quantized,
}

impl Backend {
    /// A graphics card, if the crate was built for one and finds it, or else `self`.
    pub(crate) fn unless_accelerated(self) -> Self {
        Device::new_cuda(0).or_else(|_| Device::new_metal(0)).map_or(self, Self::Candle)
    }

    pub(crate) fn device(&self) -> &Device {
        match self {
            Self::Candle(device) => device,
            Self::Vectorized | Self::Quantized => &Device::Cpu,
        }
    }

    fn has_kernels(&self) -> bool {
        !matches!(self, Self::Candle(_))
    }

    /// Scaled dot-product attention of every query to every key.
    pub(crate) fn attend(&self, parts: [&Tensor; 3], heads: usize) -> Result<Tensor> {
        let [queries, keys, values] = parts;
        let (rows, width) = queries.dims2()?;
        let fits = keys.dims2()?.1 == width && keys.dims() == values.dims();
        if !fits || keys.elem_count() == 0 || !width.is_multiple_of(heads) {
            bail!("{heads} heads cannot attend from {:?} to {:?}", queries.dims(), keys.dims());
        }
        if self.has_kernels() {
            let out = with_matrix(queries, |queries| {
                with_matrix(keys, |keys| {
                    with_matrix(values, |values| vectorized::attend([queries, keys, values], heads))
                })
            })???;
            return Tensor::from_vec(out, (rows, width), &Device::Cpu);
        }
        let size = width / heads;
        let split = |all: &Tensor| all.reshape(((), heads, size))?.transpose(0, 1)?.contiguous();
        let scores = (split(queries)?.matmul(&split(keys)?.t()?)? / (size as f64).sqrt())?;
        let weights = scores.broadcast_sub(&scores.max_keepdim(D::Minus1)?)?.exp()?;
        let weights = weights.broadcast_div(&weights.sum_keepdim(D::Minus1)?)?;
        weights.matmul(&split(values)?)?.transpose(0, 1)?.reshape((rows, width))
    }
}

/// Lends `work` a matrix's values, from its first to the end of its storage.
fn with_values<R>(tensor: &Tensor, work: impl FnOnce(&[f32]) -> R) -> Result<R> {
    let (storage, layout) = tensor.storage_and_layout();
    match &*storage {
        Storage::Cpu(storage) => Ok(work(&storage.as_slice()?[layout.start_offset()..])),
        _ => bail!("the processor's kernels were given a tensor on another device"),
    }
}

/// Lends `work` a matrix, which may be some of the columns of a wider one.
fn with_matrix<R>(tensor: &Tensor, work: impl FnOnce(MatRef<f32>) -> R) -> Result<R> {
    let ((rows, columns), &[stride, 1]) = (tensor.dims2()?, tensor.stride()) else {
        bail!("the processor's kernels need rows that are contiguous");
    };
    with_values(tensor, |values| {
        work(MatRef::from_row_major_slice_with_stride(values, rows, columns, stride))
    })
}

/// The function between the two layers of a perceptron, by its name in `config.json`.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(crate) enum Activation {
    #[serde(rename = "gelu")]
    Gelu,
    #[serde(rename = "gelu_pytorch_tanh", alias = "gelu_new")]
    TanhGelu,
}

/// The weights and the bias of a linear layer, as they are read.
pub(crate) struct Affine {
    /// A row for each output.
    pub(crate) weights: Tensor,
    pub(crate) bias: Tensor,
}

impl Affine {
    /// One layer with the outputs of all `parts`.
    pub(crate) fn stack(parts: &[Self]) -> Result<Self> {
        let (weights, bias): (Vec<_>, Vec<_>) = parts.iter().map(|p| (&p.weights, &p.bias)).unzip();
        Ok(Self { weights: Tensor::cat(&weights, 0)?, bias: Tensor::cat(&bias, 0)? })
    }

    /// The layer with each output multiplied by its factor.
    pub(crate) fn scaled(&self, factors: &Tensor) -> Result<Self> {
        let weights = self.weights.broadcast_mul(&factors.unsqueeze(1)?)?;
        Ok(Self { weights, bias: self.bias.mul(factors)? })
    }

    pub(crate) fn apply(&self, rows: &Tensor) -> Result<Tensor> {
        rows.matmul(&self.weights.t()?)?.broadcast_add(&self.bias)
    }
}

enum Product {
    Float(Affine),
    #[cfg(target_arch = "x86_64")]
    Quantized(quantized::Quantized),
}

/// A linear layer, and the activation that follows it, if one does.
pub(crate) struct Linear {
    product: Product,
    activation: Option<Activation>,
    has_kernels: bool,
}

impl Linear {
    pub(crate) fn new(affine: Affine, backend: &Backend) -> Result<Self> {
        let linear =
            |product| Self { product, activation: None, has_kernels: backend.has_kernels() };
        #[cfg(target_arch = "x86_64")]
        if let Backend::Quantized = backend {
            let (weights, bias) = (affine.weights.contiguous()?, affine.bias.to_vec1()?);
            let round =
                |all: &[f32]| quantized::Quantized::new(&all[..weights.elem_count()], &bias);
            if let Some(layer) = with_values(&weights, round)? {
                return Ok(linear(Product::Quantized(layer)));
            }
        }
        Ok(linear(Product::Float(affine)))
    }

    pub(crate) fn then(self, activation: Activation) -> Self {
        Self { activation: Some(activation), ..self }
    }

    pub(crate) fn apply(&self, rows: &Tensor) -> Result<Tensor> {
        let (mut values, outputs) = match &self.product {
            Product::Float(affine) => match (affine.apply(rows)?, self.activation) {
                (out, None) => return Ok(out),
                (out, _) if self.has_kernels => (out.flatten_all()?.to_vec1()?, out.dim(1)?),
                (out, Some(Activation::Gelu)) => return out.gelu_erf(),
                (out, Some(Activation::TanhGelu)) => return out.gelu(),
            },
            #[cfg(target_arch = "x86_64")]
            Product::Quantized(layer) => {
                let ((inputs, outputs), count) = (layer.shape(), rows.elem_count());
                if rows.dim(1)? != inputs {
                    bail!("a layer of {inputs} inputs was given {:?}", rows.dims());
                }
                (with_values(&rows.contiguous()?, |rows| layer.apply(&rows[..count]))?, outputs)
            }
        };
        if let Some(activation) = self.activation {
            vectorized::activate(&mut values, activation);
        }
        Tensor::from_vec(values, (rows.dim(0)?, outputs), &Device::Cpu)
    }
}

/// Layer normalisation.
pub(crate) struct Norm {
    gain: Tensor,
    bias: Tensor,
    epsilon: f64,
    has_kernels: bool,
}

impl Norm {
    pub(crate) fn new(gain: Tensor, bias: Tensor, epsilon: f64, backend: &Backend) -> Self {
        Self { gain, bias, epsilon, has_kernels: backend.has_kernels() }
    }

    pub(crate) fn apply(&self, rows: &Tensor) -> Result<Tensor> {
        let width = rows.dim(1)?;
        if width == 0 || self.gain.dims() != [width] || self.bias.dims() != [width] {
            bail!("a normalisation of {:?} was given {:?}", self.gain.dims(), rows.dims());
        }
        if self.has_kernels {
            let (gain, bias) = (self.gain.to_vec1()?, self.bias.to_vec1()?);
            let mut values = rows.flatten_all()?.to_vec1()?;
            vectorized::normalize(&mut values, &gain, &bias, self.epsilon as f32);
            return Tensor::from_vec(values, rows.shape(), &Device::Cpu);
        }
        let centred = rows.broadcast_sub(&rows.mean_keepdim(1)?)?;
        let deviation = (centred.sqr()?.mean_keepdim(1)? + self.epsilon)?.sqrt()?;
        centred.broadcast_div(&deviation)?.broadcast_mul(&self.gain)?.broadcast_add(&self.bias)
    }
}

/// The sum of two tensors of one shape. On the processor, candle would hand it to a pool of its own,
/// whose threads spin on the cores that other frames are using.
pub(crate) fn add(left: &Tensor, right: &Tensor) -> Result<Tensor> {
    if !left.device().is_cpu() || left.shape() != right.shape() {
        return left + right;
    }
    let mut sum: Vec<f32> = left.flatten_all()?.to_vec1()?;
    sum.iter_mut().zip(right.flatten_all()?.to_vec1::<f32>()?).for_each(|(sum, term)| *sum += term);
    Tensor::from_vec(sum, left.shape(), left.device())
}
