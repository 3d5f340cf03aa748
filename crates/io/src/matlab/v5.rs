//! MAT-files of versions 5 to 7: a sequence of tagged elements, each perhaps compressed.
//!
//! They are read here because `matfile` lacks cells and sparse arrays, and `matrw` panics on
//! damaged input.

use std::io::Read;

use flate2::bufread::ZlibDecoder;

use super::{HEADER_SIZE, characters, complex, object};
use crate::buffer::zeroed;
use crate::error::{Parsed, fault, refuse};
use crate::file::Wanted;
use crate::limits::{Limit, ensure_depth, ensure_holds};
use crate::scalar::{Kind, Scalar};
use crate::value::{Value, element_count, positions};

const TAG_SIZE: usize = 8;

// The types of element.
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;
const UTF8: u32 = 16;

// The classes of array, and the flags beside them.
const CELL: u32 = 1;
const STRUCT: u32 = 2;
const CHAR: u32 = 4;
const SPARSE: u32 = 5;
const DOUBLE: u32 = 6;
const UINT64: u32 = 15;
const OPAQUE: u32 = 17;
const LOGICAL: u32 = 0x200;
const COMPLEX: u32 = 0x800;

/// The elements that are still to be read, at one level of nesting.
#[derive(Clone, Copy)]
struct Elements<'a> {
    bytes: &'a [u8],
    big_endian: bool,
    depth: usize,
    limit: Limit,
}

/// What opens every array.
struct Heading {
    flags: u32,
    shape: Vec<usize>,
    name: String,
}

/// Reads the variables that `wanted` accepts. The others are not inflated.
pub(crate) fn read_v5(bytes: &[u8], wanted: Wanted, limit: Limit) -> Parsed<Value> {
    let (header, bytes) = bytes.split_at(HEADER_SIZE);
    let mut file = Elements { bytes, big_endian: header.ends_with(b"MI"), depth: 0, limit };
    let mut variables = Vec::new();
    while !file.bytes.is_empty() {
        // The variable with no name holds the insides of objects.
        let wanted = |name: &str| !name.is_empty() && wanted(name);
        let inflated;
        let mut array = match file.next()? {
            (MATRIX, body) => file.inside(body),
            (COMPRESSED, packed) => {
                let Some(body) = file.inflate(packed, wanted)? else { continue };
                inflated = body;
                file.inside(&inflated[TAG_SIZE..])
            }
            (other, _) => refuse!("it is damaged: a variable has the type {other}"),
        };
        let heading = array.heading()?;
        if wanted(&heading.name) {
            let value = array.value(&heading)?;
            variables.push((heading.name, value));
        }
    }
    Ok(Value::Named(variables))
}

impl<'a> Elements<'a> {
    fn inside<'b>(self, bytes: &'b [u8]) -> Elements<'b> {
        Elements { bytes, depth: self.depth + 1, big_endian: self.big_endian, limit: self.limit }
    }

    fn word(self, at: usize) -> Parsed<u32> {
        let bytes = self.bytes.get(at..).and_then(<[u8]>::first_chunk);
        let &bytes = bytes.ok_or_else(|| fault!("it is cut short or damaged"))?;
        Ok(if self.big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) })
    }

    /// The next element's type and data.
    fn next(&mut self) -> Parsed<(u32, &'a [u8])> {
        let first = self.word(0)?;
        // Up to four bytes of data may share eight with their tag.
        let (kind, start, size) = match first >> 16 {
            0 => (first, TAG_SIZE, self.word(4)? as usize),
            size => (first & 0xffff, TAG_SIZE / 2, size as usize),
        };
        let end = start + size;
        ensure_holds(end, self.bytes.len())?;
        let data = &self.bytes[start..end];
        let padded = if kind == COMPRESSED { end } else { end.next_multiple_of(TAG_SIZE) };
        self.bytes = self.bytes.get(padded..).unwrap_or_default();
        Ok((kind, data))
    }

    /// Inflates a variable, tag included, if its name is wanted.
    fn inflate(self, packed: &[u8], wanted: impl Fn(&str) -> bool) -> Parsed<Option<Vec<u8>>> {
        const HEADING_ROOM: u64 = 4096;
        let mut start = Vec::new();
        ZlibDecoder::new(packed).take(HEADING_ROOM).read_to_end(&mut start)?;
        let size = TAG_SIZE + self.inside(&start).word(4)? as usize;
        if !wanted(&self.inside(&start[TAG_SIZE..]).heading()?.name) {
            return Ok(None);
        }
        self.limit.admit_inflated(size, packed.len())?;
        let (mut bytes, mut decoder) = (zeroed(size), ZlibDecoder::new(packed));
        decoder.read_exact(&mut bytes)?;
        // The checksum is compared only when the end is reached.
        decoder.take(HEADING_ROOM).read_to_end(&mut start)?;
        Ok(Some(bytes))
    }

    fn scalar(self, element_type: u32) -> Parsed<Scalar> {
        let kind = match element_type {
            1 => Kind::I8,
            2 => Kind::U8,
            3 => Kind::I16,
            4 | 17 => Kind::U16,
            5 => Kind::I32,
            6 | 18 => Kind::U32,
            7 => Kind::F32,
            9 => Kind::F64,
            12 => Kind::I64,
            13 => Kind::U64,
            other => refuse!("it is damaged: numbers have the type {other}"),
        };
        Ok(Scalar { kind, big_endian: self.big_endian })
    }

    /// The next element's numbers, or the code points of its text.
    fn numbers(&mut self) -> Parsed<Vec<f64>> {
        Ok(match self.next()? {
            (UTF8, data) => str::from_utf8(data)?.chars().map(|c| u32::from(c).into()).collect(),
            (element_type, data) => self.scalar(element_type)?.doubles(data),
        })
    }

    fn heading(&mut self) -> Parsed<Heading> {
        let (_, flags) = self.next()?;
        let flags = self.inside(flags).word(0)?;
        let shape = if flags & 0xff == OPAQUE { Vec::new() } else { positions(&self.numbers()?)? };
        Ok(Heading { flags, shape, name: name(self.next()?.1) })
    }

    fn value(&mut self, Heading { flags, shape, .. }: &Heading) -> Parsed<Value> {
        ensure_depth(self.depth)?;
        match flags & 0xff {
            _ if flags & COMPLEX != 0 => Ok(complex()),
            CELL => {
                let items = (0..element_count(shape)).map(|_| self.nested());
                Ok(Value::Cell(items.collect::<Parsed<_>>()?))
            }
            STRUCT => self.structs(element_count(shape)),
            CHAR => self.text(shape),
            SPARSE => self.sparse(shape, flags & LOGICAL != 0),
            DOUBLE..=UINT64 => {
                let (element_type, data) = self.next()?;
                Value::dense(self.scalar(element_type)?, data, shape, true, self.limit)
            }
            _ => Ok(object()),
        }
    }

    /// A character matrix. Octave's has a byte of UTF-8 in each place, where MATLAB's has a letter.
    fn text(&mut self, shape: &[usize]) -> Parsed<Value> {
        let mut ahead = *self;
        match (ahead.next()?, shape) {
            ((UTF8, bytes), &[rows, _]) if bytes.len() == element_count(shape) => {
                let row = |row| {
                    let bytes = bytes.iter().skip(row).step_by(rows).copied().collect();
                    Ok(String::from_utf8(bytes)?.trim_end_matches([' ', '\0']).into())
                };
                (0..rows.min(bytes.len())).map(row).collect::<Parsed<_>>().map(Value::Text)
            }
            _ => characters(&self.numbers()?, shape),
        }
    }

    /// The next item of a cell or field of a struct.
    fn nested(&mut self) -> Parsed<Value> {
        match self.next()? {
            (MATRIX, []) => Ok(Value::Text(Vec::new())),
            (MATRIX, body) => {
                let mut array = self.inside(body);
                let heading = array.heading()?;
                array.value(&heading)
            }
            (other, _) => refuse!("it is damaged: an array has the type {other}"),
        }
    }

    /// One struct, or a cell of several.
    fn structs(&mut self, count: usize) -> Parsed<Value> {
        let width = self.numbers()?.first().map_or(1, |&width| width as usize).max(1);
        let names: Vec<String> = self.next()?.1.chunks(width).map(name).collect();
        let mut one = || {
            let fields = names.iter().map(|name| Ok((name.clone(), self.nested()?)));
            fields.collect::<Parsed<_>>().map(Value::Named)
        };
        if count == 1 || names.is_empty() {
            return one();
        }
        (0..count).map(|_| one()).collect::<Parsed<_>>().map(Value::Cell)
    }

    fn sparse(&mut self, shape: &[usize], logical: bool) -> Parsed<Value> {
        let &[rows, columns] = shape else { return Ok(Value::many_dimensions(shape)) };
        self.limit.admit(rows, size_of::<usize>())?;
        let (indices, offsets) = (self.numbers()?, self.numbers()?);
        let (element_type, data) = self.next()?;
        // MATLAB tags a logical matrix's bytes as doubles.
        let in_bytes = logical && offsets.last().is_some_and(|&n| (data.len() as f64) < 8.0 * n);
        let scalar = if in_bytes { Scalar::native(Kind::U8) } else { self.scalar(element_type)? };
        Value::sparse((rows, columns), true, &offsets, &indices, scalar.doubles(data))
    }
}

fn name(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).split('\0').next().unwrap_or_default().into()
}
