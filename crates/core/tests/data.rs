//! Labels, sparse matrices and amounts of memory, as users give them.

use tutelage_core::{Bags, Features, Labels, Memory, Sparse};

#[test]
fn spellings_of_one_number_are_one_class_and_nothing_is_rounded() {
    let labels =
        Labels::new(["10", "1.0", "+1", "-0", "0.25", "0.251", "2", "1e0", "007"]).unwrap();
    assert_eq!(labels.classes(), ["0", "0.25", "0.251", "1", "2", "007", "10"]);
    assert_eq!(labels.counts()[3], 3);
    let long = Labels::new(["9007199254740993", "9007199254740992"]).unwrap();
    assert_eq!(long.classes(), ["9007199254740992", "9007199254740993"]);
}

#[test]
fn truth_values_and_invisible_differences_make_no_second_class() {
    let classes = |labels: &[&str]| Labels::new(labels).unwrap().classes().to_vec();
    assert_eq!(classes(&["True", "False"]), ["False", "True"]);
    assert_eq!(classes(&["True", "FALSE", "1", "false"]), ["FALSE", "1"]);
    let hidden =
        ["\u{feff}a b", "a\u{202f}b\u{200e}", "a  b", "a b\u{200d}", "a b", "❤\u{fe0f}", "❤"];
    assert_eq!(classes(&hidden), ["a b", "❤"]);
    assert!(Labels::new(["a", "\u{200b}"]).unwrap_err().to_string().contains("row 2"));
}

#[test]
fn a_code_keeps_its_zeros_and_is_never_merged_with_another() {
    assert_eq!(Labels::new(["1.10", "1.2"]).unwrap().classes(), ["1.10", "1.2"]);
    assert_eq!(Labels::new(["0.5", ".5", "5e-1", "+0.5"]).unwrap().classes(), ["0.5"]);
    for other in ["1.10", "01.1"] {
        assert!(Labels::new(["1.1", other]).unwrap_err().to_string().contains(other));
    }
}

#[test]
fn true_labels_take_the_models_spelling() {
    let truth = |labels: &[&str], known: &[&str]| Labels::new(labels).unwrap().as_truth_for(known);
    assert_eq!(truth(&["0", "1"], &["False", "True"]).unwrap().classes(), ["False", "True"]);
    assert_eq!(truth(&["1.10", "new"], &["1.1", "2"]).unwrap().classes(), ["1.1", "new"]);
    assert_eq!(truth(&["cat|dog"], &["cat", "dog"]).unwrap().of(0), [0, 1]);
    assert!(truth(&["0", "1"], &["cat", "dog"]).unwrap_err().to_string().contains("\"cat\""));

    let matrix = Features::dense(1, 2, vec![0.0, 1.0]).unwrap();
    let nameless = Labels::from_nameless_indicators(&matrix).unwrap();
    assert_eq!(nameless.as_truth_for(&["1", "2"]).unwrap().classes(), ["2"]);
    assert_eq!(nameless.as_truth_for(&["0", "1"]).unwrap().classes(), ["1"]);
}

#[test]
fn classes_do_not_depend_on_the_order_of_the_rows() {
    let classes = |labels: [&str; 3]| Labels::new(labels).unwrap().classes().to_vec();
    assert_eq!(classes(["parade", "10", "9"]), classes(["9", "parade", "10"]));
}

#[test]
fn a_missing_label_is_refused_by_its_row() {
    assert!(Labels::new(["a", " "]).unwrap_err().to_string().contains("row 2"));
}

#[test]
fn indicators_give_several_labels_a_row() {
    let matrix = Features::dense(3, 2, vec![1.0, 1.0, 0.0, 0.0, 1.0, 0.0]).unwrap();
    let labels = Labels::from_indicators(&["sea", "boat"], &matrix).unwrap();
    assert_eq!([labels.of(0), labels.of(1), labels.of(2)], [&[0, 1][..], &[], &[1]]);
    assert_eq!(labels.single(), None);
}

#[test]
fn a_bags_rows_need_not_be_adjacent() {
    let bags = Bags::new(["b", "a", "b"]);
    assert_eq!(bags.members(), [vec![0, 2], vec![1]]);
    assert_eq!(bags.select(&[1, 2]).ids(), ["a", "b"]);
}

#[test]
fn sparse_entries_are_sorted_summed_and_checked() {
    let sparse = Sparse::from_rows(3, [vec![(2, 1.0), (0, 2.0), (2, 4.0)], vec![]]).unwrap();
    assert_eq!(sparse.transpose().transpose(), sparse);
    assert_eq!(Features::from(sparse).to_dense().values(), [2.0, 0.0, 5.0, 0.0, 0.0, 0.0]);
    assert!(Sparse::from_rows(3, [[(3, 1.0)]]).is_err());
    assert!(Sparse::new(3, vec![0, 2, 1], vec![0], vec![1.0]).is_err());
}

#[test]
fn only_a_whole_row_may_be_missing() {
    let rows = |last| Features::dense(2, 2, vec![1.0, 2.0, f64::NAN, last]).unwrap();
    assert_eq!(rows(f64::NAN).present_rows("view").unwrap(), [true, false]);
    assert!(rows(3.0).present_rows("view").unwrap_err().to_string().contains("row 2"));
}

#[test]
fn memory_parses_in_powers_of_1024() {
    let parse = |text: &str| text.parse::<Memory>().ok();
    assert_eq!(["512M", "0.5 GiB", "512mb"].map(parse), [Some(Memory::mebibytes(512)); 3]);
    assert_eq!(["", "-1G", "nan", "3 apples"].map(parse), [None; 4]);
}
