//! Wording that many messages share: numbers, counts, excerpts and near misses.

use std::fmt::Display;

/// `128800.5` as `128,800.5`.
pub fn grouped(number: impl Display) -> String {
    let mut text = number.to_string();
    let start = usize::from(text.starts_with('-'));
    let mut end = start + text[start..].bytes().take_while(u8::is_ascii_digit).count();
    while end > start + 3 {
        end -= 3;
        text.insert(end, ',');
    }
    text
}

/// `1 row`, `1,200 rows`.
pub fn count(number: impl Display, noun: &str) -> String {
    let number = grouped(number);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

pub fn join<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(separator)
}

/// Text on one line, with control characters spelt out, cut to `width` characters.
pub fn one_line(text: &str, width: usize) -> String {
    if text.len() <= width && text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return text.to_string();
    }
    let mut line = String::new();
    for (index, c) in text.chars().enumerate() {
        match c {
            _ if index == width => return line + "…",
            c if c.is_control() => line.extend(c.escape_default()),
            c => line.push(c),
        }
    }
    line
}

/// The start of a user's value, quoted for an error message.
pub fn excerpt(text: &str) -> String {
    format!("'{}'", one_line(text, 60))
}

/// The candidate most like `word`, if any is like it at all.
pub fn nearest<S: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let word: String = word.to_lowercase().chars().take(100).collect();
    let scored = candidates.into_iter().map(|c| {
        (
            strsim::normalized_damerau_levenshtein(&word, &c.as_ref().to_lowercase()),
            c,
        )
    });
    scored
        .filter(|(score, _)| *score >= 0.5)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// ` Did you mean x?`, or nothing.
pub fn did_you_mean<S: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = S>) -> String {
    nearest(word, candidates)
        .map(|near| format!(" Did you mean {}?", near.as_ref()))
        .unwrap_or_default()
}

/// One argument as a POSIX shell needs it typed.
pub fn shell_word(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:=,@%+".contains(c);
    match word {
        _ if !word.is_empty() && word.chars().all(is_plain) => word.to_string(),
        _ if word.contains('\'') && !word.contains(['"', '$', '`', '\\', '!']) => {
            format!("\"{word}\"")
        }
        _ => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
