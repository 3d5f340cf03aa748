//! Labels, bags and captions in text files.

use tutelage_core::Memory;
use tutelage_io::{Reader, describe};

use crate::{Folder, assert_refused, spelled};

fn labels(extension: &str, text: &str, part: Option<&str>) -> tutelage_io::Result<Vec<String>> {
    let folder = Folder::new();
    let path = part.into_iter().fold(folder.file(extension, text), |path, part| path.part(part));
    Reader::default().labels(&path).map(|labels| spelled(&labels))
}

#[test]
fn a_line_is_a_label_however_it_was_saved() {
    for (extension, text, part) in [
        ("txt", "beach party\ncafé au lait\n", None),
        ("txt", "\u{feff}beach party \r\n\r\n café au lait\r\n\r\n", None),
        ("csv", "Label\n\"beach party\"\ncafé au lait", None),
        ("csv", "Queries\nMay 2024\n\nlabel\nbeach party\ncafé au lait", None),
        ("csv", "# Exported today\n# v2\nlabel\nbeach party\ncafé au lait", None),
        ("csv", "sep=,\nlabel\nbeach party\ncafé au lait", None),
        ("txt", "beach\u{a0}party\ncafe\u{301} au lait", None),
        ("csv", "query\nbeach party\ncafé au lait", Some("query")),
        ("csv", "Queries\n\nmy query\nbeach party\ncafé au lait", Some("my query")),
        ("csv", ",0\n0,beach party\n1,café au lait", None),
        ("csv", "\"\",\"x\"\n\"1\",\"beach party\"\n\"2\",\"café au lait\"", None),
        ("csv", "file,class\na.mp4,beach party\nb.mp4,café au lait", None),
        ("csv", "beach party,\ncafé au lait,\n", None),
        ("list", "a\tbeach party\nb\tcafé au lait", Some("2")),
    ] {
        assert_eq!(
            labels(extension, text, part).unwrap(),
            ["beach party", "café au lait"],
            "{text}"
        );
    }
}

#[test]
fn labels_are_the_users_own_values() {
    let read = |text| labels("txt", text, None).unwrap();
    assert_eq!(read("1\n1.0\n+1\n1e0\n-1.000000e+00"), ["1", "1", "1", "1", "-1"]);
    assert_eq!(read("0.1\n0.10000001\n"), ["0.1", "0.10000001"]);
    assert_eq!(read("n\n\ny\n\ny\n"), ["n", "y", "y"]);
    assert_eq!(read("none\n1\n2\n"), ["none", "1", "2"]);
    assert_eq!(read("−1\n-1\n"), ["-1", "-1"]);
    assert_eq!(read("EU\nNA\n"), ["EU", "NA"]);
    assert_eq!(read("#tbt\n#food\nplain"), ["#tbt", "#food", "plain"]);
    assert_eq!(read("# digits\n5\n8\n"), ["5", "8"]);
    assert_eq!(read("Paris, France\nRome, Italy"), ["Paris, France", "Rome, Italy"]);
    assert_eq!(read("Route 66\nRoute 1"), ["Route 66", "Route 1"]);
    assert_eq!(read("John 3:16\nActs 2:1"), ["John 3:16", "Acts 2:1"]);
}

#[test]
fn a_matrix_of_zeros_and_ones_gives_several_labels_a_row() {
    assert_eq!(labels("csv", "cat,dog\n1,1\n0,0\n0,1", None).unwrap(), ["cat+dog", "", "dog"]);
    assert_eq!(labels("csv", "cafe\u{301},dog\n1,0\n0,1", None).unwrap(), ["caf\u{e9}", "dog"]);
    assert_eq!(labels("txt", "0 1\n1 1\n", None).unwrap(), ["2", "1+2"]);
    assert_eq!(labels("csv", "x,y\n1,1\n0,1", None).unwrap(), ["1", "1"]);
}

#[test]
fn doubtful_labels_are_refused() {
    assert_refused(labels("csv", "rank,query\n1,cat\n2,dog", None), &["\"rank\", \"query\""]);
    assert_refused(labels("csv", "a,query\n1,cat\n2,\n", Some("query")), &["row 2 has no label"]);
    assert_refused(labels("csv", "cat,dog\n1,0\n,1", None), &["line 3, column 1"]);
    for text in ["1\nnan\n", "1\nNA\n0\n", "TRUE\nn/a\n", "1\n#DIV/0!\n", "cat\n#N/A\n"] {
        assert_refused(labels("txt", text, None), &["row 2 has no label"]);
        assert_refused(Reader::default().bags(&Folder::new().file("txt", text)), &["row 2 has no"]);
    }
    assert_refused(labels("txt", "cat\ndog\n", Some("query")), &["query"]);
}

#[test]
fn a_headers_word_that_comes_again_is_a_label_unless_the_count_says_otherwise() {
    let folder = Folder::new();
    let read = |text, part: Option<&str>| {
        let mut reader = Reader::default();
        reader.features(&folder.file("csv", "0.5\n1.5\n2.5\n"), None)?;
        let path = part.into_iter().fold(folder.file("csv", text), |path, part| path.part(part));
        reader.labels(&path).map(|labels| spelled(&labels).concat())
    };
    assert_eq!(read("y\nn\ny\n", None).unwrap(), "yny");
    assert_eq!(read("y\nn\ny\nn\n", None).unwrap(), "nyn");
    assert_eq!(read("a,y\nb,n\nc,y\n", Some("2")).unwrap(), "yny");
    assert_eq!(read("file,y\na,n\nb,y\nc,n\n", None).unwrap(), "nyn");
    assert_refused(read("class\nlab\nhall\n", None), &["put a header above it"]);
}

#[test]
fn predictions_and_audits_read_back_as_labels() {
    assert_eq!(labels("csv", "label,1\n0,-0.5\n1,0.25", None).unwrap(), ["0", "1"]);
    assert_eq!(labels("csv", "label\n'=a\n'b", None).unwrap(), ["=a", "'b"]);
    let audit = "row,label,suspicion\n3,c,0.9\n1,a,0.5\n2,b,0.1";
    assert_eq!(labels("csv", audit, None).unwrap(), ["a", "b", "c"]);

    let (folder, mut reader) = (Folder::new(), Reader::default());
    reader.features(&folder.file("csv", "0.5\n1.5\n"), None).unwrap();
    assert_refused(reader.labels(&folder.file("csv", "row,label\n2,b\n1,a")), &["\"row\"", "sort"]);
}

#[test]
fn a_list_of_sentences_is_not_described_as_a_table() {
    let folder = Folder::new();
    let found = describe(&folder.file("txt", "our big day\nfun at sea\n"), Memory::default());
    assert_eq!(found.map(|found| (found.rows, found.columns)).unwrap(), (Some(2), Some(1)));
}

#[test]
fn bag_ids_are_compared_as_text() {
    let folder = Folder::new();
    let bags = Reader::default().bags(&folder.file("txt", "bag\n1.1\n1.10\n1.1\n")).unwrap();
    assert_eq!(bags.bag_of_row(), [0, 1, 0]);
}

#[test]
fn a_blank_line_is_an_empty_caption() {
    let folder = Folder::new();
    let mut reader = Reader::default();
    reader.labels(&folder.file("txt", "a\nb\nc\nd\n")).unwrap();
    let captions = reader.captions(&folder.file("txt", "\"so, fun\n\n#tbt 1:2\"\n\n\n")).unwrap();
    assert_eq!(captions, ["\"so, fun", "", "#tbt 1:2\"", ""]);
    let unquoted = folder.file("csv", "caption\na, b\nc, d\ne, f\ng\n");
    assert_eq!(reader.captions(&unquoted).unwrap(), ["a, b", "c, d", "e, f", "g"]);
    let table = folder.file("csv", "title,tags\nA,x y\n,\n,z\nB,\n").part("title,tags");
    assert_eq!(reader.captions(&table).unwrap(), ["A x y", "", "z", "B"]);
}
