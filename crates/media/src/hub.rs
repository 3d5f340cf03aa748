//! Files from the Hugging Face Hub, kept in the cache that its other clients use.
//!
//! The `hf-hub` crate either ignores the system's certificates or the Hub's variables, by version,
//! and cannot be cancelled.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fmt};

use tutelage_core::Monitor;
use ureq::config::RedirectAuthHeaders;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use crate::cache::{user_caches, variable};
use crate::{Error, Result, digest};

const MEGABYTE: usize = 1_000_000;
const COMMIT_LENGTH: usize = 40;

/// One commit of one model.
#[derive(Debug)]
pub(crate) struct Repository {
    name: String,
    /// A branch or a tag at first, and then the commit that it stands for.
    revision: String,
    folder: PathBuf,
}

impl Repository {
    /// Whether `name` has the form of a model's name or of a revision.
    pub(crate) fn is_name(name: &str) -> bool {
        let is_word = |word: &str| {
            word.starts_with(char::is_alphanumeric)
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        name.split('/').all(is_word) && name.split('/').count() <= 2
    }

    /// Finds the commit that `revision` stands for, in the cache if it can.
    pub(crate) fn open(name: &str, revision: &str) -> Result<Self> {
        if !Self::is_name(name) || !Self::is_name(revision) {
            return Err(Error::encoder(name, "there is no such folder"));
        }
        let home = || variable("HF_HOME").or_else(|| Some(user_caches()?.join("huggingface")));
        let cache = variable("HF_HUB_CACHE").or_else(|| Some(home()?.join("hub")));
        let cache = cache.ok_or_else(|| Error::encoder(name, "set HF_HOME to a folder for it"))?;
        let folder = cache.join(format!("models--{}", name.replace('/', "--")));
        let repository = Self { name: name.into(), revision: revision.into(), folder };
        Ok(Self { revision: repository.resolve()?, ..repository })
    }

    pub(crate) fn commit(&self) -> &str {
        &self.revision
    }

    fn resolve(&self) -> Result<String> {
        let reference = self.folder.join("refs").join(&self.revision);
        let known = fs::read_to_string(&reference).unwrap_or_else(|_| self.revision.clone());
        if digest::is_hex(known.trim(), COMMIT_LENGTH) {
            return Ok(known.trim().into());
        }
        let response = self.request("config.json")?;
        let commit = (response.as_ref())
            .and_then(|response| response.headers().get("x-repo-commit")?.to_str().ok())
            .filter(|commit| digest::is_hex(commit, COMMIT_LENGTH))
            .ok_or_else(|| self.error("there is no such folder, nor such a model on the Hub"))?;
        create(&reference)
            .and_then(|mut file| file.write_all(commit.as_bytes()))
            .map_err(|cause| self.cannot_write(cause))?;
        Ok(commit.into())
    }

    /// The place of a file, after downloading it if need be, or `None` if the model lacks it.
    pub(crate) fn file(&self, name: &str, monitor: &Monitor) -> Result<Option<PathBuf>> {
        let [path, absent] = ["snapshots", ".no_exist"]
            .map(|kind| self.folder.join(kind).join(&self.revision).join(name));
        if path.exists() || absent.exists() {
            return Ok(path.exists().then_some(path));
        }
        let Some(response) = self.request(name)? else {
            // The mark spares a later request, and may fail without harm.
            let _ = create(&absent);
            return Ok(None);
        };
        // Of several runs that start together, one downloads and the others wait for it.
        let lock = create(&self.folder.join(".lock")).and_then(|file| file.lock().map(|()| file));
        let _lock = lock.map_err(|cause| self.cannot_write(cause))?;
        if !path.exists() {
            let draft = self.folder.join("blobs").join("download.incomplete");
            self.download(name, response.into_body(), &draft, monitor)?;
            install(&draft, &path, name).map_err(|cause| self.cannot_write(cause))?;
        }
        Ok(Some(path))
    }

    fn download(&self, name: &str, body: Body, draft: &Path, monitor: &Monitor) -> Result<()> {
        let total = body.content_length().unwrap_or(0) as usize / MEGABYTE;
        let stage = format!("MB of {}", self.name);
        let mut file = create(draft).map_err(|cause| self.cannot_write(cause))?;
        let (mut reader, mut buffer, mut done) = (body.into_reader(), vec![0; 1 << 16], 0);
        loop {
            let read = reader.read(&mut buffer).map_err(|cause| self.unreachable(name, cause))?;
            if read == 0 {
                return file.sync_all().map_err(|cause| self.cannot_write(cause));
            }
            file.write_all(&buffer[..read]).map_err(|cause| self.cannot_write(cause))?;
            done += read;
            monitor.report(&stage, done / MEGABYTE, total)?;
        }
    }

    /// The Hub's answer, or `None` if it has no such file.
    fn request(&self, file: &str) -> Result<Option<Response<Body>>> {
        let offline = env::var("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
        if matches!(&*offline, "1" | "on" | "true" | "yes") {
            return Err(self.unreachable(file, "HF_HUB_OFFLINE is set"));
        }
        let endpoint = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
        let (endpoint, Self { name, revision, .. }) = (endpoint.trim_end_matches('/'), self);
        let mut request = agent().get(format!("{endpoint}/{name}/resolve/{revision}/{file}"));
        if let Some(token) = env::var("HF_TOKEN").ok().filter(|token| !token.is_empty()) {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        match request.call() {
            Ok(response) => Ok(Some(response)),
            Err(ureq::Error::StatusCode(404)) => Ok(None),
            Err(ureq::Error::StatusCode(401 | 403)) => Err(self.error(
                "there is no such folder, and the Hub has no such model or wants a token in HF_TOKEN",
            )),
            Err(cause) => Err(self.unreachable(file, cause)),
        }
    }

    fn unreachable(&self, file: &str, cause: impl fmt::Display) -> Error {
        let Self { name, revision, .. } = self;
        self.error(format!(
            "its {file} is not in the cache and cannot be downloaded ({cause}). Fetch the model with \
             `hf download {name} --revision {revision} --include '*.json' --include model.safetensors`, \
             or give a folder that holds it"
        ))
    }

    fn cannot_write(&self, cause: io::Error) -> Error {
        self.error(format!("cannot write in {}: {cause}", self.folder.display()))
    }

    fn error(&self, cause: impl fmt::Display) -> Error {
        Error::encoder(&self.name, cause)
    }
}

#[allow(
    deprecated,
    reason = "`ring` has no post-quantum key exchange, which public weights can spare"
)]
fn agent() -> Agent {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    Agent::config_builder()
        .tls_config(tls.build())
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_recv_response(Some(Duration::from_secs(300)))
        .build()
        .into()
}

fn create(path: &Path) -> io::Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    File::create(path)
}

/// Names a finished download by its digest, and links to it from the snapshot.
#[cfg(unix)]
fn install(draft: &Path, path: &Path, name: &str) -> io::Result<()> {
    let blob = digest::of_file(draft)?;
    fs::rename(draft, draft.with_file_name(&blob))?;
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    if path.is_symlink() {
        fs::remove_file(path)?;
    }
    let up = "../".repeat(1 + name.split('/').count());
    std::os::unix::fs::symlink(format!("{up}blobs/{blob}"), path)
}

/// Moves a finished download into the snapshot, since links need special rights here.
#[cfg(not(unix))]
fn install(draft: &Path, path: &Path, _name: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::rename(draft, path)
}
