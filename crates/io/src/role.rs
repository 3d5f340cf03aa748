//! What a file or a column is used for, other than as features.

/// What an array says about each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Its labels.
    Labels,
    /// The bag that it was labelled with.
    Bags,
    /// The rows that stay in one fold with it.
    Groups,
    /// Its text.
    Captions,
    /// How much it counts.
    Weights,
}

impl Role {
    /// The names by which a table's column is found, and which make a list's first line its header.
    pub(crate) fn header_words(self) -> &'static [&'static str] {
        match self {
            Self::Labels => &["label", "class", "y"],
            Self::Bags => &["bag", "bag_id", "group"],
            Self::Groups => &["group", "group_id", "bag", "bag_id"],
            Self::Captions => &["text", "caption"],
            Self::Weights => &["weight"],
        }
    }

    pub(crate) fn is_header(self, word: &str) -> bool {
        self.header_words().iter().any(|header| header.eq_ignore_ascii_case(word))
    }

    /// What one value is called in a message.
    pub(crate) fn noun(self) -> &'static str {
        self.header_words()[usize::from(self == Self::Captions)]
    }
}
