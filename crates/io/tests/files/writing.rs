//! Outputs and models.

use std::fs;
use std::io;

use tutelage_core::{Dense, Features, Memory};
use tutelage_io::{
    ArrayPath, CsvWriter, FileLock, load_model, read_array, save_model, write_atomically,
    write_matrix,
};

use crate::{Folder, assert_refused};

#[test]
fn a_written_matrix_reads_back_exactly() {
    let folder = Folder::new();
    let values = vec![0.1 + 0.2, -1e-300, 5e-324, 1e21, 1.0 / 3.0, f64::MAX];
    let matrix = Features::from(Dense::new(3, 2, values).unwrap());
    for path in [folder.path("npy"), folder.path("csv")] {
        write_matrix(&path, &matrix, Some(&["a".into(), "b, c".into()])).unwrap();
        assert_eq!(read_array(&ArrayPath::new(path)).unwrap(), matrix);
    }
}

#[test]
fn text_cannot_become_a_formula_and_numbers_stay_numbers() {
    let mut bytes = Vec::new();
    let cells = ["=1+1", "+x", "-2+3", "@sum", " =a", "-inf", "a;=b", "-1", "+1.5e3"];
    CsvWriter::new(&mut bytes).texts(cells).end_row().unwrap();
    assert_eq!(bytes, b"'=1+1,'+x,'-2+3,'@sum,' =a,'-inf,\"a;=b\",-1,+1.5e3\n");
}

#[test]
fn a_full_disk_leaves_the_old_file_and_no_other() {
    let folder = Folder::new();
    let file = folder.file("csv", "old");
    let error = write_atomically(file.file(), |out| {
        out.write_all(&[b'x'; 200_000])?;
        Err(io::ErrorKind::StorageFull.into())
    });
    assert!(!error.unwrap_err().is_bad_input());
    assert_eq!(fs::read(file.file()).unwrap(), b"old");
    assert_eq!(fs::read_dir(folder.root.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn permissions_are_ordinary_and_links_stay_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    let (plain, new, link) = (folder.file("txt", ""), folder.path("txt"), folder.path("txt"));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    write_atomically(&new, |out| out.write_all(b"first")).unwrap();
    assert_eq!(mode(&*new), mode(plain.file()));

    fs::set_permissions(&new, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&new, &link).unwrap();
    write_atomically(&link, |out| out.write_all(b"second")).unwrap();
    assert_eq!((fs::read(&new).unwrap(), mode(&*new)), (b"second".into(), 0o600));
    assert!(link.is_symlink());
}

#[test]
fn updates_under_the_lock_are_never_lost() {
    let folder = Folder::new();
    let path = folder.path("model");
    let load = || load_model::<u32>(&path, 1, Memory::default(), |file| file.decode()).unwrap();
    save_model(&path, 1, &0_u32).unwrap();
    let update = |_| {
        let _lock = FileLock::acquire(&path).unwrap();
        save_model(&path, 1, &(load() + 1)).unwrap();
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..5).for_each(update));
        }
    });
    assert_eq!(load(), 20);
}

#[cfg(unix)]
#[test]
fn another_user_can_take_the_lock() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    let _lock = FileLock::acquire(folder.file("model", "").file()).unwrap();
    let lock = fs::metadata(folder.root.path().join(".0.model.lock")).unwrap();
    assert_eq!(lock.permissions().mode() & 0o777, 0o666);
}

#[test]
fn every_damage_to_a_model_is_refused() {
    let folder = Folder::new();
    let (path, model) = (folder.path("model"), (String::from("wedding"), vec![0.5, -1.0]));
    let load = |bytes: &[u8]| {
        load_model::<(String, Vec<f64>)>(
            folder.file("model", bytes).file(),
            1,
            Memory::default(),
            |file| file.decode(),
        )
    };
    save_model(&path, 1, &model).unwrap();
    let bytes = fs::read(&path).unwrap();
    assert_eq!(load(&bytes).unwrap(), model);
    for at in 0..bytes.len() {
        assert_refused(load(&bytes[..at]), &["model"]);
        for bit in 0..8 {
            let mut flipped = bytes.clone();
            flipped[at] ^= 1 << bit;
            assert_refused(load(&flipped), &["model"]);
        }
    }
    save_model(&path, 2, &model).unwrap();
    assert_refused(load(&fs::read(&path).unwrap()), &["newer"]);
}
