//! A lab's bench: its own folder, a fixed clock, the real commands, and a notebook.
//!
//! A command is given as text, split as a shell would split it, and handed to the code that the command line
//! calls. So what a lab prints is exactly what it ran.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use clap::Parser;
use serde::Serialize;
use serde_json::{Value, json};

use super::Lab;
use crate::db::sample;
use crate::base::disk;
use crate::base::disk::Lock;
use crate::format::Dataset;
use crate::format::Meter;
use crate::format::ReadOptions;
use crate::format::WriteOptions;
use crate::home::Workbench;
use crate::home::Place;
use crate::home::Side;
use crate::base::log::Log;
use crate::report::Chart;
use crate::report::Expectations;
use crate::report::Figure;
use crate::report::Report;
use crate::report::Table;
use crate::report::Verdict;
use crate::report::template;
use crate::sqoop::Exported;
use crate::sqoop::Imported;
use crate::sqoop::Outcome;
use crate::convert;
use crate::sql;
use crate::hdfs;
use crate::flume;
use crate::row;
use crate::base::secret;
use crate::sqoop;
use crate::base::words;

pub struct Bench {
    pub workbench: Workbench,
    /// `hdfs:///labs/NN`.
    pub dir: String,
    /// The log of whoever ran the lab, for notes about a file of their own.
    pub user_log: Log,
    /// Set if the unit's files no longer hold the lab's rows, which voids every figure taken from them.
    pub has_stale_specimen: bool,
    lab: &'static Lab,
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
    pub fn new(workbench: &Workbench, lab: &'static Lab) -> Result<Self> {
        let (dir, home) = (format!("hdfs:///labs/{:02}", lab.number), &workbench.home);
        let (lock, folder) = (home.lock(&dir)?, home.place(&dir, Side::Hdfs)?);
        disk::remove(&folder.path).and_then(|()| disk::create_folder(&folder.path))?;
        Ok(Self {
            workbench: workbench.repeatable(),
            user_log: workbench.log.clone(),
            report: Report {
                lab: lab.number,
                name: lab.name,
                title: lab.title,
                files: dir.clone(),
                ..Report::default()
            },
            facts: BTreeMap::from([("dir".to_string(), json!(dir))]),
            dir,
            has_stale_specimen: false,
            lab,
            folder,
            shows_next: false,
            started: Instant::now(),
            timings: Vec::new(),
            _lock: lock,
        })
    }

    pub fn number(&self) -> u8 {
        self.lab.number
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path.join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        disk::create_folder(disk::parent(&self.path(name)))?;
        std::fs::write(self.path(name), bytes).with_context(|| format!("cannot write {}/{name}", self.dir))
    }

    /// Copies a file of `labs/data` onto the bench.
    pub fn supply(&self, name: &str) -> Result<()> {
        self.write(name, self.workbench.course.bytes(&format!("data/{name}"))?)
    }

    /// Writes one of the lab's own files, such as its `agent.conf`, filled in with `values`.
    pub fn supply_filled(&self, template: &str, name: &str, mut values: Value) -> Result<()> {
        values["dir"] = json!(self.dir);
        let path = if template.contains('/') { template.to_string() } else { self.lab.file(template) };
        self.write(
            name,
            template::render(&self.workbench.course.text(&path)?, values.as_object().into_iter().flatten(), false)
                .with_context(|| format!("labs/{path}"))?
                + "\n",
        )
    }

    /// Seeds a database of the lab's own, and gives the flag that connects to it.
    pub fn database(&self, name: &str) -> Result<String> {
        sample::seed(&self.workbench.course, &self.path(name))?;
        Ok(format!("--connect jdbc:sqlite:{}/{name}", self.dir))
    }

    pub fn write_options(&self, format: crate::format::Format) -> WriteOptions {
        WriteOptions {
            format,
            marker: self.workbench.clock.marker(),
            text: crate::format::text::TextOptions::csv(b','),
            ..WriteOptions::default()
        }
    }

    pub fn open(&self, name: &str, options: ReadOptions) -> Result<Dataset> {
        Dataset::open(
            &self.workbench.home,
            &self.folder.join(name),
            &ReadOptions { log: self.workbench.log.clone(), ..options },
        )
    }

    /// The sizes of the data files at `name`, in order.
    pub fn sizes(&self, name: &str) -> Result<Vec<u64>> {
        disk::data_files(&self.path(name))?.iter().map(|file| disk::size(file)).collect()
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

    fn command<T>(
        &mut self,
        verb: &str,
        line: &str,
        run: impl FnOnce(&Workbench, Vec<String>) -> Result<T>,
    ) -> Result<T> {
        let (line, started) = (line.trim(), Instant::now());
        let outcome = run(&self.workbench, shlex::split(line).context("a quote is not closed")?);
        if std::mem::take(&mut self.shows_next) {
            let command = secret::redact(&format!("ingestlab {verb} {line}"));
            self.timings.push(row![
                words::one_line(&command["ingestlab ".len()..], 60),
                started.elapsed().as_millis() as u64
            ]);
            self.report.commands.push(command);
        }
        outcome
    }

    /// Gives what the command printed too.
    pub fn sqoop(&mut self, line: &str) -> Result<(Outcome, String)> {
        let mut out = Vec::new();
        let outcome = self.command("sqoop", line, |workbench, words| sqoop::run(workbench, &words, &mut out))?;
        Ok((outcome, String::from_utf8(out)?))
    }

    pub fn import(&mut self, flags: &str) -> Result<Imported> {
        let (Outcome::Imported(imported), _) = self.sqoop(&format!("import {flags}"))? else {
            bail!("the command imported nothing")
        };
        Ok(imported)
    }

    pub fn export(&mut self, flags: &str) -> Result<Exported> {
        let (Outcome::Exported(exported), _) = self.sqoop(&format!("export {flags}"))? else {
            bail!("the command exported nothing")
        };
        Ok(exported)
    }

    /// The rows that `sqoop eval` prints.
    pub fn eval(&mut self, connect: &str, statement: &str) -> Result<Vec<Vec<String>>> {
        let (_, printed) = self.sqoop(&format!("eval {connect} --query {}", words::shell_word(statement)))?;
        let rows = printed.lines().filter_map(|line| line.strip_prefix("| ")).skip(1);
        Ok(rows
            .map(|row| row.split_terminator(" | ").map(|cell| cell.trim().to_string()).collect())
            .collect())
    }

    pub fn hdfs(&mut self, line: &str) -> Result<String> {
        let mut out = Vec::new();
        self.command("hdfs dfs", line, |workbench, words| hdfs::run(workbench, &words, &mut out))?;
        Ok(String::from_utf8_lossy(&out).into_owned())
    }

    /// Runs the agent that `conf`, a file on the bench, describes.
    pub fn agent(&mut self, conf: &str, flags: &str) -> Result<flume::Summary> {
        let line = format!("agent -n lab{} -f {}/{conf} {flags}", self.lab.number, self.dir);
        let summary = self.command("flume-ng", &line, |workbench, words| {
            flume::run(workbench, &flume::Launch::from_words(&words)?, &mut std::io::sink())
        })?;
        if summary.failures.is_empty() || flags.contains("--sink-every 0") {
            Ok(summary)
        } else {
            bail!(summary.failures.join("; "))
        }
    }

    pub fn convert(&mut self, line: &str) -> Result<u64> {
        self.command("convert", line, |workbench, words| {
            convert::run(workbench, &convert::Request::try_parse_from([vec![String::new()], words].concat())?)
        })
    }

    /// `tables` are names in the query, and files on the bench.
    pub fn sql(
        &mut self,
        query: &str,
        tables: &[(&str, &str)],
        flags: &str,
    ) -> Result<(Vec<Vec<String>>, Meter)> {
        let tables: String =
            tables.iter().map(|(name, file)| format!(" --table {name}={}/{file}", self.dir)).collect();
        let mut rows = Vec::new();
        let run = |workbench: &Workbench, words| {
            sql::run(
                workbench,
                &sql::Request::try_parse_from([vec![String::new()], words].concat())?,
                &mut rows,
            )
        };
        let meter = self.command("sql", &format!("{}{tables} {flags}", words::shell_word(query)), run)?;
        Ok((rows, meter))
    }

    /// The first row of a query, as numbers.
    pub fn numbers<const N: usize>(&mut self, query: &str, tables: &[(&str, &str)]) -> Result<[Value; N]> {
        let (rows, _) = self.sql(query, tables, "")?;
        Ok(std::array::from_fn(|index| {
            rows.first()
                .and_then(|row| row.get(index))
                .map_or(Value::Null, |cell| super::measure::number(cell))
        }))
    }

    pub fn figure(&mut self, id: &str, value: impl Serialize) {
        self.report.figures.push(Figure {
            id: id.into(),
            lab: self.lab.number,
            value: json!(value),
            published: Value::Null,
            verdict: None,
            label: None,
            source: None,
        });
    }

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
        self.report.tables.push(Table::new(id, title, headers, rows));
    }

    pub fn chart(&mut self, chart: Chart) {
        self.report.charts.push(chart);
    }

    pub(super) fn report(mut self, expectations: Option<Expectations>, is_timed: bool) -> Result<Report> {
        let (front, meaning) = self.lab.words(&self.workbench.course)?;
        self.facts.insert("has_stale_specimen".into(), json!(self.has_stale_specimen));
        let values =
            || self.facts.iter().chain(self.report.figures.iter().map(|figure| (&figure.id, &figure.value)));
        let fill = |text: &str| {
            template::render(text, values(), true)
                .map(|text| text.trim().to_string())
                .with_context(|| format!("labs/{}", self.lab.file("lab.md")))
        };
        let filled = (
            fill(&front.headline)?,
            fill(&meaning)?,
            front.next.iter().map(|command| fill(command)).collect::<Result<_>>()?,
        );
        let mut report = self.report;
        (report.question, (report.headline, report.meaning, report.next)) = (front.question, filled);
        for (expectations, figure) in expectations.iter().cycle().zip(&mut report.figures) {
            expectations.judge(figure);
            if self.has_stale_specimen && figure.id.contains(".specimen.") {
                figure.verdict = Some(Verdict::Drifted);
            }
        }
        self.timings.push(row!["the whole lab", self.started.elapsed().as_millis() as u64]);
        report.timings = is_timed.then(|| Table::new("timings", "Wall clock", &["step", "ms"], self.timings));
        Ok(report)
    }
}
