//! Raw captions as TF-IDF vectors.

use std::collections::HashMap;

use tutelage_core::{Result, Sparse};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A row of unit length for each caption: (1 + ln count) · (1 + ln((1 + n) / (1 + captions with
/// the word))), where n counts the captions that have words.
///
/// A word that only one caption has relates it to no other, and gets no column. A row can
/// therefore be empty.
pub(crate) fn tf_idf<'a>(captions: impl Iterator<Item = &'a str>) -> Result<Sparse> {
    let mut numbers: HashMap<String, usize> = HashMap::new();
    let mut captions_with: Vec<f64> = Vec::new();
    let mut rows: Vec<Vec<(usize, f64)>> = Vec::new();
    for caption in captions {
        let number = |word| {
            let next = numbers.len();
            *numbers.entry(word).or_insert(next)
        };
        let mut words: Vec<_> = words(caption).into_iter().map(number).collect();
        words.sort_unstable();
        let counts: Vec<_> =
            words.chunk_by(usize::eq).map(|same| (same[0], same.len() as f64)).collect();
        captions_with.resize(numbers.len(), 0.0);
        counts.iter().for_each(|&(word, _)| captions_with[word] += 1.0);
        rows.push(counts);
    }

    let shared: Vec<usize> = (0..numbers.len()).filter(|&word| captions_with[word] > 1.0).collect();
    let worded = rows.iter().filter(|row| !row.is_empty()).count() as f64;
    let entry = |(word, count): (usize, f64)| {
        let rarity = 1.0 + ((1.0 + worded) / (1.0 + captions_with[word])).ln();
        Some((shared.binary_search(&word).ok()? as u32, (1.0 + count.ln()) * rarity))
    };
    let vector = |counts: Vec<_>| {
        let entries: Vec<_> = counts.into_iter().filter_map(entry).collect();
        let length = entries.iter().map(|(_, value)| value * value).sum::<f64>().sqrt();
        entries.into_iter().map(move |(column, value)| (column, value / length))
    };
    Sparse::from_rows(shared.len(), rows.into_iter().map(vector))
}

/// A caption's words, in lower case. The vocabularies of saved dictionaries rely on this rule.
pub(crate) fn words(caption: &str) -> Vec<String> {
    let mut words = Vec::new();
    for_each_word(caption, |word| words.push(word.to_lowercase()));
    words
}

/// How a character joins its neighbours in words.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Writing {
    /// Letters and digits, with other characters between the words.
    Spaced,
    /// Thai, Lao, Burmese, Khmer, kana and Chinese characters, which mark no word's end.
    Unspaced,
    /// Half of a flag.
    Flag,
    Emoji,
    /// Spaces, punctuation, underscores and skin tones.
    Gap,
}

impl Writing {
    fn of(character: char) -> Self {
        match u32::from(character) {
            0x1f1e6..=0x1f1ff => Self::Flag,
            0x1f3fb..=0x1f3ff | 0xfe00..=0xfe0f => Self::Gap,
            0x2300..=0x23ff | 0x2600..=0x27bf | 0x2b00..=0x2bff | 0x1f000..=0x1faff => Self::Emoji,
            _ if !character.is_alphanumeric() && !is_combining_mark(character) => Self::Gap,
            0xe00..=0xeff | 0x1000..=0x109f | 0x1780..=0x17ff => Self::Unspaced,
            0x3040..=0x30ff | 0x3400..=0x9fff | 0x20000..=0x3ffff => Self::Unspaced,
            _ => Self::Spaced,
        }
    }
}

/// Visits a caption's words. In an unspaced script, each character and each pair is one.
fn for_each_word(caption: &str, mut visit: impl FnMut(&str)) {
    let characters: Vec<_> = caption.nfkc().map(|c| (c, Writing::of(c))).collect();
    let mut word = String::new();
    let mut emit = |piece: &[(char, Writing)]| {
        word.clear();
        word.extend(piece.iter().map(|&(character, _)| character));
        visit(&word);
    };
    for run in characters.chunk_by(|a, b| a.1 == b.1) {
        match run[0].1 {
            Writing::Spaced => {
                emit(run);
                // A hashtag such as #BirthdayCake counts whole, and by its parts.
                let parts = run.chunk_by(|a, b| !(a.0.is_lowercase() && b.0.is_uppercase()));
                parts.filter(|part| part.len() < run.len()).for_each(&mut emit);
            }
            Writing::Unspaced => run.chunks(1).chain(run.windows(2)).for_each(&mut emit),
            Writing::Flag => run.chunks(2).for_each(&mut emit),
            Writing::Emoji => run.chunks(1).for_each(&mut emit),
            Writing::Gap => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_accents_and_punctuation_do_not_split_a_word() {
        let captions = ["Café, 海!", "海 CAFE\u{301}", " … ", "unique"];
        let vectors = tf_idf(captions.into_iter()).unwrap();
        assert_eq!(vectors.columns(), 2);
        assert_eq!(vectors.row(0), vectors.row(1));
        assert!(vectors.row(2).0.is_empty() && vectors.row(3).0.is_empty());
    }

    #[test]
    fn emoji_joined_words_and_unspaced_scripts_give_words() {
        for (caption, expected) in [
            ("cake🎂🎁 👍🏽❤\u{fe0f}🇫🇷🇩🇪", "cake 🎂 🎁 👍 ❤ 🇫🇷 🇩🇪"),
            ("my_big-day.mp4 l'été", "my big day mp4 l été"),
            ("#BirthdayCake", "BirthdayCake Birthday Cake"),
            ("ｹｰｷ2個", "ケ ー キ ケー ーキ 2 個"),
            ("हिन्दी गीत", "हिन्दी गीत"),
        ] {
            let mut words = Vec::new();
            for_each_word(caption, |word| words.push(word.to_owned()));
            assert_eq!(words.join(" "), expected);
        }
    }

    #[test]
    fn rare_and_repeated_words_weigh_more() {
        let vectors = tf_idf(["video cake cake", "video cake", "video"].into_iter()).unwrap();
        let &[video, cake] = vectors.row(0).1 else { panic!("two words") };
        let expected = (1.0 + 2_f64.ln()) * (1.0 + (4.0_f64 / 3.0).ln());
        assert!((cake / video - expected).abs() < 1e-12 && (cake.hypot(video) - 1.0).abs() < 1e-12);
    }
}
