//! A scratch folder with a home in it, and ways to run the binary there.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_ingestlab");
pub const SAMPLE: &str = "--connect jdbc:sqlite::sample:";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn lab_numbers() -> impl Iterator<Item = u8> {
    ingestlab::lab::LABS.iter().map(|lab| lab.number)
}

pub fn snapshot(name: &str, text: &str) {
    let settings = (repository().join("snapshots"), text.to_string());
    insta::with_settings!({snapshot_path => settings.0, prepend_module_to_snapshot => false, omit_expression => true}, { insta::assert_snapshot!(name, settings.1) });
}

pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(
            started.elapsed() < Duration::from_secs(120),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Every file below a folder, by relative path, with its bytes.
pub fn tree(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let files = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    files
        .map(|file| {
            (
                file.path()
                    .strip_prefix(folder)
                    .unwrap()
                    .to_string_lossy()
                    .replace('\\', "/"),
                std::fs::read(file.path()).unwrap(),
            )
        })
        .collect()
}

pub struct Workdir {
    folder: tempfile::TempDir,
    pub env: Vec<(&'static str, String)>,
}

impl Workdir {
    pub fn new() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            env: Vec::new(),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn hdfs(&self, path: &str) -> PathBuf {
        self.path("home/hdfs").join(path)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs SQL on `own.db`, and gives the flag that connects to it.
    pub fn database(&self, sql: &str) -> &'static str {
        rusqlite::Connection::open(self.path("own.db"))
            .unwrap()
            .execute_batch(sql)
            .unwrap();
        "--connect jdbc:sqlite:own.db"
    }

    fn program(&self, program: &str) -> Command {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = std::iter::once(Path::new(BINARY).parent().unwrap().into())
            .chain(std::env::split_paths(&inherited));
        let mut command = Command::new(program);
        command
            .current_dir(self.path(""))
            .env("INGESTLAB_HOME", self.path("home"))
            .env_remove("INGESTLAB_LABS")
            .env("PATH", std::env::join_paths(path).unwrap());
        command
            .envs(self.env.clone())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// `line` is split as a shell would split it.
    pub fn spawn(&self, line: &str) -> Child {
        self.program(BINARY)
            .args(shlex::split(line).unwrap())
            .spawn()
            .unwrap()
    }

    pub fn attempt(&self, line: &str, input: &str) -> Output {
        let mut child = self.spawn(line);
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        child.wait_with_output().unwrap()
    }

    /// Standard output of a command that must succeed.
    pub fn run(&self, line: &str) -> String {
        succeeded(line, self.attempt(line, ""))
    }

    /// Standard error of a command that must succeed.
    pub fn log(&self, line: &str) -> String {
        let output = self.attempt(line, "");
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        succeeded(line, output);
        log
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --format json"))).unwrap()
    }

    /// The rows of a query, as CSV with no header.
    pub fn sql(&self, query: &str, path: &str) -> String {
        self.run(&format!(
            "sql {} --table t={path} --format csv",
            shlex::try_quote(query).unwrap()
        ))
        .split_once('\n')
        .unwrap()
        .1
        .trim_end()
        .to_string()
    }

    /// Checks that a command fails with this code, and that its message has these words.
    #[track_caller]
    pub fn refuses(&self, line: &str, code: i32, words: &[&str]) -> String {
        let output = self.attempt(line, "");
        let message = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(output.status.code(), Some(code), "{line}: {message}");
        assert!(
            words.iter().all(|word| message.contains(word)) && !message.contains("panicked"),
            "{line}: {message}"
        );
        message
    }

    pub fn attempt_script(&self, script: &str) -> Output {
        self.program("bash")
            .args(["-euo", "pipefail", "-c", script])
            .stdin(Stdio::null())
            .output()
            .unwrap()
    }

    pub fn script(&self, script: &str) -> String {
        succeeded(script, self.attempt_script(script))
    }
}

#[track_caller]
fn succeeded(line: &str, output: Output) -> String {
    assert!(
        output.status.success(),
        "{line}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// The value of one figure in a lab's JSON, or in that of `figures`.
pub fn figure<'a>(report: &'a Value, id: &str) -> &'a Value {
    let figures = report.get("figures").unwrap_or(report).as_array().unwrap();
    figures
        .iter()
        .find(|figure| figure["id"] == id)
        .unwrap_or_else(|| panic!("no figure {id}"))
}
