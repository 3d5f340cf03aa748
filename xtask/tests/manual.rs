//! Runs the `console` examples of the README and of `docs/`.
//!
//! A page's commands, which start with `$ `, run in order in one shell, in a folder that holds the
//! files of `tutelage example .`. A command that ends with `# exits with N` must fail so. The lines
//! shown below a command must occur in its output, in order, but for their spacing. A line that ends
//! with `...` need only start a line. Whole numbers must be equal, and others as near as processors
//! allow.
#![cfg(unix)]

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;
use xshell::{Shell, cmd};

/// Stands in the output after each command, followed by its exit status.
const END: &str = "\u{1e}";

struct Page {
    path: String,
    text: String,
}

#[derive(Default)]
struct Example<'a> {
    command: String,
    shown: Vec<&'a str>,
}

fn pages() -> Result<Vec<Page>> {
    let (sh, root) = (Shell::new()?, Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    sh.change_dir(root);
    let paths = cmd!(sh, "git ls-files --cached --others README.md docs/*.md").read()?;
    paths.lines().map(|path| Ok(Page { path: path.into(), text: sh.read_file(path)? })).collect()
}

impl Page {
    /// The lines inside the blocks of one language.
    fn lines<'a>(&'a self, language: &'a str) -> impl Iterator<Item = &'a str> {
        let blocks = self.text.split("\n```").skip(1).step_by(2).map(str::lines);
        blocks
            .filter_map(move |mut lines| lines.next()?.starts_with(language).then_some(lines))
            .flatten()
    }

    fn examples(&self) -> Result<Vec<Example<'_>>> {
        let mut examples: Vec<Example> = Vec::new();
        for line in self.lines("console") {
            if let Some(command) = line.strip_prefix("$ ") {
                examples.push(Example { command: command.into(), ..Example::default() });
                continue;
            }
            let last = examples.last_mut().context("a console block starts without `$ `")?;
            match last.command.ends_with('\\') {
                true => last.command += &format!("\n{line}"),
                false => last.shown.push(line),
            }
        }
        Ok(examples)
    }

    fn run(&self) -> Result<()> {
        let (sh, examples) = (Shell::new()?, self.examples()?);
        let folder = sh.create_temp_dir()?;
        sh.change_dir(folder.path());
        // `cargo test --workspace` builds the program beside xtask.
        let programs = Path::new(env!("CARGO_BIN_EXE_xtask")).with_file_name("");
        sh.set_var("PATH", format!("{}:{}", programs.display(), sh.var("PATH")?));
        cmd!(sh, "tutelage example .").read()?;

        let steps =
            examples.iter().map(|example| format!("{}\nprintf {END}$?{END}\n", example.command));
        let script = format!("exec 2>&1\n{}", steps.collect::<String>());
        let transcript = cmd!(sh, "sh -c {script}").ignore_status().read()?;
        let mut parts = transcript.split(END);
        for example in &examples {
            let (output, status) = (parts.next().unwrap_or_default(), parts.next());
            let context = || format!("$ {}\n{output}", example.command);
            example.check(output, status.unwrap_or("none")).with_context(context)?;
        }
        Ok(())
    }
}

impl Example<'_> {
    fn check(&self, output: &str, status: &str) -> Result<()> {
        let wanted = self.command.rsplit_once("# exits with ").map_or("0", |(_, status)| status);
        ensure!(status == wanted, "the exit status is {status}, not {wanted}");
        let mut lines = output.lines().map(Outline::of);
        for shown in self.shown.iter().filter(|line| !["", "..."].contains(&line.trim())) {
            let start = shown.strip_suffix("...");
            let wanted = Outline::of(start.unwrap_or(shown));
            let matches = |line: Outline| {
                line.starts_with(&wanted) && (start.is_some() || line.words == wanted.words)
            };
            ensure!(lines.any(matches), "the output lacks the line {shown:?}");
        }
        Ok(())
    }
}

/// A line's text without its spaces, in which `#` stands for each of its numbers.
struct Outline {
    words: String,
    numbers: Vec<String>,
}

impl Outline {
    fn of(line: &str) -> Self {
        static NUMBER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"[-+]?\d+(\.\d+)?(e-?\d+)?").unwrap());
        Self {
            words: NUMBER.replace_all(line, "#").split_whitespace().collect(),
            numbers: NUMBER.find_iter(line).map(|number| number.as_str().into()).collect(),
        }
    }

    fn starts_with(&self, shown: &Self) -> bool {
        let agree = |(found, shown): (&String, &String)| match (found.parse(), shown.parse()) {
            // Other rounding can move a few rows across a threshold.
            (Ok::<f64, _>(found), Ok::<f64, _>(value)) if shown.contains('.') => {
                (found - value).abs() <= (0.05 * value.abs()).min(0.5).max(0.005 * value.abs())
            }
            _ => found == shown,
        };
        self.words.starts_with(&shown.words) && self.numbers.iter().zip(&shown.numbers).all(agree)
    }
}

#[test]
fn the_commands_do_what_the_pages_show() -> Result<()> {
    let failures = pages()?.into_iter().filter_map(|page| Some((page.run().err()?, page.path)));
    let failures: Vec<_> = failures.map(|(error, path)| format!("{path}: {error:#}")).collect();
    ensure!(failures.is_empty(), "{}", failures.join("\n\n"));
    Ok(())
}

#[test]
fn no_example_escapes_its_test() -> Result<()> {
    for page in pages()? {
        let is_listed = include_str!("../src/lib.rs").contains(&format!("{:?}", page.path));
        let has_rust = page.lines("rust").next().is_some();
        ensure!(is_listed || !has_rust, "add {} to the pages in xtask/src/lib.rs", page.path);
        for line in page.lines("sh").filter(|line| line.starts_with("tutelage ")) {
            // These need the reader's own videos and a download, so only their options are tried.
            let advice = "put `tutelage` commands in a `console` block";
            ensure!(line.contains(" --media "), "{}: {advice}", page.path);
            let text = format!("\n```console\n$ {line} --help\n```\n");
            Page { path: page.path.clone(), text }.run()?;
        }
    }
    Ok(())
}

#[test]
fn a_wrong_example_fails() {
    let passes = |block: &str| {
        Page { path: String::new(), text: format!("\n```console\n{block}\n```\n") }.run().is_ok()
    };
    assert!(passes("$ cd venues\n$ echo  loss -0.25 \\\n  in all\nloss -0.252 in ..."));
    assert!(!passes("$ echo accuracy 73.7%\naccuracy 75.1%"));
    assert!(!passes("$ echo on 600 rows\non 601 rows"));
    assert!(!passes("$ echo gain -0.5\ngain +0.5"));
    assert!(passes("$ tutelage inspect absent.npy # exits with 2"));
    assert!(!passes("$ tutelage inspect absent.npy"));
    assert!(!passes("$ echo loss 0.25\ngain 0.25"));
}
