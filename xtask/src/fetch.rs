//! `cargo xtask fetch`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::manifest::{DataFolder, Manifest, manifest, sha256};

#[derive(Debug, clap::Args)]
pub(crate) struct Fetch {
    /// The data sets to download [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    data: DataFolder,
}

impl Fetch {
    pub(crate) fn run(self, sh: &Shell) -> Result<()> {
        let mut sets = manifest()?;
        for name in &self.names {
            ensure!(sets.contains_key(name), "no data set is called {name:?}: {:?}", sets.keys());
        }
        sets.retain(|name, _| self.names.is_empty() || self.names.contains(name));
        fetch(sh, &sets, &std::path::absolute(self.data.path)?)
    }
}

/// Downloads what `folder` lacks. One failure does not hold up the other files.
fn fetch(sh: &Shell, sets: &Manifest, folder: &Path) -> Result<()> {
    let mut failures = Vec::new();
    for (name, set) in sets {
        println!("{name}: {}. {}", set.credit, set.terms);
        let Some(address) = &set.address else {
            println!(
                "  These files have no public address; docs/results.md says how to make them."
            );
            continue;
        };
        let folder = sh.create_dir(folder.join(name))?;
        for (file, sum) in &set.files {
            let outcome = fetch_file(sh, &format!("{address}/{file}"), sum, &folder.join(file));
            failures.extend(outcome.err().map(|error| format!("  {name}/{file}: {error:#}")));
        }
    }
    ensure!(failures.is_empty(), "these files were not fetched:\n{}", failures.join("\n"));
    println!("Every file that was fetched into {} has the right checksum.", folder.display());
    Ok(())
}

/// A file gets its name only once it is whole and right, and never replaces another.
fn fetch_file(sh: &Shell, address: &str, sum: &str, path: &Path) -> Result<()> {
    if path.exists() {
        ensure!(sha256(path)? == sum, "the file here has another checksum; move it away");
        return Ok(());
    }
    let scratch = tempfile::tempdir_in(path.with_file_name(""))?;
    let partial = scratch.path().join("partial");
    let options = "--fail --location --silent --show-error --connect-timeout 30 --speed-time 60";
    let curl = cmd!(sh, "curl --output {partial} --url {address}").args(options.split(' '));
    let outcome = curl.ignore_status().output().context("cannot run curl")?;
    let complaint = String::from_utf8_lossy(&outcome.stderr);
    ensure!(outcome.status.success(), "{address}: {}", complaint.trim());
    let found = sha256(&partial)?;
    ensure!(found == sum, "{address} has the checksum {found}, not {sum}");
    Ok(std::fs::rename(partial, path)?)
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;
    use std::{fs, thread};

    use super::*;

    /// The SHA-256 sum of `abc`, from FIPS 180.
    const SUM: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    const WHOLE: &str = "200 OK\r\nContent-Length: 3\r\n\r\nabc";

    /// Fetches the files `a` and `b` from a server on loopback that gives these replies in turn.
    fn fetch_from(replies: &'static [&str], folder: &Path) -> Result<()> {
        let server = TcpListener::bind("127.0.0.1:0")?;
        let sets = toml::from_str(&format!(
            "set = {{ credit = '', terms = '', address = 'http://{}', \
             files = {{ a = '{SUM}', b = '{SUM}' }} }}",
            server.local_addr()?
        ))?;
        thread::spawn(move || {
            for (reply, stream) in replies.iter().zip(server.incoming().flatten()) {
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
                write!(&stream, "HTTP/1.0 {reply}").unwrap();
            }
        });
        let sh = Shell::new()?;
        sh.set_var("no_proxy", "127.0.0.1");
        fetch(&sh, &sets, folder)
    }

    #[test]
    fn a_bad_transfer_leaves_nothing_and_only_it_is_repeated() {
        let faults: [(&[&str], _); 3] = [
            (&["200 OK\r\nContent-Length: 3\r\n\r\nabd", WHOLE], "has the checksum"),
            (&["200 OK\r\nContent-Length: 3\r\n\r\nab", WHOLE], "curl: (18)"),
            (&["404 Not Found\r\n\r\n", WHOLE], "error: 404"),
        ];
        for (replies, cause) in faults {
            let folder = tempfile::tempdir().unwrap();
            let error = fetch_from(replies, folder.path()).unwrap_err().to_string();
            assert!(error.contains("set/a") && error.contains(cause), "{error}");
            let left = fs::read_dir(folder.path().join("set")).unwrap().flatten();
            assert_eq!(left.map(|entry| entry.file_name()).collect::<Vec<_>>(), ["b"]);

            fetch_from(&[WHOLE], folder.path()).unwrap();
            assert_eq!(fs::read(folder.path().join("set/a")).unwrap(), b"abc");
        }
    }

    #[test]
    fn redirects_are_followed_and_a_changed_file_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        fetch_from(&["302 Found\r\nLocation: /moved\r\n\r\n", WHOLE, WHOLE], folder.path())
            .unwrap();

        let changed = folder.path().join("set/b");
        fs::write(&changed, "mine").unwrap();
        let error = fetch_from(&[], folder.path()).unwrap_err().to_string();
        assert!(error.contains("set/b") && error.contains("move it away"), "{error}");
        assert_eq!(fs::read(changed).unwrap(), b"mine");
    }
}
