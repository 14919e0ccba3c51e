//! The bits of Java that a config is written in: regular expressions, replacements and date
//! patterns.

use anyhow::Result;
use regex::bytes::{Regex, RegexBuilder};

/// As in Java, `\d` and `\w` are ASCII. Matching is on bytes, so a body that is not UTF-8 passes
/// unharmed.
pub fn regex(pattern: &str) -> Result<Regex> {
    if let Some(feature) = ["(?=", "(?!", "(?<=", "(?<!"]
        .into_iter()
        .find(|feature| pattern.contains(feature))
    {
        refuse!(
            Unsupported,
            "look-around, {feature}, is not supported. Capture the text in a group instead"
        );
    }
    let mut quoted = pattern.split("\\Q");
    let literal = |part: &str| {
        part.split_once("\\E")
            .map_or(regex::escape(part), |(literal, rest)| {
                regex::escape(literal) + rest
            })
    };
    let pattern =
        quoted.next().unwrap_or_default().to_string() + &quoted.map(literal).collect::<String>();
    let needs_unicode = !pattern.is_ascii() || pattern.contains("\\p") || pattern.contains("\\u");
    let reason = |error: regex::Error| {
        refusal!(
            Invalid,
            "it is not a regular expression that can be used: {}",
            error
                .to_string()
                .lines()
                .last()
                .unwrap_or_default()
                .trim_start_matches("error: ")
        )
    };
    RegexBuilder::new(&pattern)
        .unicode(needs_unicode)
        .build()
        .map_err(reason)
}

/// For Java's `matches`, which wants the whole text.
pub fn whole_regex(pattern: &str) -> Result<Regex> {
    regex(pattern).and_then(|_| regex(&format!("^(?:{pattern})$")))
}

/// Java's `$1` and `\$` as the regex crate's `${1}` and `$$`.
pub fn replacement(java: &str, pattern: &Regex) -> Result<String> {
    let mut out = String::new();
    let mut chars = java.chars().peekable();
    while let Some(c) = chars.next() {
        match (c, chars.peek().and_then(|next| next.to_digit(10))) {
            ('\\', _) => {
                out += &chars
                    .next()
                    .map(String::from)
                    .unwrap_or_default()
                    .replace('$', "$$")
            }
            ('$', Some(_)) => {
                // Java takes digits for as long as they name a group.
                let mut group = 0;
                let with = |group: usize, digit: char| {
                    digit
                        .to_digit(10)
                        .map(|digit| group * 10 + digit as usize)
                        .filter(|group| *group < pattern.captures_len())
                };
                let before = chars.clone().count();
                while let Some(longer) = chars.peek().and_then(|digit| with(group, *digit)) {
                    group = longer;
                    chars.next();
                }
                require!(
                    chars.clone().count() < before,
                    Invalid,
                    "it names a group that the pattern does not have"
                );
                out += &format!("${{{group}}}");
            }
            ('$', None) if chars.peek() != Some(&'{') => {
                refuse!(
                    Invalid,
                    "a dollar sign must name a group, or be written \\\\$"
                )
            }
            _ => out.push(c),
        }
    }
    Ok(out)
}

/// A Joda pattern such as `dd/MMM/yyyy:HH:mm:ss Z`, in chrono's notation.
pub fn date_format(joda: &str) -> Result<String> {
    let mut format = String::new();
    for (index, part) in joda.split('\'').enumerate() {
        if index % 2 == 1 {
            format += &part.replace('%', "%%");
            continue;
        }
        for run in part
            .chars()
            .collect::<Vec<_>>()
            .chunk_by(|first, second| first == second)
        {
            let literal = String::from_iter(run).replace('%', "%%");
            format += match (run[0], run.len()) {
                ('y' | 'Y', 2) => "%y",
                ('y' | 'Y', _) => "%Y",
                ('M', 1..=2) => "%m",
                ('M', _) => "%B",
                ('d', _) => "%d",
                ('E', _) => "%A",
                ('H', _) => "%H",
                ('h', _) => "%I",
                ('a', _) => "%p",
                ('m', _) => "%M",
                ('s', _) => "%S",
                ('S', 3) => "%3f",
                ('S', 6) => "%6f",
                ('Z', _) => "%#z",
                (letter, _) if letter.is_ascii_alphabetic() => {
                    refuse!(
                        Unsupported,
                        "{} is not supported in a date pattern",
                        String::from_iter(run)
                    )
                }
                _ => &literal,
            };
        }
    }
    Ok(format)
}
