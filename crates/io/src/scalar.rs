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
    /// NumPy's `longdouble`: on x86-64, 80 bits padded to 128, and on ARM, quadruple precision.
    LongDouble,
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
            ("f", 16) => Self::LongDouble,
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
            Kind::LongDouble => 16,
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
            Kind::LongDouble => long_doubles(&self.map(bytes, u128::from_le_bytes)),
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
        let long = integers.iter().any(|&integer| is_long_integer(integer));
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

/// Whether a double may round `integer`.
pub(crate) fn is_long_integer(integer: i128) -> bool {
    integer.abs() > 1 << f64::MANTISSA_DIGITS
}

/// The exponent that means 2⁰ in both layouts of a long double.
const BIAS: i32 = 16383;

/// Rounds long doubles. The file does not name their layout, so the whole array's bits must.
///
/// An x87 number spells out its leading 1, and its padding may hold anything. A quadruple number
/// with few digits has all of them in that padding, and would pass for an x87 zero.
fn long_doubles(numbers: &[u128]) -> Vec<f64> {
    let is_ordinary = |value: f64| value.is_normal() || value.is_nan();
    let is_x87_zero = |bits: &u128| bits << 49 == 0;
    let is_x87 = |bits: &u128| {
        bits >> 63 & 1 == 1 && (is_ordinary(from_x87(*bits)) || bits << 49 >> 113 == 0x7fff)
    };
    let is_quadruple = |bits: &u128| bits << 1 == 0 || is_ordinary(from_quadruple(*bits));
    let all_x87 = numbers.iter().any(is_x87) && numbers.iter().all(|b| is_x87(b) || is_x87_zero(b));
    let round =
        if !all_x87 && numbers.iter().all(is_quadruple) { from_quadruple } else { from_x87 };
    numbers.iter().copied().map(round).collect()
}

/// Bits of another layout, which lack the leading 1, give NaN.
fn from_x87(bits: u128) -> f64 {
    let (mantissa, exponent) = (bits as u64, (bits >> 64) as i32 & 0x7fff);
    match (mantissa >> 63, exponent) {
        (_, 0) if mantissa == 0 => 0.0,
        (0, _) => f64::NAN,
        (_, 0x7fff) if mantissa << 1 != 0 => f64::NAN,
        _ => scaled(bits >> 79 & 1 == 1, mantissa as f64 / 2_f64.powi(63), exponent),
    }
}

fn from_quadruple(bits: u128) -> f64 {
    let (fraction, exponent) = (bits << 16 >> 16, (bits >> 112) as i32 & 0x7fff);
    match exponent {
        0x7fff if fraction != 0 => f64::NAN,
        _ => scaled(bits >> 127 == 1, (1 << 112 | fraction) as f64 / 2_f64.powi(112), exponent),
    }
}

fn scaled(is_negative: bool, mantissa: f64, exponent: i32) -> f64 {
    // Two factors reach the smallest and largest doubles, where one would not.
    let power = exponent - BIAS;
    let size = mantissa * 2_f64.powi(power / 2) * 2_f64.powi(power - power / 2);
    if is_negative { -size } else { size }
}
