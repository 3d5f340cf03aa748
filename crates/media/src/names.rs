//! Class names as the words that they are.

/// A name such as `PullUps`, `pull_ups` or `pull-ups` as lower-case words: `pull ups`.
///
/// ```
/// use tutelage_media::words;
///
/// assert_eq!(words("PullUps"), "pull ups");
/// assert_eq!(words("pull_ups"), "pull ups");
/// assert_eq!(words("BMXRacing2"), "bmx racing 2");
/// assert_eq!(words("DVDs"), "dvds");
/// assert_eq!(words("Children's party"), "children's party");
/// ```
pub fn words(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let is_lower = |at: usize| letters.get(at).is_some_and(|letter| letter.is_lowercase());
    let mut spaced = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let before = at.checked_sub(1).map_or(' ', |before| letters[before]);
        // A single letter after capitals is more likely a plural than a word.
        let ends_capitals = before.is_uppercase() && is_lower(at + 1) && is_lower(at + 2);
        let starts_word = letter.is_uppercase() && (before.is_lowercase() || ends_capitals);
        if starts_word || (letter.is_numeric() && before.is_alphabetic()) {
            spaced.push(' ');
        }
        spaced.push(if "_-+.".contains(letter) { ' ' } else { letter });
    }
    spaced.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}
