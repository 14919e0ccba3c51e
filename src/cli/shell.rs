//! `shell`: prints the functions that make `sqoop`, `flume-ng`, `hdfs` and `hadoop` work under
//! their own names.
//!
//! They are functions and not aliases, because a script does not see aliases. Bash can also hand
//! functions on to the scripts that it starts.

use std::io::Write;

use anyhow::Result;
use clap_complete::Shell as Kind;

use crate::base::words;
use crate::sqoop::Tool;

#[derive(clap::Args)]
pub struct Shell {
    #[arg(value_enum, default_value = "bash")]
    shell: Kind,
}

pub fn run(args: Shell, out: &mut dyn Write) -> Result<()> {
    let program = std::env::current_exe()?.display().to_string();
    for name in ["sqoop", "flume-ng", "hdfs", "hadoop"] {
        writeln!(out, "{}", function(args.shell, name, &program, name))?;
    }
    for tool in Tool::all().filter(|tool| *tool != Tool::Help) {
        let tool = tool.name();
        let definition = function(
            args.shell,
            &format!("sqoop-{tool}"),
            &program,
            &format!("sqoop {tool}"),
        );
        writeln!(out, "{definition}")?;
    }
    Ok(())
}

/// Defines `name` to run `program` with `words`, and then with whatever follows the name.
fn function(shell: Kind, name: &str, program: &str, words: &str) -> String {
    let quoted = words::shell_word(program);
    let doubled = program.replace('\'', "''");
    match shell {
        Kind::Bash => format!("{name}() {{ {quoted} {words} \"$@\"; }}; export -f {name}"),
        Kind::Fish => format!("function {name}; {quoted} {words} $argv; end"),
        Kind::PowerShell => format!("function global:{name} {{ & '{doubled}' {words} @args }}"),
        Kind::Elvish => {
            format!("edit:add-var {name}~ {{|@args| (external '{doubled}') {words} $@args }}")
        }
        _ => format!("{name}() {{ {quoted} {words} \"$@\"; }}"),
    }
}
