//! Marks a number or a choice, however it was typed.

use std::sync::LazyLock;

use regex::Regex;

use crate::format::text::{DecimalMark, spreadsheet};

const WORDS: [&str; 13] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve",
];

/// The numbers in an answer. A comma groups digits where it can, and otherwise separates a series.
pub fn numbers(typed: &str) -> Vec<f64> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:^-)?(?:[0-9][0-9,]*(?:\.[0-9]+)?|\.[0-9]+)|[a-z]+\.?")
            .expect("a fixed pattern")
    });
    let typed = typed.trim().to_lowercase();
    let mut found = Vec::new();
    for token in TOKEN
        .find_iter(&typed)
        .map(|token| token.as_str().trim_end_matches([',', '.']))
    {
        let scale = [
            ("k", 1e3),
            ("thousand", 1e3),
            ("lakh", 1e5),
            ("lakhs", 1e5),
            ("million", 1e6),
            ("crore", 1e7),
        ]
        .into_iter()
        .find(|(word, _)| *word == token);
        match (spreadsheet::number(token, DecimalMark::Point), scale) {
            (Some(number), _) => found.extend(number.parse::<f64>()),
            (_, Some((_, scale))) => {
                if let Some(last) = found.last_mut() {
                    *last *= scale;
                }
            }
            _ => found.extend(
                token
                    .split(',')
                    .filter(|part| part.contains(|c: char| c.is_ascii_digit()))
                    .flat_map(str::parse::<f64>),
            ),
        }
    }
    let in_words = || {
        typed
            .split(|c: char| !c.is_alphabetic())
            .filter_map(|word| {
                WORDS
                    .iter()
                    .position(|known| *known == word.replace("none", "zero"))
            })
            .map(|number| number as f64)
    };
    if found.is_empty() {
        in_words().collect()
    } else {
        found
    }
}

/// A whole number must be exact. A fraction must be right to one decimal place.
pub fn is_same_number(typed: &str, expected: &str) -> bool {
    let mut given = numbers(typed);
    let wanted = numbers(expected);
    if given.len() != wanted.len() {
        // `250,250,250,251` reads as one number, but a series was asked for.
        given = numbers(&typed.replace(',', " "));
    }
    let slack = if expected.contains('.') { 0.0501 } else { 1e-6 };
    given.len() == wanted.len()
        && given
            .iter()
            .zip(&wanted)
            .all(|(given, wanted)| (given - wanted).abs() <= slack)
}

/// The choice that was meant: by its own words, by its letter, or by words that only it has.
pub fn choice(typed: &str, choices: &[&str]) -> Option<usize> {
    let bare = |text: &str| {
        text.to_lowercase()
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let typed = bare(typed);
    let choices: Vec<_> = choices.iter().map(|choice| bare(choice)).collect();
    let by_letter = ('a'..)
        .take(choices.len())
        .position(|letter| [letter.to_string(), format!("option {letter}")].contains(&typed));
    let holding: Vec<_> = (0..choices.len())
        .filter(|index| {
            typed.len() > 1 && format!(" {} ", choices[*index]).contains(&format!(" {typed} "))
        })
        .collect();
    choices
        .iter()
        .position(|choice| *choice == typed)
        .or(by_letter)
        .or(Some(&holding)
            .filter(|holding| holding.len() == 1)
            .map(|holding| holding[0]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_right_however_it_is_spelt() {
        for typed in [
            "1,28,800",
            "₹128800",
            "Rs. 128,800",
            "128800.00",
            "128.8k",
            "1.288 lakh",
        ] {
            assert!(is_same_number(typed, "128,800"), "{typed}");
        }
        for (typed, expected) in [
            ("15.1%", "15.1"),
            ("43.8", "43.75"),
            ("four", "4"),
            ("250,250,250,251", "250/250/250/251"),
            ("40, 20, 20 and 10", "40/20/20/10"),
        ] {
            assert!(is_same_number(typed, expected), "{typed}");
        }
    }

    #[test]
    fn a_near_miss_is_wrong() {
        for (typed, expected) in [
            ("12880", "128,800"),
            ("15", "15.1"),
            ("-4", "4"),
            ("4 or 5", "4"),
            ("", "0"),
            ("10/20/20/40", "40/20/20/10"),
        ] {
            assert!(!is_same_number(typed, expected), "{typed}");
        }
    }

    #[test]
    fn a_choice_is_known_by_letter_or_by_words_that_only_it_has() {
        let choices = ["In the file header", "In the file footer"];
        assert_eq!(
            ["(B)", "header", "the file", ""].map(|typed| choice(typed, &choices)),
            [Some(1), Some(0), None, None]
        );
    }
}
