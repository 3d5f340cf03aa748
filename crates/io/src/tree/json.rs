//! A tree as nested JSON.

use serde_json::{Map, Value};
use tutelage_core::ClassTree;

use crate::error::{Parsed, fault, quoted, refuse};

pub(super) fn from_json(text: &str) -> Parsed<ClassTree> {
    let mut tree = ClassTree::default();
    add(&mut tree, ClassTree::ROOT, &serde_json::from_str(text)?)?;
    Ok(tree)
}

/// Adds the categories that `value` describes below `parent`. The JSON parser limits the nesting.
fn add(tree: &mut ClassTree, parent: usize, value: &Value) -> Parsed<()> {
    match value {
        Value::Null => Ok(()),
        Value::Array(items) => items.iter().try_for_each(|item| add(tree, parent, item)),
        Value::Object(fields) => match fields.get("name").and_then(scalar) {
            Some(name) => {
                let node = tree.add(parent, &name, fields.get("id").and_then(scalar).as_deref())?;
                children(&name, fields)?.try_for_each(|children| add(tree, node, children))
            }
            None => fields.iter().try_for_each(|(name, children)| {
                if scalar(children).is_some() {
                    refuse!("{} must hold a list or an object of its children", quoted(name))
                }
                let node = tree.add(parent, name, None)?;
                add(tree, node, children)
            }),
        },
        leaf => {
            let name = scalar(leaf).ok_or_else(|| fault!("{leaf} is not a category"))?;
            Ok(tree.add(parent, &name, None).map(drop)?)
        }
    }
}

/// The fields of a named object that list its children.
fn children<'a>(
    name: &str,
    fields: &'a Map<String, Value>,
) -> Parsed<impl Iterator<Item = &'a Value> + use<'a>> {
    if fields.keys().any(|key| key.to_lowercase().starts_with("parent")) {
        refuse!("{} names its parent; nest it in the parent, or use a table", quoted(name))
    }
    let lists_children = |(key, value): &(&String, &Value)| {
        matches!(key.as_str(), "children" | "categories" | "subcategories")
            || value.get(0).is_some_and(|first| first.get("name").is_some())
    };
    Ok(fields.iter().filter(lists_children).map(|(_, value)| value))
}

fn scalar(value: &Value) -> Option<String> {
    value.as_str().map(String::from).or_else(|| value.as_number().map(ToString::to_string))
}
