//! The Python package's tests and lints, in a virtual environment of their own.

use std::env;
use std::env::consts::EXE_EXTENSION;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

use crate::{build_program, root};

/// A virtual environment in the target folder, with the tools of `requirements-dev.txt`.
pub(crate) struct Environment<'a> {
    sh: &'a Shell,
    scripts: PathBuf,
    /// Finds its own tools first, and then the programs that Cargo built.
    search_path: OsString,
}

impl<'a> Environment<'a> {
    pub(crate) fn new(sh: &'a Shell) -> Result<Self> {
        let programs = env::current_exe()?.with_file_name("");
        let folder = programs.with_file_name("python");
        let (python, scripts) =
            if cfg!(windows) { ("python", "Scripts") } else { ("python3", "bin") };
        cmd!(sh, "{python} -m venv {folder}").run()?;

        let (scripts, inherited) = (folder.join(scripts), env::var_os("PATH").unwrap_or_default());
        let folders = [scripts.clone(), programs].into_iter().chain(env::split_paths(&inherited));
        let environment = Self { sh, scripts, search_path: env::join_paths(folders)? };
        environment.install(&root().join("crates/python/requirements-dev.txt"))?;
        Ok(environment)
    }

    pub(crate) fn command(&self, tool: &str) -> Cmd<'a> {
        self.sh
            .cmd(self.scripts.join(tool).with_extension(EXE_EXTENSION))
            .env("PATH", &self.search_path)
    }

    pub(crate) fn install(&self, requirements: &Path) -> Result<()> {
        Ok(self.pip_install().arg("--requirement").arg(requirements).run()?)
    }

    /// Builds the wheel and installs it, as a user would.
    pub(crate) fn install_package(&self) -> Result<()> {
        Ok(self.pip_install().args(["--no-build-isolation", "./crates/python"]).run()?)
    }

    fn pip_install(&self) -> Cmd<'a> {
        self.command("pip").args(["install", "--quiet", "--disable-pip-version-check"])
    }
}

pub(crate) fn test(sh: &Shell) -> Result<()> {
    build_program(sh)?;
    let environment = Environment::new(sh)?;
    environment.install_package()?;
    Ok(environment.command("pytest").args(["--quiet", "crates/python"]).run()?)
}

pub(crate) fn lint(sh: &Shell) -> Result<()> {
    let environment = Environment::new(sh)?;
    environment.command("ruff").arg("check").run()?;
    environment.command("ruff").args(["format", "--check"]).run()?;
    environment.command("mypy").run()?;
    // The workspace's own lint sees this crate empty.
    let extension = ["--package", "tutelage-python", "--features", "extension"];
    let clippy = cmd!(sh, "cargo clippy --release {extension...} -- --deny warnings");
    Ok(clippy.env("PATH", &environment.search_path).run()?)
}
