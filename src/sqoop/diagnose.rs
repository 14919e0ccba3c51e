//! Explains what is wrong with a command. One that was damaged between the page and the shell is
//! shown repaired.

use std::sync::LazyLock;

use anyhow::{Error, Result};
use clap::error::{ContextKind, ContextValue, ErrorKind};
use regex::Regex;

use super::flags;
use super::tool::Tool;
use crate::base::words;
use crate::db::split_password;

const DASHES: [char; 3] = ['–', '—', '−'];
const CURLY_QUOTES: [char; 4] = ['‘', '’', '“', '”'];
const SECRET_FLAGS: [&str; 2] = ["password", "accumulo-password"];

/// A command ready to paste, with a flag on each line and without its password.
fn command_line(words: &[String]) -> String {
    const NEXT_LINE: &str = " \\\n    ";
    let mut line = String::from("ingestlab sqoop");
    let mut follows_secret_flag = false;
    for word in words {
        let (word, _) = split_password(word);
        let bare = word.trim_start_matches('-');
        let is_flag =
            word.starts_with('-') && bare.starts_with(char::is_alphabetic) || word == "--";
        let name = bare.split('=').next().unwrap_or(bare);
        if follows_secret_flag && !word.starts_with("--") {
            // This word is the password.
        } else if is_flag && SECRET_FLAGS.contains(&name) {
            line += &format!("{NEXT_LINE}-P");
        } else {
            line += if is_flag && !line.ends_with(" --") {
                NEXT_LINE
            } else {
                " "
            };
            line += &words::shell_word(&word);
        }
        follows_secret_flag = is_flag && SECRET_FLAGS.contains(&bare);
    }
    line
}

pub fn check_typing(words: &[String]) -> Result<()> {
    check_dashes(words)?;
    check_quotes(words)?;
    check_space_after_backslash(words)?;
    check_space_before_backslash(words)
}

fn without_dashes(word: &str) -> &str {
    word.trim_start_matches(|c| c == '-' || DASHES.contains(&c))
}

/// Each word, with the word before it.
fn with_previous(words: &[String]) -> impl Iterator<Item = (&str, &str)> {
    let words = words.iter().map(String::as_str);
    [""].into_iter().chain(words.clone()).zip(words)
}

/// Refuses a command that differs from its repaired form.
fn compare(words: &[String], repaired: &[String], fault: &str) -> Result<()> {
    require!(
        repaired == words,
        Usage,
        "{fault}:\n\n  {}",
        command_line(repaired)
    );
    Ok(())
}

fn check_dashes(words: &[String]) -> Result<()> {
    let repair = |word: &String| {
        let bare = without_dashes(word);
        let dashes = &word[..word.len() - bare.len()];
        if !dashes.contains(DASHES) || !bare.starts_with(char::is_alphabetic) {
            word.clone()
        } else if bare.len() == 1 || bare.starts_with('D') {
            format!("-{bare}")
        } else {
            format!("--{bare}")
        }
    };
    let repaired: Vec<_> = words.iter().map(repair).collect();
    compare(
        words,
        &repaired,
        "a flag starts with a typographic dash (an en-dash), as web pages print two hyphens. \
         Repaired",
    )
}

fn check_quotes(words: &[String]) -> Result<()> {
    for (previous, word) in with_previous(words) {
        let flag = without_dashes(previous);
        let is_sql = ["where", "query", "e", "boundary-query"].contains(&flag);
        // Inside one of SQL's own strings, a curly quote is just text.
        let is_in_sql = is_sql
            && word
                .split('\'')
                .step_by(2)
                .any(|outside| outside.contains(CURLY_QUOTES));
        if (word.starts_with(CURLY_QUOTES) || is_in_sql) && !SECRET_FLAGS.contains(&flag) {
            let place = if previous.starts_with('-') {
                format!("the value of {previous}")
            } else {
                "an argument".into()
            };
            refuse!(
                Usage,
                "{place} has a curly quote, which neither the shell nor SQL takes for a quote. \
                 Retype it as a straight ' or \""
            );
        }
    }
    Ok(())
}

/// A backslash and a space reach us as a blank word, or as a flag that starts with a space.
fn check_space_after_backslash(words: &[String]) -> Result<()> {
    let mut repaired = Vec::new();
    let mut is_broken = false;
    for (previous, word) in with_previous(words) {
        let is_value = previous.starts_with('-')
            && flags::named(without_dashes(previous)).any(|flag| flag.takes_value);
        if is_value {
            repaired.push(word.to_string());
        } else if matches!(word.trim(), "" | "\\") {
            is_broken = true;
        } else {
            is_broken |= word.starts_with(" -");
            repaired.push(word.trim().to_string());
        }
    }
    require!(
        !is_broken,
        Usage,
        "broken line continuation: a backslash is followed by a space, where the line should \
         end. What reached sqoop, repaired:\n\n  {}",
        command_line(&repaired)
    );
    Ok(())
}

fn check_space_before_backslash(words: &[String]) -> Result<()> {
    let mut repaired = Vec::new();
    for (index, word) in words.iter().enumerate() {
        repaired.extend(unglue(
            word,
            words.get(index + 1).map_or("", String::as_str),
        ));
    }
    compare(
        words,
        &repaired,
        "broken line continuation: a backslash with no space before it joins two words into one. \
         Repaired",
    )
}

/// Splits off flags that a backslash with no space before it has glued to the end of a word.
fn unglue(word: &str, next: &str) -> Vec<String> {
    let mut rest = word;
    let mut glued = Vec::new();
    if let Some(start) = word.strip_suffix("--")
        && !start.is_empty()
        && next == "--schema"
    {
        rest = start;
        glued.push("--");
    }
    loop {
        let long_flag = rest
            .rfind("--")
            .filter(|at| *at > 0 && rest.len() > at + 3 && flags::exists(&rest[at + 2..]));
        let is_before_count = glued.is_empty() && next.starts_with(|c: char| c.is_ascii_digit());
        let mappers_flag = rest
            .strip_suffix("-m")
            .map(str::len)
            .filter(|at| *at > 1 && is_before_count);
        let Some(at) = long_flag.or(mappers_flag) else {
            break;
        };
        let (start, flag) = rest.split_at(at);
        if start.trim().is_empty() || start.ends_with(' ') {
            break;
        }
        glued.push(flag);
        rest = start;
    }
    glued.push(rest);
    glued.into_iter().rev().map(String::from).collect()
}

/// Puts clap's complaint about a flag or its value into our own words.
pub fn bad_option(tool: Tool, error: &clap::Error) -> Error {
    let all = |kind| match error.get(kind) {
        Some(ContextValue::String(text)) => vec![text.as_str()],
        Some(ContextValue::Strings(texts)) => texts.iter().map(String::as_str).collect(),
        _ => Vec::new(),
    };
    let first = |kind| all(kind).first().copied().unwrap_or_default();
    // clap names a flag with its value, as in `--table <NAME>`.
    let flag_in = |kind| match first(kind).split(' ').next().unwrap_or_default() {
        property if property.contains('.') => property.replacen("--", "-D", 1),
        flag => flag.to_string(),
    };
    let flag = flag_in(ContextKind::InvalidArg);
    let value = words::excerpt(first(ContextKind::InvalidValue));
    match (error.kind(), std::error::Error::source(error)) {
        (ErrorKind::MissingRequiredArgument, _) => refusal!(
            Usage,
            "sqoop {} needs {flag}. If the command spans several lines, end each but the last \
             with a space and a backslash",
            tool.name()
        ),
        (ErrorKind::ArgumentConflict, _) => {
            refusal!(
                Usage,
                "{flag} and {} cannot be used together. Leave one out",
                flag_in(ContextKind::PriorArg)
            )
        }
        (ErrorKind::InvalidValue, _) => {
            refusal!(
                Usage,
                "{flag} takes {}, not {value}",
                all(ContextKind::ValidValue).join(" or ")
            )
        }
        (_, Some(reason)) => refusal!(Usage, "{flag} cannot be {value}: {reason}"),
        (kind, None) => refusal!(Usage, "{flag}: {kind}"),
    }
}

pub fn unrecognised(tool: Tool, word: &str, previous: Option<&str>) -> Error {
    if previous.is_some_and(|flag| SECRET_FLAGS.contains(&flag) || flag == "P")
        && !word.starts_with("--")
    {
        return refusal!(
            Usage,
            "Unrecognized argument after the password flag. Quote a password that holds spaces; \
             -P takes no value"
        );
    }
    if ["-p", "-P"].iter().any(|start| word.starts_with(start)) {
        return refusal!(
            Usage,
            "Unrecognized argument: -p. Sqoop takes a password with -P, which asks for it, or \
             with --password-file"
        );
    }
    let name = word.split(['=', ' ']).next().unwrap_or(word);
    let advice = match name.trim_start_matches('-') {
        "schema" => " Connector arguments follow a bare --, as in: -- --schema NAME".to_string(),
        _ if !word.starts_with('-') => previous
            .map(|flag| {
                format!(" If it is part of the value of --{flag}, put the whole value in quotes")
            })
            .unwrap_or_default(),
        bare if flags::exists(bare) => {
            " A flag and its value are separate arguments, on separate lines in an options file"
                .to_string()
        }
        bare => {
            let known = flags::all()
                .filter(|flag| flag.tool == tool)
                .map(|flag| format!("--{}", flag.name));
            words::did_you_mean(&format!("--{bare}"), known)
                + &format!(" See 'ingestlab sqoop help {}'", tool.name())
        }
    };
    refusal!(
        Usage,
        "Unrecognized argument: {}.{advice}",
        if word.starts_with('-') { name } else { word }
    )
}

pub fn missing_conditions(query: &str) -> Error {
    static GAP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\b(where|and)\s*($|\)|(and|group|order|limit)\b)")
            .expect("a fixed pattern")
    });
    if GAP.is_match(query) {
        refusal!(
            Usage,
            "the shell ate $CONDITIONS: inside double quotes it is an unset variable. Put the \
             query in single quotes, or write \\$CONDITIONS"
        )
    } else {
        refusal!(
            Usage,
            "the query must contain '$CONDITIONS' in its WHERE clause, where each mapper's range \
             goes. Add WHERE $CONDITIONS, in single quotes"
        )
    }
}

/// Shows the same command on the sample database.
pub fn no_server(error: &Error, words: &[String]) -> Error {
    const LOGIN_FLAGS: [&str; 7] = [
        "connect",
        "username",
        "password",
        "password-file",
        "P",
        "driver",
        "schema",
    ];
    let mut kept = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let bare = word
            .strip_prefix('-')
            .unwrap_or_default()
            .trim_start_matches('-');
        let name = bare.split('=').next().unwrap_or(bare);
        let is_value_next = name == bare && name != "P";
        if !LOGIN_FLAGS.contains(&name) {
            kept.push(word.clone());
        } else if is_value_next {
            words.next();
        }
        if name == "connect" {
            kept.extend(["--connect", "jdbc:sqlite::sample:"].map(String::from));
        }
    }
    kept.pop_if(|last| last == "--");
    let cause = error.root_cause();
    if !kept.iter().any(|word| word == "--connect") {
        return refusal!(Unreachable, "{cause}. Start the server, and try again");
    }
    refusal!(
        Unreachable,
        "{cause}. Start the server, or run the same command on the sample database, which needs \
         none:\n\n  {}",
        command_line(&kept)
    )
}
