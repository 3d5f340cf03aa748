//! The header of a `.npy` file: a Python dictionary with the keys `descr`, `fortran_order` and
//! `shape`.
//!
//! It is read here because `npyz` allocates and multiplies whatever sizes a header claims.

use std::io::Read;

use crate::error::{Parsed, fault, refuse};
use crate::limits::ensure_holds;
use crate::scalar::{Kind, Scalar};
use crate::value::element_count;

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub(super) enum Element {
    Number(Scalar),
    Bytes { width: usize },
    Unicode { width: usize, big_endian: bool },
    Other(&'static str),
}

#[derive(Debug)]
pub(super) struct Header {
    pub(super) element: Element,
    pub(super) shape: Vec<usize>,
    pub(super) by_column: bool,
    pub(super) data_start: usize,
}

impl Header {
    /// Reads the header of a file of `file_size` bytes, and checks that the data are all there.
    pub(super) fn read(mut file: impl Read, file_size: usize) -> Parsed<Self> {
        let (mut start, mut length) = ([0; 8], [0; 4]);
        ensure_holds(start.len() + length.len(), file_size)?;
        file.read_exact(&mut start)?;
        let length_size = match start.strip_prefix(MAGIC) {
            Some([1, _]) => 2,
            Some([2 | 3, _]) => 4,
            _ => refuse!("it is not a .npy file of version 1, 2 or 3"),
        };
        file.read_exact(&mut length[..length_size])?;
        let length = u32::from_le_bytes(length) as usize;
        let data_start = start.len() + length_size + length;
        ensure_holds(data_start, file_size.min(MAX_HEADER))?;
        let mut text = vec![0; length];
        file.read_exact(&mut text)?;
        let header = Self::parse(&String::from_utf8_lossy(&text), data_start);
        let header = header.ok_or_else(|| fault!("its .npy header is damaged"))?;
        ensure_holds(header.data_size(), file_size - data_start)?;
        if !matches!(header.element, Element::Other(_))
            && data_start + header.data_size() < file_size
        {
            refuse!("it holds more than its header says; were several arrays saved to one file?");
        }
        Ok(header)
    }

    fn parse(text: &str, data_start: usize) -> Option<Self> {
        let text = text.replace('"', "'").replace(' ', "");
        let after = |key: &str| Some(text.rsplit_once(key)?.1);
        let element = match after("'descr':")?.strip_prefix('\'') {
            Some(descr) => Element::parse(descr.split_once('\'')?.0)?,
            None => Element::Other("a structured array"),
        };
        let by_column = match after("'fortran_order':")? {
            order if order.starts_with("True") => true,
            order if order.starts_with("False") => false,
            _ => return None,
        };
        let sides = after("'shape':(")?.split_once(')')?.0.split_terminator(',');
        // Python 2 wrote long integers as `3L`.
        let shape = sides.map(|side| side.trim_end_matches('L').parse().ok());
        Some(Self { element, shape: shape.collect::<Option<_>>()?, by_column, data_start })
    }

    pub(super) fn data_size(&self) -> usize {
        element_count(&self.shape).saturating_mul(match self.element {
            Element::Number(scalar) => scalar.size(),
            Element::Bytes { width } => width,
            Element::Unicode { width, .. } => width.saturating_mul(4),
            Element::Other(_) => 0,
        })
    }
}

impl Element {
    fn parse(descr: &str) -> Option<Self> {
        let big_endian = descr.starts_with('>');
        let (letter, size) = descr.trim_start_matches(['<', '>', '|', '=']).split_at_checked(1)?;
        Some(match (letter, size.parse().unwrap_or(0)) {
            ("S", width @ 1..) => Self::Bytes { width },
            ("U", width @ 1..) => Self::Unicode { width, big_endian },
            ("c", _) => Self::Other("complex numbers"),
            ("m" | "M", _) => Self::Other("dates or durations"),
            ("O", _) => Self::Other("pickled Python objects (save `a.astype(str)`)"),
            ("V", _) => Self::Other("raw bytes"),
            (_, size) => Self::Number(Scalar { kind: Kind::of(letter, size)?, big_endian }),
        })
    }
}

/// The header for a row-major matrix of native floats of `size` bytes.
pub(crate) fn header_bytes(size: usize, rows: usize, columns: usize) -> Vec<u8> {
    // With the ten bytes before it, this puts the data on a 64-byte boundary.
    const LENGTH: u16 = 118;
    let order = if cfg!(target_endian = "big") { '>' } else { '<' };
    let keys = format!(
        "{{'descr': '{order}f{size}', 'fortran_order': False, 'shape': ({rows}, {columns}), }}"
    );
    let text = format!("{keys:width$}\n", width = usize::from(LENGTH) - 1);
    [MAGIC, &[1, 0], &LENGTH.to_le_bytes(), text.as_bytes()].concat()
}
