//! MAT-files of version 7.3: HDF5, with each array's class in an attribute.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::Path;

use rust_hdf5::{ByteOrder, DatatypeMessage, H5Dataset, H5File, H5Group, Reference};

use super::{characters, complex, object};
use crate::error::{Parsed, fault, refuse};
use crate::file::Wanted;
use crate::limits::{Limit, ensure_depth};
use crate::scalar::{Kind, Scalar};
use crate::value::Value;

struct MatFile {
    hdf5: H5File,
    size: usize,
    limit: Limit,
    /// The items of cells so far that hold others. Sharing those could multiply them without end.
    containers: RefCell<HashSet<String>>,
}

/// Reads the variables that `wanted` accepts, and no other part of the file.
pub(crate) fn read_v73(path: &Path, wanted: Wanted, limit: Limit) -> Parsed<Value> {
    let hdf5 = H5File::options().no_locking().open(path)?;
    let size = path.metadata()?.len() as usize;
    let file = MatFile { hdf5, size, limit, containers: RefCell::default() };
    // `#refs#` and `#subsystem#` hold the insides of cells and objects.
    let wanted = |name: &str| !name.starts_with('#') && wanted(name);
    file.fields(&file.hdf5.root_group(), "", &wanted, 0).map(Value::Named)
}

impl MatFile {
    fn fields(
        &self,
        group: &H5Group,
        path: &str,
        wanted: Wanted,
        depth: usize,
    ) -> Parsed<Vec<(String, Value)>> {
        let field =
            |name: String| self.node(&format!("{path}/{name}"), depth + 1).map(|v| (name, v));
        let fields = group.link_names()?.into_iter().filter(|name| wanted(name)).map(field);
        fields.collect()
    }

    fn node(&self, path: &str, depth: usize) -> Parsed<Value> {
        ensure_depth(depth)?;
        let Ok(group) = self.hdf5.root_group().group(path) else {
            return self.dataset(&self.hdf5.dataset(path)?, depth);
        };
        if let Ok(rows) = group.attr("MATLAB_sparse") {
            let rows = rows.read_numeric_as::<u64>()?.first().copied().unwrap_or(0);
            return self.sparse(&group, path, rows as usize);
        }
        match group.attr_string("MATLAB_class").as_deref() {
            Ok("struct") => self.structs(&group, path, depth),
            _ => Ok(object()),
        }
    }

    /// One struct, or a cell of several. Those are stored as a classless cell for each field.
    fn structs(&self, group: &H5Group, path: &str, depth: usize) -> Parsed<Value> {
        let is_classless = |name: &str| {
            let field = self.hdf5.dataset(&format!("{path}/{name}"));
            field.is_ok_and(|field| field.attr("MATLAB_class").is_err())
        };
        let fields = self.fields(group, path, &|_| true, depth)?;
        if !fields.first().is_some_and(|(name, _)| is_classless(name)) {
            return Ok(Value::Named(fields));
        }
        let mut structs: Vec<Vec<_>> = Vec::new();
        for (name, field) in fields {
            let Value::Cell(items) = field else { refuse!("it is damaged: a field has no class") };
            structs.resize_with(structs.len().max(items.len()), Vec::new);
            structs.iter_mut().zip(items).for_each(|(own, item)| own.push((name.clone(), item)));
        }
        Ok(Value::Cell(structs.into_iter().map(Value::Named).collect()))
    }

    fn dataset(&self, dataset: &H5Dataset, depth: usize) -> Parsed<Value> {
        if dataset.attr("MATLAB_object_decode").is_ok() {
            return Ok(object());
        }
        if dataset.attr("MATLAB_empty").is_ok() {
            return Ok(Value::Text(Vec::new()));
        }
        let class = dataset.attr("MATLAB_class").and_then(|class| class.read_string());
        let shape: Vec<usize> = dataset.shape()?.iter().rev().map(|&side| side as usize).collect();
        match (self.numbers(dataset)?, dataset.datatype()?) {
            (Some((scalar, bytes)), _) if class.is_ok_and(|class| class == "char") => {
                characters(&scalar.doubles(&bytes), &shape)
            }
            (Some((scalar, bytes)), _) => Value::dense(scalar, &bytes, &shape, true, self.limit),
            (_, DatatypeMessage::Compound { .. }) => Ok(complex()),
            (_, DatatypeMessage::Reference { .. }) => {
                let item = |reference: &Reference| {
                    let path = reference.path().ok_or_else(|| fault!("a cell's item is lost"))?;
                    let item = self.node(path, depth + 1)?;
                    let holds_others = matches!(item, Value::Cell(_) | Value::Named(_));
                    if holds_others && !self.containers.borrow_mut().insert(path.into()) {
                        refuse!("it is damaged: one cell or struct stands in two places");
                    }
                    Ok(item)
                };
                dataset.read_references()?.iter().map(item).collect::<Parsed<_>>().map(Value::Cell)
            }
            _ => Ok(object()),
        }
    }

    fn sparse(&self, group: &H5Group, path: &str, rows: usize) -> Parsed<Value> {
        self.limit.admit(rows, size_of::<usize>())?;
        let present = group.link_names()?;
        let part = |name: &str| -> Parsed<Option<Vec<f64>>> {
            // A matrix of zeros has offsets alone.
            if !present.iter().any(|present| present == name) {
                return Ok(Some(Vec::new()));
            }
            let numbers = self.numbers(&self.hdf5.dataset(&format!("{path}/{name}"))?)?;
            Ok(numbers.map(|(scalar, bytes)| scalar.doubles(&bytes)))
        };
        let (Some(offsets), Some(indices), Some(values)) =
            (part("jc")?, part("ir")?, part("data")?)
        else {
            return Ok(complex());
        };
        Value::sparse((rows, offsets.len().saturating_sub(1)), true, &offsets, &indices, values)
    }

    /// Refuses an array that is too large, and reads it if it holds real numbers.
    fn numbers(&self, dataset: &H5Dataset) -> Parsed<Option<(Scalar, Vec<u8>)>> {
        let (count, size) = (dataset.total_elements()? as usize, dataset.element_size());
        self.limit.admit_inflated(count.saturating_mul(size), self.size)?;
        let (letter, order) = match dataset.datatype()? {
            DatatypeMessage::FloatingPoint { byte_order, .. } => ("f", byte_order),
            DatatypeMessage::FixedPoint { byte_order, signed: true, .. } => ("i", byte_order),
            DatatypeMessage::FixedPoint { byte_order, .. } => ("u", byte_order),
            _ => return Ok(None),
        };
        let Some(kind) = Kind::of(letter, size) else { return Ok(None) };
        let scalar = Scalar { kind, big_endian: order == ByteOrder::BigEndian };
        Ok(Some((scalar, dataset.read_raw_bytes()?)))
    }
}
