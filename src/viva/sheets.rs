//! `viva sheets`: a different paper for each student on a roster, and the instructor's key.
//!
//! A paper depends only on the seed and the student's roll number, so adding a student changes nobody else's.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};

use super::bank::{Bank, fill};
use super::paper::{exam, revision_sheet};
use crate::value;
use crate::value::Cell;
use crate::value::View;
use crate::format::text::CsvOptions;
use crate::format::Dataset;
use crate::format::ReadOptions;
use crate::home::Workbench;
use crate::home::Side;
use crate::home::Staging;
use crate::report::escape;
use crate::report::export;
use crate::report::html;
use crate::base::words;

const MOST_STUDENTS: usize = 5000;

struct Student {
    roll: String,
    name: String,
}

/// The first column whose heading, in lower case and without punctuation, has the earliest of these words.
fn column_with(headings: &[String], words: &[&str]) -> Option<usize> {
    let has = |heading: &String, word: &str| {
        if word.len() > 3 {
            heading.replace(' ', "").contains(word)
        } else {
            heading.split(' ').any(|part| part == word)
        }
    };
    words.iter().find_map(|word| headings.iter().position(|heading| has(heading, word)))
}

fn roster(workbench: &Workbench, file: &str, csv: CsvOptions) -> Result<Vec<Student>> {
    let options = ReadOptions {
        csv: CsvOptions { all_text: true, header: Some(true), ..csv },
        log: workbench.log.clone(),
        ..ReadOptions::default()
    };
    let rows =
        Dataset::open(&workbench.home, &workbench.home.existing(file, Side::Local)?, &options)?.collect()?;
    let names = value::names(rows.schema_ref());
    let headings: Vec<_> =
        names.iter().map(|name| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), " ")).collect();
    let name_columns = match (
        column_with(&headings, &["firstname", "givenname"]),
        column_with(&headings, &["lastname", "surname", "familyname"]),
    ) {
        (Some(first), Some(last)) => vec![first, last],
        _ => Vec::from_iter(
            column_with(&headings, &["studentname", "fullname"])
                .or(headings.iter().position(|heading| heading.trim() == "name"))
                .or(column_with(&headings, &["name"])),
        ),
    };
    let roll_column =
        column_with(&headings, &["roll", "regno", "regist", "hallticket", "studentid", "id", "number"]);
    let (Some(roll_column), false) = (roll_column, name_columns.is_empty()) else {
        bail!(
            "it needs a column headed roll and one headed name, and has {}",
            words::one_line(&names.join(", "), 200)
        );
    };
    ensure!(
        (1..=MOST_STUDENTS).contains(&rows.num_rows()),
        "it has {}, and must have from 1 to {MOST_STUDENTS}",
        words::count(rows.num_rows(), "student")
    );
    let (views, mut seen) = (View::all(&rows)?, HashSet::new());
    let student = |row: usize| {
        let text = |column: usize| {
            if views[column].get(row) == Cell::Null {
                String::new()
            } else {
                words::join(views[column].get(row).to_string().split_whitespace(), " ")
            }
        };
        let student = Student {
            roll: text(roll_column),
            name: words::join(name_columns.iter().map(|column| text(*column)), " ").trim().to_string(),
        };
        ensure!(!student.roll.is_empty(), "{} has no roll number", words::excerpt(&student.name));
        ensure!(
            seen.insert(student.roll.to_lowercase()),
            "the roll number {} is there twice",
            words::excerpt(&student.roll)
        );
        Ok(student)
    };
    (0..rows.num_rows()).map(student).collect()
}

/// Letters, digits and marks of any script. Everything that a path or a shell could act on becomes a hyphen.
fn file_stem(student: &Student) -> String {
    let is_separator =
        |c: char| c.is_whitespace() || c.is_control() || (c.is_ascii() && !c.is_ascii_alphanumeric());
    words::join(
        format!("{} {}", student.roll, student.name).split(is_separator).filter(|word| !word.is_empty()),
        "-",
    )
    .chars()
    .take(50)
    .collect()
}

/// Gives the number of students.
pub fn write_sheets(
    workbench: &Workbench,
    bank: &Bank,
    labs: &[u8],
    (file, csv): (&str, CsvOptions),
    folder: &str,
    seed: u64,
) -> Result<usize> {
    let students = roster(workbench, file, csv).with_context(|| format!("the roster {file}"))?;
    let seeds: Vec<_> = students
        .iter()
        .map(|student| seed ^ u64::from(crc32fast::hash(student.roll.to_lowercase().as_bytes())) << 32)
        .collect();
    let mut papers = seeds.iter().map(|seed| exam(&workbench.course, bank, labs, *seed)).collect::<Result<Vec<_>>>()?;
    fill(workbench, papers.iter_mut().flatten())?;
    let (mut files, mut key_page, mut key_rows, mut taken) =
        (Vec::new(), String::new(), Vec::new(), HashSet::new());
    for ((student, paper), seed) in students.iter().zip(&papers).zip(seeds) {
        let (title, marks) = (
            format!("{} {}", student.roll, student.name),
            paper.iter().map(|question| u32::from(question.marks)).sum::<u32>(),
        );
        let body = |has_answers| {
            format!(
                "<h1>{}</h1>\n<p>Data ingestion and serialization: {marks} marks</p>\n{}",
                escape::html(&title),
                html::prose(&revision_sheet(paper, seed, has_answers))
            )
        };
        let stem = file_stem(student);
        let path = (1..)
            .map(|copy| {
                format!(
                    "papers/paper-{stem}{}.html",
                    if copy > 1 { format!("-{copy}") } else { String::new() }
                )
            })
            .find(|path| taken.insert(path.to_lowercase()))
            .unwrap_or_default();
        key_page += &format!("<section>\n{}</section>\n", body(true));
        for (number, question) in (1..).zip(paper) {
            let answer = question
                .number
                .clone()
                .or(question.right.clone())
                .unwrap_or_else(|| question.points.join(" | "));
            key_rows.push(vec![
                student.roll.clone(),
                student.name.clone(),
                path.clone(),
                format!("{number}"),
                question.id.clone(),
                question.marks.to_string(),
                answer,
            ]);
        }
        files.push((path, html::page(&title, &body(false)).into_bytes()));
    }
    files.push(("key.html".into(), html::page("The key", &key_page).into_bytes()));
    // The byte-order mark makes Excel read names in other scripts as UTF-8.
    files.push((
        "key.csv".into(),
        [
            "\u{feff}".into(),
            export::csv(&["roll", "name", "paper", "question", "id", "marks", "answer"], key_rows)?,
        ]
        .concat(),
    ));
    let manifest =
        serde_json::json!({"ingestlab": env!("CARGO_PKG_VERSION"), "seed": seed, "students": students.len()});
    Staging::write_folder(&workbench.home, &workbench.home.place(folder, Side::Local)?, &files, &manifest)
        .map(|()| students.len())
}
