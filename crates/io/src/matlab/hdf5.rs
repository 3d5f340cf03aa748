//! MAT-files of version 7.3: HDF5, with each array's class in an attribute.

use std::cell::OnceCell;
use std::collections::HashMap;

use hdf5_reader::group::Group;
use hdf5_reader::reference::read_object_references;
use hdf5_reader::{Attribute, ByteOrder, Dataset, Datatype, Hdf5File, OpenOptions};

use super::{characters, complex, object};
use crate::buffer::zeroed;
use crate::error::{Parsed, fault};
use crate::limits::{Limit, ensure_depth};
use crate::scalar::{Kind, Scalar};
use crate::value::Value;

enum Node {
    Group(Group),
    Dataset(Box<Dataset>),
}

struct MatFile {
    root: Group,
    /// What cells refer to, by address.
    referents: OnceCell<HashMap<u64, Node>>,
    size: usize,
    limit: Limit,
}

/// Reads the variables that `wanted` accepts.
pub(crate) fn read_v73(bytes: &[u8], wanted: &dyn Fn(&str) -> bool, limit: Limit) -> Parsed<Value> {
    let options = OpenOptions::default().with_chunk_cache_bytes(0);
    let root = Hdf5File::from_bytes_with_options(bytes, options)?.root_group()?;
    let file = MatFile { root, referents: OnceCell::new(), size: bytes.len(), limit };
    // `#refs#` and `#subsystem#` hold the insides of cells and objects.
    file.fields(&file.root, &|name| !name.starts_with('#') && wanted(name), 0)
}

/// A group's members, each with its name and address.
fn members(group: &Group) -> Parsed<impl Iterator<Item = (String, u64, Node)>> {
    let (groups, datasets) = group.members()?;
    let groups = groups.into_iter().map(|g| (g.name().into(), g.address(), Node::Group(g)));
    let datasets =
        datasets.into_iter().map(|d| (d.name().into(), d.address(), Node::Dataset(d.into())));
    Ok(groups.chain(datasets))
}

impl MatFile {
    fn fields(&self, group: &Group, wanted: &dyn Fn(&str) -> bool, depth: usize) -> Parsed<Value> {
        let mut members: Vec<_> = members(group)?.filter(|(name, ..)| wanted(name)).collect();
        members.sort_by(|a, b| a.0.cmp(&b.0));
        let fields =
            members.into_iter().map(|(name, _, node)| Ok((name, self.node(&node, depth + 1)?)));
        fields.collect::<Parsed<_>>().map(Value::Named)
    }

    fn node(&self, node: &Node, depth: usize) -> Parsed<Value> {
        ensure_depth(depth)?;
        match node {
            Node::Dataset(dataset) => self.dataset(dataset, depth),
            Node::Group(group) => match group.attribute("MATLAB_sparse") {
                Ok(rows) => self.sparse(group, rows.read_as_f64()? as usize),
                _ if is_class(group.attribute("MATLAB_class"), "struct") => {
                    self.fields(group, &|_| true, depth)
                }
                _ => Ok(object()),
            },
        }
    }

    fn dataset(&self, dataset: &Dataset, depth: usize) -> Parsed<Value> {
        if dataset.attribute("MATLAB_object_decode").is_ok() {
            return Ok(object());
        }
        if dataset.attribute("MATLAB_empty").is_ok() {
            return Ok(Value::Text(Vec::new()));
        }
        let shape: Vec<usize> = dataset.shape().iter().rev().map(|&side| side as usize).collect();
        match (scalar(dataset), dataset.dtype()) {
            (Some(scalar), _) if is_class(dataset.attribute("MATLAB_class"), "char") => {
                characters(&scalar.doubles(&self.bytes(dataset)?), &shape)
            }
            (Some(scalar), _) => {
                Value::dense(scalar, &self.bytes(dataset)?, &shape, true, self.limit)
            }
            (_, Datatype::Compound { .. }) => Ok(complex()),
            (_, Datatype::Reference { .. }) => self.cell(dataset, depth),
            _ => Ok(object()),
        }
    }

    fn cell(&self, dataset: &Dataset, depth: usize) -> Parsed<Value> {
        if self.referents.get().is_none() {
            let all = self.root.group("#refs#")?;
            let referents = members(&all)?.map(|(_, address, node)| (address, node)).collect();
            self.referents.get_or_init(|| referents);
        }
        let item = |address| {
            let node = self.referents.get().and_then(|referents| referents.get(address));
            self.node(
                node.ok_or_else(|| fault!("it is damaged: a cell's item is lost"))?,
                depth + 1,
            )
        };
        let addresses = read_object_references(&self.bytes(dataset)?, self.root.offset_size())?;
        addresses.iter().map(item).collect::<Parsed<_>>().map(Value::Cell)
    }

    fn sparse(&self, group: &Group, rows: usize) -> Parsed<Value> {
        self.limit.admit(rows, size_of::<usize>())?;
        let parts = group.datasets()?;
        if parts.iter().any(|part| scalar(part).is_none()) {
            return Ok(complex());
        }
        // A matrix of zeros has offsets alone.
        let numbers = |name| -> Parsed<Vec<f64>> {
            let part = parts.iter().find(|part| part.name() == name);
            let Some((part, scalar)) = part.zip(part.and_then(scalar)) else {
                return Ok(Vec::new());
            };
            Ok(scalar.doubles(&self.bytes(part)?))
        };
        let offsets = numbers("jc")?;
        let shape = (rows, offsets.len().saturating_sub(1));
        Value::sparse(shape, true, &offsets, &numbers("ir")?, numbers("data")?)
    }

    fn bytes(&self, dataset: &Dataset) -> Parsed<Vec<u8>> {
        let size = dataset.raw_byte_len()?;
        self.limit.admit_inflated(size, self.size)?;
        let mut bytes = zeroed(size);
        dataset.read_raw_bytes_into(&mut bytes)?;
        Ok(bytes)
    }
}

fn scalar(dataset: &Dataset) -> Option<Scalar> {
    let (letter, size, order) = match *dataset.dtype() {
        Datatype::FloatingPoint { size, byte_order, .. } => ("f", size, byte_order),
        Datatype::FixedPoint { size, signed, byte_order, .. } => {
            (if signed { "i" } else { "u" }, size, byte_order)
        }
        _ => return None,
    };
    Some(Scalar { kind: Kind::of(letter, size.into())?, big_endian: order == ByteOrder::BigEndian })
}

fn is_class<E>(attribute: Result<Attribute, E>, class: &str) -> bool {
    attribute.is_ok_and(|attribute| attribute.read_string().is_ok_and(|own| own == class))
}
