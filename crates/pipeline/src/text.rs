//! Raw captions as TF-IDF vectors.

use std::collections::HashMap;

use tutelage_core::{Result, Sparse};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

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
        let folded = caption.nfkc().collect::<String>().to_lowercase();
        let mut number = |word: &str| {
            let next = numbers.len();
            *numbers.entry(word.into()).or_insert(next)
        };
        let mut words: Vec<usize> = folded.unicode_words().map(&mut number).collect();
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
    fn rare_and_repeated_words_weigh_more() {
        let vectors = tf_idf(["video cake cake", "video cake", "video"].into_iter()).unwrap();
        let &[video, cake] = vectors.row(0).1 else { panic!("two words") };
        let expected = (1.0 + 2_f64.ln()) * (1.0 + (4.0_f64 / 3.0).ln());
        assert!((cake / video - expected).abs() < 1e-12 && (cake.hypot(video) - 1.0).abs() < 1e-12);
    }
}
