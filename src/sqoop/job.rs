//! Saved jobs: a command kept in the metastore, with the last value that it reached.
//!
//! A run holds the job's lock from reading that value until the new one is published with the
//! files, so two runs never import a row twice. Sqoop does neither.
//!
//! A job is stored as its flags were typed, so this is the one place that handles flags by name.

use std::io::Write;

use anyhow::{Context, Result};

use super::args::Args;
use super::flags;
use super::options::{self, JobAction};
use super::tool::Tool;
use crate::base::disk::Lock;
use crate::db::{self, split_password};
use crate::home::{Change, Metastore, Shelf, Side, Workbench};

const PASSWORD_FLAGS: [&str; 3] = ["password", "password-file", "P"];
const ROW_CHOOSING_FLAGS: [&str; 6] = [
    "where",
    "query",
    "table",
    "connect",
    "check-column",
    "boundary-query",
];

/// The names that `sqoop job --show` gives the commonest flags.
const PROPERTY_NAMES: [(&str, &str); 10] = [
    ("connect", "db.connect.string"),
    ("username", "db.username"),
    ("P", "db.require.password"),
    ("table", "db.table"),
    ("query", "db.query"),
    ("target-dir", "hdfs.target.dir"),
    ("num-mappers", "mapreduce.num.mappers"),
    ("incremental", "incremental.mode"),
    ("check-column", "incremental.col"),
    ("last-value", "incremental.last.value"),
];

pub struct SavedJob {
    name: String,
    args: Args,
}

impl SavedJob {
    pub fn advanced_to(&self, last_value: &str) -> Result<Change> {
        let mut args = self.args.clone();
        args.flags
            .insert("last-value".into(), last_value.to_string());
        Change::set(Shelf::Jobs, &self.name, &args)
    }
}

/// A job that is about to run. It stays locked for as long as this value lives.
pub struct Run {
    pub args: Args,
    /// `None` if this run reads other rows than the job's, and so says nothing about how far the
    /// job has got.
    pub job_to_advance: Option<SavedJob>,
    _lock: Lock,
}

/// Carries out `sqoop job`. For `--exec` it gives the command, which the caller runs.
pub fn run(workbench: &Workbench, args: &Args, out: &mut dyn Write) -> Result<Option<Run>> {
    let options: options::Job = args.options()?;
    let lock = |name: &str| workbench.home.lock(&format!("job {name}"));
    match options.action()? {
        JobAction::List => {
            writeln!(out, "Available jobs:")?;
            for (name, _) in Metastore::open(&workbench.home)?.list::<Args>(Shelf::Jobs, "")? {
                writeln!(out, "  {name}")?;
            }
        }
        JobAction::Show(name) => show(name, &restore(workbench, name)?, out)?,
        JobAction::Create(name) => {
            let _lock = lock(name)?;
            require!(
                find(workbench, name)?.is_none(),
                Protected,
                "Cannot create job {name}: it already exists. Remove it first with sqoop job \
                 --delete"
            );
            let change = Change::set(Shelf::Jobs, name, &to_save(workbench, args)?)?;
            Metastore::open(&workbench.home)?.apply(&[change])?;
        }
        JobAction::Delete(name) => {
            let _lock = lock(name)?;
            match find(workbench, name)? {
                Some(_) => {
                    Metastore::open(&workbench.home)?.apply(&[Change::remove(Shelf::Jobs, name)])?
                }
                None => workbench.log.note(format_args!("there was no job {name}")),
            }
        }
        JobAction::Exec(name) => return prepare(workbench, name, args, lock(name)?).map(Some),
    }
    Ok(None)
}

fn find(workbench: &Workbench, name: &str) -> Result<Option<Args>> {
    Metastore::open(&workbench.home)?.get(Shelf::Jobs, name)
}

fn restore(workbench: &Workbench, name: &str) -> Result<Args> {
    find(workbench, name)?.ok_or_else(|| {
        refusal!(
            Missing,
            "Cannot restore job: there is no job {name}. See sqoop job --list"
        )
    })
}

/// The saved command, with the flags after `--` laid over it for this run only.
fn prepare(workbench: &Workbench, name: &str, typed: &Args, lock: Lock) -> Result<Run> {
    let saved = restore(workbench, name)?;
    let extra = Args::parse_flags(saved.tool, &typed.rest, &workbench.log)?;
    let adds_any = |flags: &[&str]| flags.iter().any(|flag| extra.flags.contains_key(*flag));
    let mut args = saved.clone();
    if adds_any(&PASSWORD_FLAGS) {
        args.flags
            .retain(|flag, _| !PASSWORD_FLAGS.contains(&flag.as_str()));
    }
    let reads_other_rows = adds_any(&ROW_CHOOSING_FLAGS);
    if reads_other_rows && saved.flags.contains_key("incremental") {
        workbench
            .log
            .note("these flags choose other rows than the job's, so its last value stays as it is");
    }
    args.flags.extend(extra.flags);
    args.properties.extend(typed.properties.clone());
    args.properties.extend(extra.properties);
    let job = SavedJob {
        name: name.to_string(),
        args: saved,
    };
    Ok(Run {
        args,
        job_to_advance: (!reads_other_rows).then_some(job),
        _lock: lock,
    })
}

/// The command after `--`, without its password and independent of the current folder.
fn to_save(workbench: &Workbench, args: &Args) -> Result<Args> {
    require!(
        !args.rest.is_empty(),
        Usage,
        "the command to save follows a bare --, as in: sqoop job --create NAME -- import \
         --connect ..."
    );
    let mut saved = Args::parse(&args.rest, &workbench.log)?;
    require!(
        saved.tool != Tool::Job,
        Usage,
        "a job cannot save another job"
    );
    if saved.tool == Tool::Import {
        saved.options::<options::Import>()?.check()?;
    }
    saved.rest = saved
        .schema()
        .map_or_else(Vec::new, |name| vec!["--schema".into(), name.into()]);
    saved.properties.extend(args.properties.clone());
    saved
        .properties
        .retain(|key, _| flags::is_known_property(key));
    let mut has_password = saved.flags.remove("password").is_some();
    if let Some(url) = saved.flags.get_mut("connect") {
        db::address(workbench, url, None, None)?;
        let (bare, password) = split_password(url);
        has_password |= password.is_some();
        *url = match bare.strip_prefix("jdbc:sqlite:") {
            None | Some(":sample:") => bare,
            Some(file) => {
                let place = workbench
                    .home
                    .existing(file, Side::Local)
                    .context("--connect")?;
                format!("jdbc:sqlite:{}", place.url())
            }
        };
    }
    if has_password && !saved.flags.contains_key("password-file") {
        workbench.log.note(
            "passwords are never saved, so each run will ask for it. To run unattended, create \
             the job with --password-file",
        );
        saved.flags.insert("P".into(), String::new());
    }
    Ok(saved)
}

fn show(name: &str, saved: &Args, out: &mut dyn Write) -> Result<()> {
    writeln!(
        out,
        "Job: {name}\nTool: {}\nOptions:\n----------------------------",
        saved.tool.name()
    )?;
    for (flag, value) in saved.flags.iter().chain(&saved.properties) {
        let key = PROPERTY_NAMES
            .iter()
            .find(|(known, _)| known == flag)
            .map_or(flag.as_str(), |(_, property)| property);
        let value = match (flag.as_str(), value.as_str()) {
            ("incremental", "append") => "AppendRows",
            ("incremental", _) => "DateLastModified",
            (_, "") => "true",
            (_, value) => value,
        };
        writeln!(out, "{key} = {value}")?;
    }
    Ok(())
}
