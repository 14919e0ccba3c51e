//! The table of every flag that each tool takes. Reading a command, diagnosing a mistake and
//! writing help all use it.
//!
//! No flag is listed here. The table is built from the structs in `options/`, where each field is
//! one flag.

use std::sync::LazyLock;

use clap::{Arg, ArgAction, Args, Command};

use super::options::{self, unused};
use super::tool::Tool;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Used,
    /// It steers Java or Hadoop, so it is accepted with a note.
    Inert,
    /// It belongs to this other system, so it is refused.
    Foreign(&'static str),
}

pub struct Flag {
    /// The long name, or the letter of a flag that has no long name.
    pub name: String,
    letter: Option<char>,
    pub takes_value: bool,
    pub role: Role,
    pub tool: Tool,
}

/// A tool with the flags that it uses. Its `-D` properties and its `-- --schema` are the hidden
/// ones, because they are not typed as flags.
pub fn command(tool: Tool) -> Command {
    let add_own_flags = match tool {
        Tool::Import => options::Import::augment_args,
        Tool::ImportAllTables => options::ImportAllTables::augment_args,
        Tool::Export => options::Export::augment_args,
        Tool::Job => options::Job::augment_args,
        Tool::Merge => options::Merge::augment_args,
        Tool::Eval => options::Eval::augment_args,
        Tool::ListTables | Tool::ListDatabases => options::Login::augment_args,
        Tool::CreateHiveTable => options::CreateHiveTable::augment_args,
        Tool::Help | Tool::Version => std::convert::identity,
    };
    let options_file = Arg::new("options-file")
        .long("options-file")
        .value_name("FILE")
        .help("Reads more arguments from a local file, which has one on each line");
    let help = Arg::new("help")
        .long("help")
        .short('h')
        .action(ArgAction::SetTrue)
        .help("Shows this help");
    add_own_flags(Command::new(tool.name()))
        .no_binary_name(true)
        .disable_help_flag(true)
        .next_help_heading("General")
        .args([options_file, help])
}

fn flags_of(tool: Tool) -> Vec<Flag> {
    let used = |arg: &Arg| Flag {
        name: arg
            .get_long()
            .map_or_else(|| arg.get_short().into_iter().collect(), String::from),
        letter: arg.get_short(),
        takes_value: arg.get_action().takes_values(),
        role: Role::Used,
        tool,
    };
    let not_used = |name: &str, value_name: &str, role| Flag {
        name: name.to_string(),
        letter: None,
        takes_value: !value_name.is_empty(),
        role,
        tool,
    };
    let mut flags: Vec<_> = command(tool)
        .get_arguments()
        .filter(|arg| !arg.is_hide_set())
        .map(used)
        .collect();
    for (name, value_name, _) in unused::INERT {
        if flags.iter().all(|flag| flag.name != *name) {
            flags.push(not_used(name, value_name, Role::Inert));
        }
    }
    for (name, value_name, system) in unused::FOREIGN {
        flags.push(not_used(name, value_name, Role::Foreign(system)));
    }
    flags
}

pub fn all() -> impl Iterator<Item = &'static Flag> {
    static FLAGS: LazyLock<Vec<Flag>> = LazyLock::new(|| Tool::all().flat_map(flags_of).collect());
    FLAGS.iter()
}

/// The flags of this name or letter, in any tool.
pub fn named(name: &str) -> impl Iterator<Item = &'static Flag> {
    let letter = name.parse::<char>().ok();
    all().filter(move |flag| flag.name == name || letter.is_some() && flag.letter == letter)
}

pub fn exists(name: &str) -> bool {
    named(name).next().is_some()
}

/// Whether a tool reads this `-D` property.
pub fn reads_property(command: &Command, key: &str) -> bool {
    key.contains('.')
        && command
            .get_arguments()
            .any(|arg| arg.get_long() == Some(key))
}

pub fn is_known_property(key: &str) -> bool {
    Tool::all().any(|tool| reads_property(&command(tool), key))
}
