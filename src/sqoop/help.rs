//! `sqoop help` and `sqoop TOOL --help`.

use std::io::Write;

use anyhow::Result;
use clap::{Arg, ArgAction};

use super::flags::{self, Role};
use super::options::unused;
use super::tool::Tool;
use crate::base::words;

const WIDTH: usize = 80;

pub fn write_tools(out: &mut dyn Write) -> Result<()> {
    writeln!(out, "usage: ingestlab sqoop TOOL [FLAGS]\n")?;
    for tool in Tool::all() {
        writeln!(out, "  {:<19}{}.", tool.name(), tool.about())?;
    }
    writeln!(
        out,
        "\nTry: ingestlab sqoop import --connect jdbc:sqlite::sample: --table orders"
    )?;
    Ok(writeln!(out, "For one tool: ingestlab sqoop help import")?)
}

pub fn write_flags(tool: Tool, out: &mut dyn Write) -> Result<()> {
    if tool == Tool::Help {
        return write_tools(out);
    }
    let mut command = flags::command(tool)
        .next_help_heading("Accepted, with no effect here, because there is no Java or Hadoop")
        .args(inert_flags(tool))
        .mut_args(with_full_stop)
        .help_template("{all-args}")
        .next_line_help(true)
        .term_width(WIDTH);
    writeln!(
        out,
        "usage: ingestlab sqoop {} [FLAGS]\n\n{}.\n",
        tool.name(),
        tool.about()
    )?;
    writeln!(out, "{}", command.render_help())?;
    write_settings(
        command
            .get_arguments()
            .filter(|arg| arg.is_hide_set())
            .collect(),
        out,
    )?;

    let mut systems: Vec<_> = unused::FOREIGN
        .iter()
        .map(|(_, _, system)| system)
        .collect();
    systems.dedup();
    let refused = format!(
        "ingestlab refuses the flags for these: {}.",
        words::join(systems, ", ")
    );
    Ok(writeln!(out, "{}", textwrap::fill(&refused, WIDTH))?)
}

fn inert_flags(tool: Tool) -> impl Iterator<Item = Arg> {
    let is_inert =
        move |name| flags::named(name).any(|flag| flag.tool == tool && flag.role == Role::Inert);
    unused::INERT
        .iter()
        .filter(move |(name, ..)| is_inert(name))
        .map(|&(name, value_name, about)| {
            let flag = Arg::new(name).long(name).help(about);
            if value_name.is_empty() {
                flag.action(ArgAction::SetTrue)
            } else {
                flag.value_name(value_name)
            }
        })
}

/// clap takes the last full stop off a description, and ours are whole sentences.
fn with_full_stop(flag: Arg) -> Arg {
    let about = flag.get_help().map(ToString::to_string).unwrap_or_default();
    flag.help(format!("{about}."))
}

/// The `-D` properties and the connector's arguments, laid out as clap lays out the flags.
fn write_settings(settings: Vec<&Arg>, out: &mut dyn Write) -> Result<()> {
    if settings.is_empty() {
        return Ok(());
    }
    writeln!(out, "Settings that are not typed as flags:")?;
    let indent = " ".repeat(10);
    let paragraph = textwrap::Options::new(WIDTH)
        .initial_indent(&indent)
        .subsequent_indent(&indent);
    for setting in settings {
        let name = setting.get_long().unwrap_or_default();
        let value = words::join(setting.get_value_names().unwrap_or_default(), "");
        if name.contains('.') {
            writeln!(out, "      -D {name}=<{value}>")?;
        } else {
            writeln!(out, "      -- --{name} <{value}>")?;
        }
        let about = setting
            .get_help()
            .map(ToString::to_string)
            .unwrap_or_default();
        writeln!(out, "{}", textwrap::fill(&about, &paragraph))?;
    }
    Ok(writeln!(out)?)
}
