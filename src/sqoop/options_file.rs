//! `--options-file`: a file with one argument on each line.
//!
//! A line that starts with `#` is a comment, a final `\` continues the line, and outer quotes are
//! stripped.

use anyhow::{Context, Result};

use crate::home::{Home, Side};

/// The command, with each options file replaced by the arguments in it.
pub fn expand(home: &Home, words: &[String]) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let file = match word.strip_prefix("--options-file") {
            Some("") => words
                .next()
                .ok_or_else(|| refusal!(Usage, "--options-file needs a file"))?,
            Some(joined) if joined.starts_with('=') => &joined[1..],
            _ => {
                expanded.push(word.clone());
                continue;
            }
        };
        let text = home.read_text(file, Side::Local)?;
        expanded.extend(
            parse(&text).with_context(|| format!("Malformed option in options file {file}"))?,
        );
    }
    Ok(expanded)
}

fn parse(text: &str) -> Result<Vec<String>> {
    let mut words = Vec::new();
    let mut pending = String::new();
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        if let Some(start) = line.strip_suffix('\\') {
            pending += start;
            continue;
        }
        let word = std::mem::take(&mut pending) + line;
        let Some(quote @ ('"' | '\'')) = word.chars().next() else {
            words.push(word);
            continue;
        };
        let Some(inner) = word[1..].strip_suffix(quote) else {
            refuse!(Invalid, "line {number} opens a quote and does not close it")
        };
        words.push(inner.to_string());
    }
    require!(
        pending.is_empty(),
        Invalid,
        "its last line ends in a backslash"
    );
    Ok(words)
}
