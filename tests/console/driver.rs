//! Headless Chromium, driven through `chromedriver`.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, geteuid};
use regex::Regex;
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{eventually, http_client, send, until};

pub const ENTER: &str = "\u{e007}";
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server";

pub struct Browser {
    driver: Child,
    /// The address of the session.
    url: String,
    client: reqwest::Client,
    folder: TempDir,
}

impl Browser {
    pub async fn start(runs_scripts: bool) -> Self {
        let folder = TempDir::new().unwrap();
        let output = folder.path().join("output");
        let mut command = Command::new("chromedriver");
        command.arg("--port=0").env("TMPDIR", folder.path()).process_group(0);
        command.stdout(File::create(&output).unwrap()).stderr(Stdio::null());
        let driver = command.spawn().expect("chromedriver is installed");
        let mut browser = Self { driver, url: String::new(), client: http_client().build().unwrap(), folder };
        let started = Regex::new(r"successfully on port (\d+)\.").unwrap();
        let port = eventually("chromedriver to listen", async || {
            Some(started.captures(&fs::read_to_string(&output).ok()?)?[1].to_owned())
        });
        browser.url = format!("http://127.0.0.1:{}/session", port.await);
        let session = browser.post("", browser.capabilities(runs_scripts)).await;
        browser.url = format!("{}/{}", browser.url, session["sessionId"].as_str().unwrap());
        browser
    }

    fn capabilities(&self, runs_scripts: bool) -> Value {
        let profile = format!("--user-data-dir={}", self.folder.path().join("profile").display());
        let mut flags: Vec<&str> = FLAGS.split_whitespace().chain([&*profile]).collect();
        // Chromium refuses to start as root with its sandbox.
        flags.extend(geteuid().is_root().then_some("--no-sandbox"));
        let scripts = if runs_scripts { 1 } else { 2 };
        let prefs = json!({"profile.managed_default_content_settings.javascript": scripts});
        json!({"capabilities": {"alwaysMatch": {
            "goog:chromeOptions": {"args": flags, "prefs": prefs},
            "goog:loggingPrefs": {"browser": "WARNING"},
            "timeouts": {"implicit": 20_000},
        }}})
    }

    async fn post(&self, path: &str, body: Value) -> Value {
        let request = self.client.request(Method::POST, format!("{}{path}", self.url)).json(&body);
        send(request).await.expect_status(200).json()["value"].take()
    }

    pub async fn open(&self, url: &str) {
        self.post("/url", json!({"url": url})).await;
    }

    /// Waits for it to exist.
    async fn element(&self, xpath: &str) -> String {
        let found = self.post("/element", json!({"using": "xpath", "value": xpath})).await;
        format!("/element/{}", found["element-6066-11e4-a52e-4f735466cecf"].as_str().unwrap())
    }

    /// The first link or button with this text.
    pub async fn click(&self, label: &str) {
        let element = self.element(&format!("(//a | //button)[normalize-space() = '{label}']")).await;
        self.post(&format!("{element}/click"), json!({})).await;
    }

    /// To whatever has the focus.
    pub async fn type_keys(&self, keys: &str) {
        let press = |key| [json!({"type": "keyDown", "value": key}), json!({"type": "keyUp", "value": key})];
        let actions: Vec<Value> = keys.chars().flat_map(press).collect();
        self.post("/actions", json!({"actions": [{"type": "key", "id": "keys", "actions": actions}]})).await;
    }

    pub async fn evaluate(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({"script": format!("return {expression}"), "args": []})).await
    }

    pub async fn wait_for_text(&self, selector: &str, part: &str) {
        self.element("//main").await;
        let text = format!("document.querySelector('{selector}')?.textContent ?? ''");
        until(&format!("`{part}` in {selector}"), async || {
            self.evaluate(&text).await.as_str().unwrap().contains(part)
        })
        .await;
    }

    pub async fn set_width(&self, width: u32) {
        let params = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.post(
            "/goog/cdp/execute",
            json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": params}),
        )
        .await;
    }

    /// Errors of scripts, failed requests and breaches of the content policy.
    pub async fn complaints(&self) -> Value {
        self.post("/se/log", json!({"type": "browser"})).await
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        killpg(Pid::from_raw(self.driver.id().cast_signed()), Signal::SIGKILL).ok();
        self.driver.wait().ok();
    }
}
