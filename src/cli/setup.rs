//! `home`, `reset`, `shell` and `course`: looking after the workbench itself.

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::home::Workbench;
use crate::home::Side;
use crate::home::Staging;
use crate::base::words;

const SQOOP_TOOLS: [&str; 10] = [
    "import",
    "import-all-tables",
    "export",
    "job",
    "merge",
    "eval",
    "list-tables",
    "list-databases",
    "create-hive-table",
    "version",
];

/// Functions, not aliases, since a script does not see aliases. Bash can also hand functions on to its scripts.
pub fn shell(shell: Shell, out: &mut dyn Write) -> Result<()> {
    let binary = std::env::current_exe()?.display().to_string();
    let own_names = ["sqoop", "flume-ng", "hdfs", "hadoop"].map(|name| (name.to_string(), name.to_string()));
    for (name, words) in own_names
        .into_iter()
        .chain(SQOOP_TOOLS.map(|tool| (format!("sqoop-{tool}"), format!("sqoop {tool}"))))
    {
        let quoted = words::shell_word(&binary);
        match shell {
            Shell::Bash => writeln!(out, "{name}() {{ {quoted} {words} \"$@\"; }}; export -f {name}"),
            Shell::Fish => writeln!(out, "function {name}; {quoted} {words} $argv; end"),
            Shell::PowerShell => {
                writeln!(out, "function global:{name} {{ & '{}' {words} @args }}", binary.replace('\'', "''"))
            }
            Shell::Elvish => writeln!(
                out,
                "edit:add-var {name}~ {{|@args| (external '{}') {words} $@args }}",
                binary.replace('\'', "''")
            ),
            _ => writeln!(out, "{name}() {{ {quoted} {words} \"$@\"; }}"),
        }?;
    }
    Ok(())
}

pub fn completions(shell: Shell, out: &mut dyn Write) -> Result<()> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut super::Cli::command(), "ingestlab", &mut script);
    Ok(out.write_all(&script)?)
}

pub fn copy_course(workbench: &Workbench, folder: &str) -> Result<()> {
    let target = workbench.home.place(folder, Side::Local)?;
    let staging = Staging::begin(&workbench.home, &target)?;
    anyhow::ensure!(!target.path.exists(), "{target} already exists. Name a new folder");
    crate::base::course::embedded_files().try_for_each(|(path, bytes)| staging.put(path, bytes))?;
    staging.replace(Vec::new())?;
    workbench
        .log
        .info(format_args!("Wrote the course to {target}. To use it, set INGESTLAB_LABS to that folder"));
    Ok(())
}
