//! `--options-file`: one argument a line, `#` for comments, a final `\` to continue, outer quotes stripped.

use anyhow::{Context, Result, bail};

use crate::home::Home;
use crate::home::Side;

pub fn expand(home: &Home, words: &[String]) -> Result<Vec<String>> {
    let (mut expanded, mut words) = (Vec::new(), words.iter());
    while let Some(word) = words.next() {
        let file = match word.strip_prefix("--options-file") {
            Some("") => words.next().context("--options-file needs a file")?,
            Some(joined) if joined.starts_with('=') => &joined[1..],
            _ => {
                expanded.push(word.clone());
                continue;
            }
        };
        expanded.extend(
            parse(&home.read_text(file, Side::Local)?)
                .with_context(|| format!("Malformed option in options file {file}"))?,
        );
    }
    Ok(expanded)
}

fn parse(text: &str) -> Result<Vec<String>> {
    let (mut words, mut pending) = (Vec::new(), String::new());
    for (index, line) in
        text.lines().map(str::trim).enumerate().filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
    {
        if let Some(start) = line.strip_suffix('\\') {
            pending += start;
            continue;
        }
        let word = std::mem::take(&mut pending) + line;
        match word.chars().next().filter(|first| ['"', '\''].contains(first)) {
            Some(quote) if word.len() > 1 && word.ends_with(quote) => {
                words.push(word[1..word.len() - 1].to_string())
            }
            Some(_) => bail!("line {} opens a quote and does not close it", index + 1),
            None => words.push(word),
        }
    }
    if pending.is_empty() { Ok(words) } else { bail!("its last line ends in a backslash") }
}
