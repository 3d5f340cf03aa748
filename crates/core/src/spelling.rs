//! How a label is written, and which spellings are one label.

use unicode_normalization::UnicodeNormalization;

/// How a label is shown: trimmed, and with `+1`, `1.0` and `1e0` all written `1`.
///
/// Nothing is rounded, and a code such as `007` or `1.10` keeps its zeros.
pub fn canonical_label(text: &str) -> String {
    let text = text.trim();
    let Some(value) = number(text) else { return text.into() };
    let unsigned = text.trim_start_matches(['+', '-']);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let is_plain = !unsigned.contains(['e', 'E']);
    let is_integer = is_plain && fraction.bytes().all(|digit| digit == b'0');
    match (is_integer, value) {
        (true, 0.0) if whole.len() <= 1 => "0".into(),
        (true, ..0.0) => format!("-{whole}"),
        (true, _) => whole.into(),
        _ if is_plain && !whole.is_empty() => text.trim_start_matches('+').into(),
        // Adding zero turns -0 into 0.
        _ => (value + 0.0).to_string(),
    }
}

/// What all spellings of one label have in common.
///
/// Programs write the same value in different ways, and some differences cannot be seen at all.
///
/// ```
/// use tutelage_core::label_key;
///
/// assert_eq!(["TRUE", "True", "1.0"].map(label_key), ["1"; 3]);
/// assert_eq!(label_key("\u{feff}cafe\u{301}\u{a0}noir"), label_key("café noir"));
/// ```
pub fn label_key(text: &str) -> String {
    let visible = plain_text(text).replace(['\u{200c}', '\u{200d}', '\u{fe0e}', '\u{fe0f}'], "");
    let label = canonical_label(&visible.split_whitespace().collect::<Vec<_>>().join(" "));
    match number(&label) {
        Some(value) if label.contains('.') => value.to_string(),
        _ if label.eq_ignore_ascii_case("true") => "1".into(),
        _ if label.eq_ignore_ascii_case("false") => "0".into(),
        _ => label,
    }
}

/// Text as it looks: accents composed, spaces and minus signs plain, and invisible marks gone.
///
/// Joiners and variation selectors stay, since they shape emoji and some scripts.
pub fn plain_text(text: &str) -> String {
    let plain = |character: char| match character {
        '−' => Some('-'),
        _ if character.is_whitespace() => Some(if character.is_ascii() { character } else { ' ' }),
        // Control codes, the soft hyphen, spaces of no width, and marks of writing direction.
        '\0'..='\u{1f}' | '\u{7f}'..='\u{9f}' | '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180e}' => {
            None
        }
        '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' => None,
        '\u{2060}'..='\u{206f}' | '\u{feff}' => None,
        _ => Some(character),
    };
    text.chars().filter_map(plain).nfc().collect()
}

pub(crate) fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite())
}
