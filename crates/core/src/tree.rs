//! A tree of categories.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::{Error, Result, canonical_label, label_key};

/// A tree of named categories, any of which may be a class.
///
/// Node 0 is the nameless root, and every node is numbered after its parent. Names may repeat, as
/// they do in real taxonomies; only a label that fits several nodes is an error.
///
/// ```
/// use tutelage_core::ClassTree;
///
/// let tree = ClassTree::from_paths([["sports", "ball", "Soccer"], ["sports", "snow", "Skiing"]])?;
/// let nodes = tree.locate(&["Soccer", "snow"])?;
/// assert_eq!(tree.path(nodes[0]), "sports > ball > Soccer");
/// assert_eq!(tree.distance(nodes[0], nodes[1]), 3);
/// # Ok::<(), tutelage_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct ClassTree {
    nodes: Vec<Node>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Node {
    name: String,
    id: Option<String>,
    parent: usize,
}

#[derive(Deserialize)]
struct Unchecked {
    nodes: Vec<Node>,
}

impl TryFrom<Unchecked> for ClassTree {
    type Error = Error;

    fn try_from(parts: Unchecked) -> Result<Self> {
        let mut tree = Self::default();
        for node in parts.nodes.iter().skip(1) {
            tree.add(node.parent, &node.name, node.id.as_deref())?;
        }
        Ok(tree)
    }
}

/// One row of a table of children and their parents.
#[derive(Clone, Copy, Debug)]
pub struct TreeLink<'a> {
    /// What other rows call this category.
    pub id: &'a str,
    /// Its name, which may be the id again.
    pub name: &'a str,
    /// Its parent's id, or `None` at the top.
    pub parent: Option<&'a str>,
}

/// The root alone.
impl Default for ClassTree {
    fn default() -> Self {
        Self { nodes: vec![Node::default()] }
    }
}

impl ClassTree {
    /// The node above all categories.
    pub const ROOT: usize = 0;
    /// The most levels that a tree may have.
    pub const MAX_DEPTH: usize = 50;

    /// Adds a category below `parent` and returns its node. Labels may use its name or its `id`.
    pub fn add(&mut self, parent: usize, name: &str, id: Option<&str>) -> Result<usize> {
        let refuse = |cause: String| Err(Error::Data(cause));
        let name = canonical_label(name);
        if parent >= self.nodes.len() {
            return refuse(format!("the parent of {name:?} is not in the tree"));
        }
        if name.is_empty() {
            return refuse("a category has no name".into());
        }
        if self.ancestry(parent).count() >= Self::MAX_DEPTH {
            return refuse(format!("{name:?} is more than {} levels deep", Self::MAX_DEPTH));
        }
        self.nodes.push(Node { name, id: id.map(canonical_label), parent });
        Ok(self.nodes.len() - 1)
    }

    /// Builds a tree from paths of names, each of which starts at the top.
    pub fn from_paths<S: AsRef<str>, P: IntoIterator<Item = S>>(
        paths: impl IntoIterator<Item = P>,
    ) -> Result<Self> {
        let (mut tree, mut known) = (Self::default(), HashMap::new());
        for path in paths {
            let mut node = Self::ROOT;
            for name in path {
                let key = (node, canonical_label(name.as_ref()));
                node = match known.get(&key) {
                    Some(&child) => child,
                    None => tree.add(node, &key.1, None)?,
                };
                known.insert(key, node);
            }
        }
        // `a > b` and `b > c` would otherwise give two unrelated categories called b.
        let mut deep = tree.nodes.iter().enumerate().filter(|(_, node)| node.parent != Self::ROOT);
        let tops: HashMap<&str, usize> = (deep.clone().map(|(_, node)| node.parent))
            .filter(|&parent| tree.parent(parent) == Self::ROOT)
            .map(|top| (tree.name(top), top))
            .collect();
        let repeats_a_top = |(at, node): &(usize, &Node)| {
            tops.get(node.name.as_str()).is_some_and(|&top| top != tree.parent(*at))
        };
        match deep.find(repeats_a_top) {
            Some((at, Node { name, .. })) => Err(Error::Data(format!(
                "{name:?} starts a path and is also at {:?}, which is a cycle or an ambiguous \
                 name; write every path from the top",
                tree.path(at)
            ))),
            None => Ok(tree),
        }
    }

    /// Builds a tree from links in any order. A parent without a link of its own is at the top.
    pub fn from_links(links: &[TreeLink]) -> Result<Self> {
        let mut listed: HashMap<String, (&str, Option<String>)> = HashMap::new();
        for link in links {
            let entry = (link.name, link.parent.map(canonical_label));
            if *listed.entry(canonical_label(link.id)).or_insert_with(|| entry.clone()) != entry {
                let id = link.id;
                return Err(Error::Data(format!(
                    "{id:?} is ambiguous: it has two parents or names"
                )));
            }
        }
        let (mut tree, mut placed) = (Self::default(), HashMap::new());
        for link in links {
            let (mut waiting, mut next) = (Vec::new(), Some(canonical_label(link.id)));
            while let Some(id) = next.take_if(|id| !placed.contains_key(id)) {
                if waiting.contains(&id) {
                    return Err(Error::Data(format!(
                        "{id:?} is its own ancestor: that is a cycle"
                    )));
                }
                // `add` refuses a chain this long.
                if waiting.len() <= Self::MAX_DEPTH {
                    next = listed.get(&id).and_then(|(_, parent)| parent.clone());
                }
                waiting.push(id);
            }
            let mut node = next.map_or(Self::ROOT, |id| placed[&id]);
            for id in waiting.into_iter().rev() {
                node = tree.add(node, listed.get(&id).map_or(&id, |(name, _)| name), Some(&id))?;
                placed.insert(id, node);
            }
        }
        Ok(tree)
    }

    /// The number of categories. They are the nodes `1..=categories()`.
    pub fn categories(&self) -> usize {
        self.nodes.len() - 1
    }

    /// A node's name.
    pub fn name(&self, node: usize) -> &str {
        &self.nodes[node].name
    }

    /// The id by which labels may also name a node.
    pub fn id(&self, node: usize) -> Option<&str> {
        self.nodes[node].id.as_deref()
    }

    /// A node's parent. The root is its own.
    pub fn parent(&self, node: usize) -> usize {
        self.nodes[node].parent
    }

    fn ancestry(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| Some(self.parent(node)))
            .take_while(|&node| node != Self::ROOT)
    }

    /// The nodes from the top level down to `node`.
    pub fn lineage(&self, node: usize) -> Vec<usize> {
        let mut nodes: Vec<_> = self.ancestry(node).collect();
        nodes.reverse();
        nodes
    }

    /// The names from the top level down to `node`, as in `sports > ball > Soccer`.
    pub fn path(&self, node: usize) -> String {
        self.lineage(node).iter().map(|&node| self.name(node)).collect::<Vec<_>>().join(" > ")
    }

    /// The number of edges between two nodes.
    pub fn distance(&self, mut a: usize, mut b: usize) -> usize {
        let mut edges = 0;
        while a != b {
            (a, b, edges) = (a.min(b), self.parent(a.max(b)), edges + 1);
        }
        edges
    }

    /// The node of each label, which is a category's name, its id, or the end of its path.
    ///
    /// Where a category has a child of its own name, as a genus with one species may, the label
    /// means the child.
    pub fn locate<S: AsRef<str>>(&self, labels: &[S]) -> Result<Vec<usize>> {
        let mut index: HashMap<&str, Vec<usize>> = HashMap::new();
        for (at, Node { name, id, .. }) in self.nodes.iter().enumerate().skip(1) {
            for key in std::iter::once(name).chain(id.iter().filter(|&id| id != name)) {
                index.entry(key).or_default().push(at);
            }
        }
        let by_path = |label: &str| {
            let names: Vec<_> = label.rsplit('>').map(canonical_label).collect();
            let mut nodes = index.get(names[0].as_str()).cloned().unwrap_or_default();
            nodes.retain(|&node| {
                self.ancestry(node).take(names.len()).map(|node| self.name(node)).eq(&names)
            });
            nodes
        };
        let by_key = |label: &str| {
            let key = label_key(label);
            let spellings = index.iter().filter(|(name, _)| label_key(name) == key);
            let mut nodes: Vec<_> = spellings.flat_map(|(_, nodes)| nodes).copied().collect();
            nodes.sort_unstable();
            nodes.dedup();
            nodes
        };
        let locate = |label: &S| {
            let label = canonical_label(label.as_ref());
            let mut nodes = index.get(label.as_str()).cloned().unwrap_or_else(|| by_path(&label));
            if nodes.is_empty() {
                nodes = by_key(&label);
            }
            let parents: HashSet<_> = nodes.iter().map(|&node| self.parent(node)).collect();
            nodes.retain(|node| !parents.contains(node));
            match nodes[..] {
                [node] => Ok(node),
                [] => Err(Error::Data(format!("the label {label:?} is not in the tree"))),
                [first, second, ..] => Err(Error::Data(format!(
                    "the label {label:?} is ambiguous: the tree has {:?} and {:?}; \
                     label those rows with the path",
                    self.path(first),
                    self.path(second)
                ))),
            }
        };
        labels.iter().map(locate).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(text: &str) -> Result<ClassTree> {
        ClassTree::from_paths(text.split(';').map(|path| path.split('>')))
    }

    fn links(pairs: &[(&str, &str)]) -> Result<ClassTree> {
        let link = |&(id, parent)| TreeLink { id, name: id, parent: Some(parent) };
        ClassTree::from_links(&pairs.iter().map(link).collect::<Vec<_>>())
    }

    fn cause<T: std::fmt::Debug>(outcome: Result<T>) -> String {
        outcome.unwrap_err().to_string()
    }

    #[test]
    fn a_repeated_name_is_told_apart_by_its_path() {
        let tree = paths("food > other; sport > other; sport > 1.0").unwrap();
        assert!(cause(tree.locate(&["other"])).contains("\"food > other\" and \"sport > other\""));
        assert!(cause(tree.locate(&["art"])).contains("\"art\" is not in the tree"));
        let nodes = tree.locate(&["food>other", "sport > other", "1", "sport"]).unwrap();
        let distances: Vec<_> = nodes.iter().map(|&node| tree.distance(nodes[1], node)).collect();
        assert_eq!(distances, [4, 0, 2, 1]);
    }

    #[test]
    fn a_child_with_its_parents_name_is_the_class() {
        let tree = paths("ginkgo > ginkgo; oak > holm oak").unwrap();
        assert_eq!(tree.path(tree.locate(&["ginkgo"]).unwrap()[0]), "ginkgo > ginkgo");
    }

    #[test]
    fn links_may_come_in_any_order() {
        let tree = links(&[("c", "b"), ("b", "a"), ("c", "b")]).unwrap();
        assert_eq!((tree.categories(), tree.path(3).as_str()), (3, "a > b > c"));
    }

    #[test]
    fn cycles_and_second_parents_are_named() {
        assert!(cause(links(&[("a", "b"), ("b", "a")])).contains("\"a\" is its own ancestor"));
        assert!(cause(links(&[("a", "b"), ("a", "c")])).contains("\"a\" is ambiguous"));
        assert!(cause(paths("a > b; b > c")).contains("\"b\" starts a path"));
        assert!(cause(paths("a > b > a")).contains("cycle"));
    }

    #[test]
    fn depth_is_limited() {
        let names: Vec<_> = (0..100_000).map(|level| level.to_string()).collect();
        assert!(ClassTree::from_paths([&names[..ClassTree::MAX_DEPTH]]).is_ok());
        assert!(cause(ClassTree::from_paths([&names])).contains("levels deep"));
        let chain: Vec<_> = names.windows(2).map(|pair| (&*pair[0], &*pair[1])).collect();
        assert!(cause(links(&chain)).contains("levels deep"));
    }
}
