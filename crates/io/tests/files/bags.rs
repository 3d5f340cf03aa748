//! Bags as people hold them.

use std::fs;

use tutelage_io::{ArrayPath, Reader, Result, Role};

use crate::{Folder, assert_refused, fixture, rows, spelled};

/// Each row's label, given the rows' bags and a file of labels.
fn labels_of(bags: &str, labels: &str) -> Result<String> {
    let (folder, mut reader) = (Folder::new(), Reader::default());
    reader.bags(&folder.file("txt", bags.replace(' ', "\n")))?;
    Ok(spelled(&reader.labels(&folder.file("csv", labels))?).concat())
}

#[test]
fn one_label_a_bag_goes_to_each_of_its_rows() {
    assert_eq!(labels_of("z z a", "P\nQ").unwrap(), "PPQ");
    assert_eq!(labels_of("9 10 9", "P\nQ").unwrap(), "PQP");
    assert_eq!(labels_of("z a z", "bag,label\na,Q\nz,P").unwrap(), "PQP");
    assert_eq!(labels_of("z a z", "label,video\nQ,a\nP,z").unwrap(), "PQP");
    for doubtful in ["z a z", "2 2 1"] {
        assert_refused(labels_of(doubtful, "P\nQ"), &["sorted", "column called bag"]);
    }
    assert_refused(labels_of("z z a", "bag,label\na,Q\nb,P"), &["\"z\""]);
    assert_refused(labels_of("a a a a b", "P\nQ\nR"), &["3 rows", "5 in 2 bags"]);
}

#[test]
fn an_array_of_three_dimensions_is_bags_of_rows() {
    let folder = Folder::new();
    for file in ["arrays.npz", "v7.mat", "v73.mat"] {
        let (cube, mut reader) = (fixture(file).part("cube"), Reader::default());
        let values = rows(&reader.features(&cube, None).unwrap().values);
        assert_eq!((values.len(), values.concat()), (6, (0..12).map(f64::from).collect()));
        assert_eq!(reader.bags(&cube).unwrap().bag_of_row(), [0, 0, 0, 1, 1, 1]);
        assert_eq!(reader.weights(&folder.file("txt", "1\n2")).unwrap()[2..4], [1.0, 2.0]);
        assert_eq!(
            reader.captions(&folder.file("txt", "sea\nsky\n\n")).unwrap()[2..4],
            ["sea", "sky"]
        );
        reader.labels(&folder.file("csv", "bag,label\nv9,P\nv1,Q")).unwrap();
        assert_eq!(reader.bags_if_any(None).unwrap().unwrap().ids(), ["v9", "v1"]);
        assert_refused(Reader::default().view(&cube, None), &["bags of rows"]);
    }
}

#[test]
fn a_folder_has_a_matrix_for_each_bag() {
    let folder = Folder::new();
    let write = |name, text| fs::write(folder.root.path().join(name), text).unwrap();
    write("clip2.csv", "a,b\n1.5,2\n3,4\n");
    write("clip10.csv", "b,a\n6,5\n");
    write(".DS_Store", "");
    let (bags, labels) = (ArrayPath::new(folder.root.path()), folder.path("csv"));
    let read = |text| {
        fs::write(&labels, text).unwrap();
        let labels = ArrayPath::new(&labels);
        let mut reader = Reader::default().role(Role::Labels, [&labels]);
        let values = rows(&reader.features(&bags, None)?.values);
        let ids = reader.bags_if_any(None)?.unwrap().ids().join(" ");
        Ok((values.concat(), ids, spelled(&reader.labels(&labels)?).concat()))
    };
    let expected = (vec![6.0, 5.0, 2.0, 1.5, 4.0, 3.0], "clip10 clip2".into(), "QPP".into());
    assert_eq!(read("file,label\nclip2.mp4,P\nclip10.mp4,Q").unwrap(), expected);
    assert_refused(read("P\nQ"), &["sorted"]);
    write("wide.csv", "1.5,2,3\n");
    assert_refused(read("P\nQ"), &["wide.csv", "3 columns"]);
}

#[test]
fn relational_arff_gives_features_labels_and_bags() {
    let folder = Folder::new();
    let text = "@relation r\n@attribute name {m2,m1}\n@attribute bag relational\n\
                @attribute x numeric\n@attribute y numeric\n@end bag\n@attribute musk {0,1}\n@data\n\
                m2,\"1,2\\n3,4\",1\nm1,'5,6',0\n";
    let file = folder.file("arff", text);
    let mut reader = Reader::default().role(Role::Labels, [&file]).role(Role::Bags, [&file]);
    assert_eq!(
        rows(&reader.features(&file, None).unwrap().values),
        [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]
    );
    assert_eq!(reader.bags_if_any(None).unwrap().unwrap().bag_of_row(), [0, 0, 1]);
    assert_eq!(reader.bags(&file).unwrap().ids(), ["m2", "m1"]);
    assert_eq!(spelled(&reader.labels(&file).unwrap()), ["1", "1", "0"]);
}
