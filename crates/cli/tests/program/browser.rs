//! Headless Chromium, driven through ChromeDriver's WebDriver protocol.

use std::env;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;

use serde_json::{Value, json};
use ureq::Agent;

/// These keep the browser off the network.
const FLAGS: [&str; 8] = [
    "--headless",
    "--window-size=1280,800",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

pub(crate) struct Browser {
    driver: Child,
    agent: Agent,
    /// The address of the session.
    session: String,
}

impl Browser {
    /// A browser that downloads into `folder`. Without ChromeDriver the test is skipped, and says
    /// so, unless `CI` is set.
    pub(crate) fn start(folder: &Path) -> Option<Self> {
        let mut driver =
            match Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn() {
                Ok(driver) => driver,
                Err(error) => {
                    assert!(env::var_os("CI").is_none(), "chromedriver: {error}");
                    // The test harness would hide what `eprintln!` prints.
                    let notice = format!("SKIPPED a test in the browser: chromedriver: {error}\n");
                    io::stderr().write_all(notice.as_bytes()).unwrap();
                    return None;
                }
            };
        let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| {
            line.split_once("successfully on port ")?.1.trim_end_matches('.').parse::<u16>().ok()
        });
        thread::spawn(move || lines.count());
        let session =
            format!("http://127.0.0.1:{}/session", port.expect("chromedriver did not start"));
        let agent = Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
        let mut browser = Self { driver, agent, session };

        // Chromium refuses to start its sandbox as root.
        let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
        let options = json!({
            "args": Vec::from_iter(FLAGS.into_iter().chain(is_root.then_some("--no-sandbox"))),
            "prefs": { "download.default_directory": folder },
        });
        let wanted =
            json!({ "goog:chromeOptions": options, "goog:loggingPrefs": { "browser": "ALL" } });
        let started = browser.post("", json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.session += &format!("/{}", started["sessionId"].as_str().unwrap());
        Some(browser)
    }

    pub(crate) fn open(&self, page: &Path) {
        self.post("/url", json!({ "url": format!("file://{}", page.display()) }));
    }

    pub(crate) fn reload(&self) {
        self.post("/refresh", json!({}));
    }

    /// Clicks with the mouse on the first element that `selector` finds.
    pub(crate) fn click(&self, selector: &str) {
        let found = self.post("/element", json!({ "using": "css selector", "value": selector }));
        let element = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("/element/{element}/click"), json!({}));
    }

    /// Presses a key for each character.
    pub(crate) fn press(&self, keys: &str) {
        let stroke = |key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key }));
        let strokes: Vec<_> = keys.chars().flat_map(stroke).collect();
        self.post(
            "/actions",
            json!({ "actions": [{ "type": "key", "id": "keys", "actions": strokes }] }),
        );
    }

    /// The value of a JavaScript expression.
    pub(crate) fn value(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    /// The text of the first element that `selector` finds.
    pub(crate) fn text(&self, selector: &str) -> String {
        let text = self.value(&format!("document.querySelector({selector:?}).textContent"));
        text.as_str().unwrap().into()
    }

    /// Asserts that the page raised no error, and asked for no other file.
    pub(crate) fn assert_quiet(&self) {
        assert_eq!(self.post("/se/log", json!({ "type": "browser" })), json!([]));
        assert_eq!(self.value("performance.getEntriesByType('resource')"), json!([]));
    }

    fn post(&self, command: &str, body: Value) -> Value {
        let request = self.agent.post(format!("{}{command}", self.session));
        let mut response = request.content_type("application/json").send(body.to_string()).unwrap();
        let mut answer: Value = serde_json::from_reader(response.body_mut().as_reader()).unwrap();
        assert!(response.status().is_success(), "{command} {body}: {}", answer["value"]["message"]);
        answer["value"].take()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // A failure here must not hide the test's own.
        let _ = self.agent.delete(&self.session).call();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
