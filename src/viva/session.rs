//! One sitting of the viva: asks each question, marks the reply, and explains the answer.

use std::io::Write;

use anyhow::Result;

use super::marking;
use super::paper::heading;
use super::progress::Progress;
use super::question::Question;
use crate::base::console::Console;
use crate::home::Workbench;
use crate::report::text::{prose, underlined};

/// `None` at the end of the input, or when the student quits.
pub(super) fn prompt(
    console: &dyn Console,
    text: &str,
    out: &mut dyn Write,
) -> Result<Option<String>> {
    write!(out, "{text}> ")?;
    out.flush()?;
    let reply = console.read_line()?.map(|line| line.trim().to_string());
    Ok(reply.filter(|reply| !["q", "quit", "exit"].contains(&reply.to_lowercase().as_str())))
}

/// Asks until the reply can be understood. An empty one gives `None` inside: the student does not
/// know.
fn insist<T>(
    console: &dyn Console,
    label: &str,
    help: &str,
    out: &mut dyn Write,
    understand: impl Fn(&str) -> Option<T>,
) -> Result<Option<Option<T>>> {
    while let Some(reply) = prompt(console, label, out)? {
        match understand(&reply) {
            None if !reply.is_empty() => writeln!(out, "{help} Enter skips, and q stops.")?,
            understood => return Ok(Some(understood)),
        }
    }
    Ok(None)
}

/// The share of the marks earned, or `None` if the student stopped.
fn ask(
    console: &dyn Console,
    question: &Question,
    seed: u64,
    width: usize,
    out: &mut dyn Write,
) -> Result<Option<f64>> {
    let choices = question.choices(seed);
    let answer = prose(&question.answered(seed), width);
    let is_right = match (&question.number, &question.right) {
        (Some(number), _) => insist(console, "number", "Type a number.", out, |reply| {
            (!marking::numbers(reply).is_empty()).then(|| marking::is_same_number(reply, number))
        })?,
        (_, Some(right)) => insist(
            console,
            "letter",
            "Type the letter of one choice.",
            out,
            |reply| marking::choice(reply, &choices).map(|index| choices[index] == right),
        )?,
        _ => {
            if prompt(console, "Answer aloud or on paper, then press Enter", out)?.is_none() {
                return Ok(None);
            }
            write!(out, "\n{answer}")?;
            let points = question.points.len();
            let count = |reply: &str| {
                marking::numbers(reply)
                    .first()
                    .copied()
                    .filter(|made| (0.0..=points as f64).contains(made))
            };
            let made = insist(
                console,
                &format!("Mark yourself: how many of the {points} points did you make?"),
                &format!("Type a number from 0 to {points}."),
                out,
                count,
            )?;
            return Ok(made.map(|made| made.unwrap_or(0.0) / points as f64));
        }
    };
    let Some(is_right) = is_right.map(|marked| marked == Some(true)) else {
        return Ok(None);
    };
    write!(
        out,
        "\n{}\n{answer}",
        if is_right { "Right." } else { "Not this time." }
    )?;
    Ok(Some(f64::from(u8::from(is_right))))
}

pub fn ask_all(
    workbench: &Workbench,
    questions: &[Question],
    seed: u64,
    width: usize,
    out: &mut dyn Write,
) -> Result<()> {
    // A long answer that made this share of its points need not come back soon.
    const PASS: f64 = 0.7;
    let mut earned = 0.0;
    let mut possible = 0u32;
    writeln!(
        out,
        "{}. Enter skips one, and q stops. Progress is saved as you go.",
        crate::base::words::count(questions.len(), "question")
    )?;
    for (number, question) in (1..).zip(questions) {
        write!(
            out,
            "\n{}\n{}",
            underlined(&heading(number, question), '─', width),
            prose(&question.posed(seed), width)
        )?;
        let Some(share) = ask(&*workbench.console, question, seed, width, out)? else {
            break;
        };
        Progress::record(&workbench.home, question, share >= PASS)?;
        earned += (share * f64::from(question.marks) * 2.0).round() / 2.0;
        possible += u32::from(question.marks);
    }
    Ok(writeln!(
        out,
        "\n{earned} of {possible} marks. For your weak labs: ingestlab viva progress"
    )?)
}
