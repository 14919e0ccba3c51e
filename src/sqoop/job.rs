//! Saved jobs: a command kept in the metastore, with the last value that it reached.
//!
//! A run holds the job's lock from reading that value until the new one is published with the files, so two
//! runs never import a row twice. Sqoop does neither.

use crate::home::Metastore;
use std::io::Write;

use anyhow::{Context, Result, bail, ensure};

use super::args::Args;
use super::flags::Tool;
use super::{Outcome, import};
use crate::db::Address;
use crate::db::split_password;
use crate::home::Change;
use crate::home::Workbench;
use crate::home::Shelf;
use crate::home::Side;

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

pub struct Job {
    name: String,
    args: Args,
}

impl Job {
    pub fn advanced_to(&self, last_value: &str) -> Result<Change> {
        let mut args = self.args.clone();
        args.flags.insert("last-value".into(), last_value.to_string());
        Change::set(Shelf::Jobs, &self.name, &args)
    }
}

pub fn run(workbench: &Workbench, args: &Args, out: &mut dyn Write) -> Result<Outcome> {
    let actions: Vec<_> = ["create", "exec", "show", "delete", "list"]
        .into_iter()
        .filter_map(|action| Some((action, args.get(action)?)))
        .collect();
    let [(action, name)] = actions[..] else {
        bail!(
            "sqoop job takes one of --create NAME -- TOOL ..., --exec NAME, --show NAME, --delete NAME and --list"
        )
    };
    let _lock = (!["list", "show"].contains(&action))
        .then(|| workbench.home.lock(&format!("job {name}")))
        .transpose()?;
    let mut metastore = Metastore::open(&workbench.home)?;
    match (action, metastore.get::<Args>(Shelf::Jobs, name)?) {
        ("list", _) => {
            writeln!(out, "Available jobs:")?;
            metastore
                .list::<Args>(Shelf::Jobs, "")?
                .iter()
                .try_for_each(|(name, _)| writeln!(out, "  {name}"))?;
        }
        ("create", Some(_)) => {
            bail!("Cannot create job {name}: it already exists. Remove it first with sqoop job --delete")
        }
        ("create", None) => metastore.apply(&[Change::set(Shelf::Jobs, name, &to_save(workbench, args)?)?])?,
        ("delete", Some(_)) => metastore.apply(&[Change::remove(Shelf::Jobs, name)])?,
        ("delete", None) => workbench.log.note(format_args!("there was no job {name}")),
        (_, None) => bail!("Cannot restore job: there is no job {name}. See sqoop job --list"),
        ("show", Some(saved)) => show(name, &saved, out)?,
        (_, Some(saved)) => {
            // Flags after -- hold for this run only.
            let (extra, mut run) = (Args::parse_flags(saved.tool, &args.rest, &workbench.log)?, saved.clone());
            if ["password", "password-file", "P"].iter().any(|flag| extra.has(flag)) {
                run.flags.retain(|flag, _| flag != "P" && flag != "password-file");
            }
            // A run over other rows says nothing about how far the job itself has got.
            let is_detour = ["where", "query", "table", "connect", "check-column", "boundary-query"]
                .iter()
                .any(|flag| extra.has(flag));
            if is_detour && saved.has("incremental") {
                workbench
                    .log
                    .note("these flags choose other rows than the job's, so its last value stays as it is");
            }
            run.flags.extend(extra.flags);
            run.properties.extend(args.properties.clone().into_iter().chain(extra.properties));
            return super::run_tool(
                workbench,
                &run,
                Some(&Job { name: name.to_string(), args: saved }).filter(|_| !is_detour),
                out,
            );
        }
    }
    Ok(Outcome::Other)
}

/// The command after `--`, without its password and independent of the current folder.
fn to_save(workbench: &Workbench, args: &Args) -> Result<Args> {
    ensure!(
        !args.rest.is_empty(),
        "the command to save follows a bare --, as in: sqoop job --create NAME -- import --connect ..."
    );
    let mut saved = Args::parse(&args.rest, &workbench.log)?;
    ensure!(saved.tool != Tool::Job, "a job cannot save another job");
    if saved.tool == Tool::Import {
        import::check(&saved)?;
    }
    saved.rest = saved.schema().into_iter().flat_map(|name| ["--schema", name]).map(String::from).collect();
    saved.properties.extend(args.properties.clone());
    saved.properties.retain(|key, _| super::args::PROPERTIES.contains(&key.as_str()));
    let mut has_password = saved.flags.remove("password").is_some();
    if let Some(url) = saved.flags.get_mut("connect") {
        Address::parse(workbench, url, None, None)?;
        let (bare, password) = split_password(url);
        has_password |= password.is_some();
        *url = match bare.strip_prefix("jdbc:sqlite:").filter(|file| *file != ":sample:") {
            Some(file) => format!(
                "jdbc:sqlite:{}",
                workbench.home.existing(file, Side::Local).context("--connect")?.url()
            ),
            None => bare,
        };
    }
    if has_password && !saved.has("password-file") {
        workbench.log.note("passwords are never saved, so each run will ask for it. To run unattended, create the job with --password-file");
        saved.flags.insert("P".into(), String::new());
    }
    Ok(saved)
}

fn show(name: &str, saved: &Args, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "Job: {name}\nTool: {}\nOptions:\n----------------------------", saved.tool.name())?;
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
