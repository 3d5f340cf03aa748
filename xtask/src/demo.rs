//! `cargo xtask demo`.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{build_program, root};

/// What each step shows, and its commands.
const STEPS: &[(&str, &[&str])] = &[
    ("Write synthetic data", &["example ."]),
    (
        "A plain SVM believes the search engine's labels",
        &[
            "train --method svm --features features.npy --labels queries.txt --model svm.model",
            "evaluate --model svm.model --features test-features.npy --labels test-labels.txt",
        ],
    ),
    (
        "The default also learns from the captions and from unlabelled home videos",
        &[
            "train --features features.npy --labels queries.txt --text captions.txt \
             --target target.npy --model events.model",
            "evaluate --model events.model --features test-features.npy --labels test-labels.txt",
        ],
    ),
    (
        "A dictionary learns venues from three views and a tree of classes",
        &[
            "dict train --view visual=venues/visual.npy --view audio=venues/audio.npy \
             --view text=venues/text.npy --labels venues/labels.txt --tree venues/tree.txt \
             --model venues.model",
            "evaluate --model venues.model --view visual=venues/test-visual.npy \
             --view audio=venues/test-audio.npy --view text=venues/test-text.npy \
             --labels venues/test-labels.txt",
        ],
    ),
];

pub(crate) fn run(sh: &Shell) -> Result<()> {
    let program = build_program(sh)?;
    let folder = root().join("target/demo");
    sh.remove_path(&folder)?;
    sh.change_dir(sh.create_dir(&folder)?);
    for (title, commands) in STEPS {
        println!("\n# {title}");
        for command in *commands {
            println!("\n$ tutelage {command}");
            cmd!(sh, "{program}").args(command.split(' ')).quiet().run()?;
        }
    }
    println!("\nThe data and the models are in {}", folder.display());
    Ok(())
}
