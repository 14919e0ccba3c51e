//! Explains a command that was damaged between the page and the shell, and shows it repaired.

use std::sync::LazyLock;

use anyhow::{Error, Result, anyhow, bail};
use regex::Regex;

use super::flags::{self, Tool};
use crate::db::Unreachable;
use crate::base::words;

pub const CUT_OFF_HINT: &str =
    "If the command spans several lines, end each but the last with a space and a backslash";
const DASHES: [char; 3] = ['–', '—', '−'];
const CURLY_QUOTES: [char; 4] = ['‘', '’', '“', '”'];
const SECRET_FLAGS: [&str; 2] = ["password", "accumulo-password"];

/// A command ready to paste, without its password.
fn command_line(words: &[String]) -> String {
    let mut line = String::from("ingestlab sqoop");
    let mut is_secret = false;
    for word in words.iter().map(|word| crate::db::split_password(word).0) {
        let word = &word;
        let bare = word.trim_start_matches('-');
        let is_flag = word.starts_with('-') && bare.starts_with(char::is_alphabetic) || word == "--";
        match bare.split_once('=').filter(|(name, _)| is_flag && SECRET_FLAGS.contains(name)) {
            _ if is_secret && !word.starts_with("--") => {}
            Some(_) => line += " \\\n    -P",
            None if is_flag && SECRET_FLAGS.contains(&bare) => line += " \\\n    -P",
            None if is_flag && !line.ends_with(" --") => {
                line += &format!(" \\\n    {}", words::shell_word(word))
            }
            None => line += &format!(" {}", words::shell_word(word)),
        }
        is_secret = is_flag && SECRET_FLAGS.contains(&bare);
    }
    line
}

/// Splits off flags that a backslash with no space before it has glued to the end of a word.
fn unglue(word: &str, next: Option<&String>) -> Vec<String> {
    let (mut rest, mut glued) = (word, Vec::new());
    if let Some(start) = rest
        .strip_suffix("--")
        .filter(|start| !start.is_empty() && next.is_some_and(|next| next == "--schema"))
    {
        (rest, glued) = (start, vec!["--".to_string()]);
    }
    loop {
        let long = rest.rfind("--").filter(|at| {
            *at > 0 && rest[at + 2..].len() > 1 && flags::named(&rest[at + 2..]).next().is_some()
        });
        let count = rest.strip_suffix("-m").filter(|start| {
            start.len() > 1 && next.is_some_and(|next| next.starts_with(|c: char| c.is_ascii_digit()))
        });
        let Some(at) = long
            .or(count.filter(|_| glued.is_empty()).map(str::len))
            .filter(|at| !rest[..*at].trim().is_empty() && !rest[..*at].ends_with(' '))
        else {
            break;
        };
        glued.push(rest[at..].to_string());
        rest = &rest[..at];
    }
    std::iter::once(rest.to_string()).chain(glued.into_iter().rev()).collect()
}

pub fn check_typing(words: &[String]) -> Result<()> {
    let follows = |index: usize, names: &[&str]| {
        index > 0 && names.contains(&words[index - 1].trim_start_matches(|c| c == '-' || DASHES.contains(&c)))
    };
    let dashed = |word: &String| match word.trim_start_matches(|c| c == '-' || DASHES.contains(&c)) {
        bare if word[..word.len() - bare.len()].contains(DASHES) && bare.starts_with(char::is_alphabetic) => {
            format!("{}{bare}", if bare.len() == 1 || bare.starts_with('D') { "-" } else { "--" })
        }
        _ => word.clone(),
    };
    let repaired: Vec<_> = words.iter().map(dashed).collect();
    if repaired != words {
        bail!(
            "a flag starts with a typographic dash (an en-dash), as web pages print two hyphens. Repaired:\n\n  {}",
            command_line(&repaired)
        );
    }
    let has_curly = |(index, word): (usize, &String)| {
        let is_sql = follows(index, &["where", "query", "e", "boundary-query"]);
        !follows(index, &SECRET_FLAGS)
            && (word.starts_with(CURLY_QUOTES)
                || is_sql && word.split('\'').step_by(2).any(|outside| outside.contains(CURLY_QUOTES)))
    };
    if let Some((index, _)) = words.iter().enumerate().find(|pair| has_curly(*pair)) {
        let flag = words[..index]
            .last()
            .filter(|word| word.starts_with('-'))
            .map_or("an argument".to_string(), |flag| format!("the value of {flag}"));
        bail!(
            "{flag} has a curly quote, which neither the shell nor SQL takes for a quote. Retype it as a straight ' or \""
        );
    }
    let takes_text = |index: usize| {
        index > 0
            && words[index - 1].starts_with('-')
            && flags::named(words[index - 1].trim_start_matches('-')).any(|flag| flag.takes_value)
    };
    let is_debris = |index: usize, word: &str| !takes_text(index) && matches!(word.trim(), "" | "\\");
    if words
        .iter()
        .enumerate()
        .any(|(index, word)| is_debris(index, word) || !takes_text(index) && word.starts_with(" -"))
    {
        let kept = words.iter().enumerate().filter(|(index, word)| !is_debris(*index, word));
        let repaired: Vec<_> = kept
            .map(|(index, word)| if takes_text(index) { word.clone() } else { word.trim().to_string() })
            .collect();
        bail!(
            "broken line continuation: a backslash is followed by a space, where the line should end. What reached sqoop, repaired:\n\n  {}",
            command_line(&repaired)
        );
    }
    let repaired: Vec<_> =
        words.iter().enumerate().flat_map(|(index, word)| unglue(word, words.get(index + 1))).collect();
    if repaired != words {
        bail!(
            "broken line continuation: a backslash with no space before it joins two words into one. Repaired:\n\n  {}",
            command_line(&repaired)
        );
    }
    Ok(())
}

pub fn unrecognised(tool: Tool, word: &str, previous: Option<&str>) -> Error {
    if previous.is_some_and(|flag| SECRET_FLAGS.contains(&flag) || flag == "P") && !word.starts_with("--") {
        return anyhow!(
            "Unrecognized argument after the password flag. Quote a password that holds spaces; -P takes no value"
        );
    }
    if ["-p", "-P"].iter().any(|start| word.starts_with(start)) {
        return anyhow!(
            "Unrecognized argument: -p. Sqoop takes a password with -P, which asks for it, or with --password-file"
        );
    }
    let name = word.split(['=', ' ']).next().unwrap_or(word);
    let advice = match name.trim_start_matches('-') {
        "schema" => " Connector arguments follow a bare --, as in: -- --schema NAME".to_string(),
        _ if !word.starts_with('-') => previous
            .map(|flag| format!(" If it is part of the value of --{flag}, put the whole value in quotes"))
            .unwrap_or_default(),
        bare if flags::named(bare).next().is_some() => {
            " A flag and its value are separate arguments, on separate lines in an options file".to_string()
        }
        bare => {
            let known =
                flags::all().filter(|flag| flag.tools.contains(&tool)).map(|flag| format!("--{}", flag.name));
            words::did_you_mean(&format!("--{bare}"), known)
                + &format!(" See 'ingestlab sqoop help {}'", tool.name())
        }
    };
    anyhow!("Unrecognized argument: {}.{advice}", if word.starts_with('-') { name } else { word })
}

pub fn missing_conditions(query: &str) -> Error {
    static GAP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\b(where|and)\s*($|\)|(and|group|order|limit)\b)").expect("a fixed pattern")
    });
    if GAP.is_match(query) {
        anyhow!(
            "the shell ate $CONDITIONS: inside double quotes it is an unset variable. Put the query in single quotes, or write \\$CONDITIONS"
        )
    } else {
        anyhow!(
            "the query must contain '$CONDITIONS' in its WHERE clause, where each mapper's range goes. Add WHERE $CONDITIONS, in single quotes"
        )
    }
}

/// The same command on the sample database.
pub fn no_server(cause: &Unreachable, words: &[String]) -> Error {
    let (mut kept, mut words) = (Vec::new(), words.iter());
    while let Some(word) = words.next() {
        let bare = word.strip_prefix('-').unwrap_or_default().trim_start_matches('-');
        let (name, has_value) = bare.split_once('=').map_or((bare, false), |(name, _)| (name, true));
        if !["connect", "username", "password", "password-file", "P", "driver", "schema"].contains(&name) {
            kept.push(word.clone());
        } else if !has_value && name != "P" {
            words.next();
        }
        if name == "connect" {
            kept.extend(["--connect", "jdbc:sqlite::sample:"].map(String::from));
        }
    }
    kept.pop_if(|last| last == "--");
    if !kept.iter().any(|word| word == "--connect") {
        return anyhow!("{cause}. Start the server, and try again");
    }
    anyhow!(
        "{cause}. Start the server, or run the same command on the sample database, which needs none:\n\n  {}",
        command_line(&kept)
    )
}
