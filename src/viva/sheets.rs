//! `viva sheets`: a different paper for each student on a roster, and the instructor's key.
//!
//! A paper depends only on the seed and the student's roll number, so adding a student changes
//! nobody else's.

use std::collections::HashSet;

use anyhow::{Context, Result};
use serde_json::json;

use super::bank::{Bank, fill};
use super::paper::{exam, revision_sheet};
use super::question::Question;
use super::roster::{self, Student};
use crate::base::words;
use crate::format::text::CsvOptions;
use crate::home::{Side, Staging, Workbench};
use crate::report::{export, html};

const KEY_HEADERS: [&str; 7] = ["roll", "name", "paper", "question", "id", "marks", "answer"];
/// It makes Excel read names in other scripts as UTF-8.
const BYTE_ORDER_MARK: &str = "\u{feff}";

struct Sheet {
    student: Student,
    seed: u64,
    questions: Vec<Question>,
    path: String,
}

impl Sheet {
    fn paper(&self, has_answers: bool) -> html::Paper {
        html::Paper {
            student: format!("{} {}", self.student.roll, self.student.name),
            marks: self
                .questions
                .iter()
                .map(|question| u32::from(question.marks))
                .sum(),
            questions: revision_sheet(&self.questions, self.seed, has_answers),
        }
    }

    fn key_rows(&self) -> impl Iterator<Item = Vec<String>> {
        self.questions.iter().zip(1u32..).map(|(question, number)| {
            let answer = question.number.clone().or(question.right.clone());
            vec![
                self.student.roll.clone(),
                self.student.name.clone(),
                self.path.clone(),
                number.to_string(),
                question.id.clone(),
                question.marks.to_string(),
                answer.unwrap_or_else(|| question.points.join(" | ")),
            ]
        })
    }
}

/// A path for this student's paper that no other has, even on a disk that ignores letter case.
///
/// It keeps letters, digits and marks of any script. Everything that a path or a shell could act on
/// becomes a hyphen.
fn free_path(student: &Student, taken: &mut HashSet<String>) -> String {
    let is_separator = |c: char| {
        c.is_whitespace() || c.is_control() || (c.is_ascii() && !c.is_ascii_alphanumeric())
    };
    let both = format!("{} {}", student.roll, student.name);
    let stem: String = words::join(
        both.split(is_separator).filter(|word| !word.is_empty()),
        "-",
    )
    .chars()
    .take(50)
    .collect();
    let mut path = format!("papers/paper-{stem}.html");
    let mut copy = 1;
    while !taken.insert(path.to_lowercase()) {
        copy += 1;
        path = format!("papers/paper-{stem}-{copy}.html");
    }
    path
}

/// Gives the number of students.
pub fn write_sheets(
    workbench: &Workbench,
    bank: &Bank,
    labs: &[u8],
    (file, csv): (&str, CsvOptions),
    folder: &str,
    class_seed: u64,
) -> Result<usize> {
    let mut sheets = Vec::new();
    let mut taken = HashSet::new();
    for student in
        roster::read(workbench, file, csv).with_context(|| format!("the roster {file}"))?
    {
        let seed =
            class_seed ^ u64::from(crc32fast::hash(student.roll.to_lowercase().as_bytes())) << 32;
        let questions = exam(&workbench.course, bank, labs, seed)?;
        sheets.push(Sheet {
            path: free_path(&student, &mut taken),
            student,
            seed,
            questions,
        });
    }
    fill(
        workbench,
        sheets.iter_mut().flat_map(|sheet| &mut sheet.questions),
    )?;

    let mut files = Vec::new();
    for sheet in &sheets {
        let paper = sheet.paper(false);
        let page = html::papers(&paper.student.clone(), &[paper])?;
        files.push((sheet.path.clone(), page.into_bytes()));
    }
    let answered: Vec<_> = sheets.iter().map(|sheet| sheet.paper(true)).collect();
    files.push((
        "key.html".into(),
        html::papers("The key", &answered)?.into_bytes(),
    ));
    let key = export::csv(&KEY_HEADERS, sheets.iter().flat_map(Sheet::key_rows))?;
    files.push((
        "key.csv".into(),
        [BYTE_ORDER_MARK.as_bytes(), &key].concat(),
    ));

    let manifest = json!({
        "ingestlab": env!("CARGO_PKG_VERSION"),
        "seed": class_seed,
        "students": sheets.len(),
    });
    Staging::write_folder(
        &workbench.home,
        &workbench.home.place(folder, Side::Local)?,
        &files,
        &manifest,
    )?;
    Ok(sheets.len())
}
