//! A lab's bench: its own folder, a fixed clock, and a notebook for what it finds. `commands.rs`
//! runs commands on it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use arrow::array::RecordBatch;
use serde::Serialize;
use serde_json::{Value, json};

use super::lesson::Lesson;
use crate::base::disk::{self, Lock};
use crate::base::log::Log;
use crate::base::{secret, words};
use crate::db::sample;
use crate::format::text::TextOptions;
use crate::format::{Dataset, Format, ReadOptions, WriteOptions};
use crate::home::{Place, Side, Workbench};
use crate::report::{Chart, Expectations, Figure, Report, Table, Verdict, template};
use crate::row;

/// What makes a file a lab: its options, and what it does with them.
pub trait Experiment: clap::Args {
    fn run(self, bench: &mut Bench) -> Result<()>;
}

pub struct Bench {
    pub workbench: Workbench,
    /// `hdfs:///labs/NN`.
    pub dir: String,
    /// The log of whoever ran the lab, for notes about a file of their own.
    pub user_log: Log,
    /// A specimen is a file in `labs/data` that the unit's own writer made. This is set if one no
    /// longer holds the lab's rows. Every figure with `.specimen.` in its id is then marked as
    /// drifted.
    pub has_stale_specimen: bool,
    lesson: Lesson,
    folder: Place,
    report: Report,
    /// Values that the prose may use but that are not figures of the unit, such as the options.
    facts: BTreeMap<String, Value>,
    shows_next: bool,
    started: Instant,
    timings: Vec<Vec<String>>,
    _lock: Lock,
}

impl Bench {
    pub fn new(workbench: &Workbench, lesson: Lesson) -> Result<Self> {
        let dir = format!("hdfs:///labs/{:02}", lesson.number);
        let home = &workbench.home;
        let lock = home.lock(&dir)?;
        let folder = home.place(&dir, Side::Hdfs)?;
        disk::remove(&folder.path)?;
        disk::create_folder(&folder.path)?;
        Ok(Self {
            workbench: workbench.repeatable(),
            user_log: workbench.log.clone(),
            report: Report {
                lab: lesson.number,
                name: lesson.name,
                title: lesson.title,
                files: dir.clone(),
                ..Report::default()
            },
            facts: BTreeMap::from([("dir".to_string(), json!(dir))]),
            dir,
            has_stale_specimen: false,
            lesson,
            folder,
            shows_next: false,
            started: Instant::now(),
            timings: Vec::new(),
            _lock: lock,
        })
    }

    pub fn number(&self) -> u8 {
        self.lesson.number
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path.join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        disk::create_folder(disk::parent(&self.path(name)))?;
        std::fs::write(self.path(name), bytes)
            .with_context(|| format!("cannot write {}/{name}", self.dir))
    }

    /// Copies a file of `labs/data` onto the bench.
    pub fn supply(&self, name: &str) -> Result<()> {
        self.write(name, self.workbench.course.bytes(&format!("data/{name}"))?)
    }

    /// Fills in a template with `values` and `dir`, and writes it to the bench as `name`. The
    /// template is one of this lab's own files, such as `agent.conf`, or another lab's if its name
    /// starts with that lab's folder.
    pub fn supply_filled(&self, template: &str, name: &str, mut values: Value) -> Result<()> {
        values["dir"] = json!(self.dir);
        let path = if template.contains('/') {
            template.to_string()
        } else {
            self.lesson.file(template)
        };
        let text = self.workbench.course.text(&path)?;
        let filled = template::render(&text, values.as_object().into_iter().flatten(), false);
        self.write(name, filled.with_context(|| format!("labs/{path}"))? + "\n")
    }

    /// Seeds a database of the lab's own, and gives the flag that connects to it.
    pub fn database(&self, name: &str) -> Result<String> {
        sample::seed(&self.workbench.course, &self.path(name))?;
        Ok(format!("--connect jdbc:sqlite:{}/{name}", self.dir))
    }

    pub fn write_options(&self, format: Format) -> WriteOptions {
        WriteOptions {
            format,
            marker: self.workbench.clock.marker(),
            text: TextOptions::csv(b','),
            ..WriteOptions::default()
        }
    }

    pub fn open(&self, name: &str, options: ReadOptions) -> Result<Dataset> {
        Dataset::open(
            &self.workbench.home,
            &self.folder.join(name),
            &ReadOptions {
                log: self.workbench.log.clone(),
                ..options
            },
        )
    }

    /// Every row of the file or folder at `name`.
    pub fn read(&self, name: &str) -> Result<RecordBatch> {
        self.open(name, ReadOptions::default())?.collect()
    }

    /// The sizes of the data files at `name`, in order.
    pub fn sizes(&self, name: &str) -> Result<Vec<u64>> {
        disk::data_files(&self.path(name))?
            .iter()
            .map(|file| disk::size(file))
            .collect()
    }

    pub fn size(&self, name: &str) -> Result<u64> {
        Ok(self.sizes(name)?.iter().sum())
    }

    /// Prints the next command in the report.
    pub fn show(&mut self) -> &mut Self {
        self.show_if(true)
    }

    pub fn show_if(&mut self, is_shown: bool) -> &mut Self {
        self.shows_next = is_shown;
        self
    }

    /// Splits `line` as a shell would, hands the words to `run`, and notes the command if it is to
    /// be shown.
    pub(super) fn command<T>(
        &mut self,
        verb: &str,
        line: &str,
        run: impl FnOnce(&Workbench, Vec<String>) -> Result<T>,
    ) -> Result<T> {
        let line = line.trim();
        let started = Instant::now();
        let outcome = run(
            &self.workbench,
            shlex::split(line).context("a quote is not closed")?,
        );
        if std::mem::take(&mut self.shows_next) {
            let command = secret::redact(&format!("{verb} {line}"));
            self.timings.push(row![
                words::one_line(&command, 60),
                started.elapsed().as_millis() as u64
            ]);
            self.report.commands.push(format!("ingestlab {command}"));
        }
        outcome
    }

    /// Notes a measured number, under an id that no other lab uses. `labs/figures.toml` says what
    /// it should be.
    pub fn figure(&mut self, id: &str, value: impl Serialize) {
        self.report.figures.push(Figure {
            id: id.into(),
            lab: self.lesson.number,
            value: json!(value),
            published: Value::Null,
            verdict: None,
            label: None,
            source: None,
        });
    }

    /// Notes a value that the lesson's words may use.
    pub fn fact(&mut self, name: &str, value: impl Serialize) {
        self.facts.insert(name.into(), json!(value));
    }

    pub fn table(
        &mut self,
        id: &str,
        title: impl Into<String>,
        headers: &[&str],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        self.report
            .tables
            .push(Table::new(id, title, headers, rows));
    }

    pub fn chart(&mut self, chart: Chart) {
        self.report.charts.push(chart);
    }

    /// Ends the lab: fills its figures into its lesson, and judges them if there are expectations.
    pub(super) fn report(
        mut self,
        expectations: Option<Expectations>,
        is_timed: bool,
    ) -> Result<Report> {
        self.fact("has_stale_specimen", self.has_stale_specimen);
        let (front, meaning) = self.lesson.words(&self.workbench.course)?;
        self.report.question = front.question;
        self.report.headline = self.filled(&front.headline)?;
        self.report.meaning = self.filled(&meaning)?;
        self.report.next = front
            .next
            .iter()
            .map(|command| self.filled(command))
            .collect::<Result<_>>()?;
        if let Some(expectations) = expectations {
            for figure in &mut self.report.figures {
                expectations.judge(figure);
                if self.has_stale_specimen && figure.id.contains(".specimen.") {
                    figure.verdict = Some(Verdict::Drifted);
                }
            }
        }
        if is_timed {
            self.timings.push(row![
                "the whole lab",
                self.started.elapsed().as_millis() as u64
            ]);
            self.report.timings = Some(Table::new(
                "timings",
                "Wall clock",
                &["step", "ms"],
                self.timings,
            ));
        }
        Ok(self.report)
    }

    fn filled(&self, text: &str) -> Result<String> {
        let figures = self
            .report
            .figures
            .iter()
            .map(|figure| (&figure.id, &figure.value));
        let filled = template::render(text, self.facts.iter().chain(figures), true);
        Ok(filled
            .with_context(|| format!("labs/{}", self.lesson.file("lab.md")))?
            .trim()
            .to_string())
    }
}
