//! The ways in which binary files store one real number.

use bytemuck::Pod;
use half::f16;
use rayon::prelude::*;
use tutelage_core::{Dense, Features};

use crate::buffer::zeroed;
use crate::error::Parsed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
    /// NumPy's `longdouble` on x86-64: 80 bits, padded to 128.
    F80,
}

impl Kind {
    /// The type that NumPy calls by this letter and size in bytes.
    pub(crate) fn of(letter: &str, size: usize) -> Option<Self> {
        Some(match (letter, size) {
            ("i", 1) => Self::I8,
            ("i", 2) => Self::I16,
            ("i", 4) => Self::I32,
            ("i", 8) => Self::I64,
            ("u" | "b", 1) => Self::U8,
            ("u", 2) => Self::U16,
            ("u", 4) => Self::U32,
            ("u", 8) => Self::U64,
            ("f", 2) => Self::F16,
            ("f", 4) => Self::F32,
            ("f", 8) => Self::F64,
            ("f", 16) => Self::F80,
            _ => return None,
        })
    }
}

/// A number type and its byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scalar {
    pub(crate) kind: Kind,
    pub(crate) big_endian: bool,
}

impl Scalar {
    pub(crate) fn native(kind: Kind) -> Self {
        Self { kind, big_endian: cfg!(target_endian = "big") }
    }

    pub(crate) fn size(self) -> usize {
        match self.kind {
            Kind::I8 | Kind::U8 => 1,
            Kind::I16 | Kind::U16 | Kind::F16 => 2,
            Kind::I32 | Kind::U32 | Kind::F32 => 4,
            Kind::I64 | Kind::U64 | Kind::F64 => 8,
            Kind::F80 => 16,
        }
    }

    /// Every number in `bytes`.
    pub(crate) fn doubles(self, bytes: &[u8]) -> Vec<f64> {
        match self.kind {
            Kind::I8 => self.map(bytes, |b| i8::from_le_bytes(b).into()),
            Kind::I16 => self.map(bytes, |b| i16::from_le_bytes(b).into()),
            Kind::I32 => self.map(bytes, |b| i32::from_le_bytes(b).into()),
            Kind::I64 => self.map(bytes, |b| i64::from_le_bytes(b) as f64),
            Kind::U8 => self.map(bytes, |b| u8::from_le_bytes(b).into()),
            Kind::U16 => self.map(bytes, |b| u16::from_le_bytes(b).into()),
            Kind::U32 => self.map(bytes, |b| u32::from_le_bytes(b).into()),
            Kind::U64 => self.map(bytes, |b| u64::from_le_bytes(b) as f64),
            Kind::F16 => self.map(bytes, |b| f16::from_le_bytes(b).into()),
            Kind::F32 => self.map(bytes, |b| f32::from_le_bytes(b).into()),
            Kind::F64 => self.map(bytes, f64::from_le_bytes),
            Kind::F80 => self.map(bytes, |b| from_extended(u128::from_le_bytes(b))),
        }
    }

    /// A row-major matrix: in single precision if the file is, and otherwise in double.
    pub(crate) fn matrix(
        self,
        bytes: &[u8],
        rows: usize,
        columns: usize,
    ) -> Parsed<Features<'static>> {
        Ok(match self.kind {
            Kind::F32 => Dense::new(rows, columns, self.map(bytes, f32::from_le_bytes))?.into(),
            _ => Dense::new(rows, columns, self.doubles(bytes))?.into(),
        })
    }

    /// The digits of every number, if some are integers that a double would round.
    pub(crate) fn long_integers(self, bytes: &[u8]) -> Option<Vec<String>> {
        let integers: Vec<i128> = match self.kind {
            Kind::I64 => self.map(bytes, |b| i64::from_le_bytes(b).into()),
            Kind::U64 => self.map(bytes, |b| u64::from_le_bytes(b).into()),
            _ => return None,
        };
        let long = integers.iter().any(|integer| integer.abs() > 1 << f64::MANTISSA_DIGITS);
        long.then(|| integers.iter().map(i128::to_string).collect())
    }

    /// Applies `decode` to each number's bytes, least significant first.
    fn map<const N: usize, T: Pod + Send>(
        self,
        bytes: &[u8],
        decode: impl Fn([u8; N]) -> T + Sync,
    ) -> Vec<T> {
        const PIECE: usize = 1 << 18;
        let (items, _) = bytes.as_chunks::<N>();
        let mut values = zeroed(items.len());
        values.par_chunks_mut(PIECE).zip(items.par_chunks(PIECE)).for_each(|(values, items)| {
            for (value, mut item) in values.iter_mut().zip(items.iter().copied()) {
                if self.big_endian {
                    item.reverse();
                }
                *value = decode(item);
            }
        });
        values
    }
}

/// Rounds an x87 extended number. Bits of another layout, which lack its leading 1, give NaN.
fn from_extended(bits: u128) -> f64 {
    let (mantissa, exponent) = (bits as u64, (bits >> 64) as i32 & 0x7fff);
    let sign = if bits >> 79 & 1 == 1 { -1.0 } else { 1.0 };
    let half_power = |power: i32| 2_f64.powi(power / 2) * 2_f64.powi(power - power / 2);
    match (mantissa >> 63, exponent) {
        (_, 0) if mantissa == 0 => 0.0,
        (0, _) => f64::NAN,
        (_, 0x7fff) if mantissa << 1 != 0 => f64::NAN,
        _ => sign * (mantissa as f64 / 2_f64.powi(63)) * half_power(exponent - 16383),
    }
}
