//! Reads a class list, whatever its columns are called.

use std::collections::HashSet;

use anyhow::Result;

use crate::base::words;
use crate::format::text::CsvOptions;
use crate::format::{Dataset, ReadOptions};
use crate::home::{Side, Workbench};
use crate::value::{self, Cell, View};

const MOST_STUDENTS: usize = 5000;
const ROLL_WORDS: [&str; 7] = [
    "roll",
    "regno",
    "regist",
    "hallticket",
    "studentid",
    "id",
    "number",
];

pub struct Student {
    pub roll: String,
    pub name: String,
}

/// The first column whose heading, in lower case and without punctuation, has the earliest of these
/// words.
fn column_with(headings: &[String], words: &[&str]) -> Option<usize> {
    let has = |heading: &String, word: &str| {
        if word.len() > 3 {
            heading.replace(' ', "").contains(word)
        } else {
            heading.split(' ').any(|part| part == word)
        }
    };
    words
        .iter()
        .find_map(|word| headings.iter().position(|heading| has(heading, word)))
}

/// One column for the whole name, or two for its parts.
fn name_columns(headings: &[String]) -> Option<Vec<usize>> {
    let first = column_with(headings, &["firstname", "givenname"]);
    let last = column_with(headings, &["lastname", "surname", "familyname"]);
    if let (Some(first), Some(last)) = (first, last) {
        return Some(vec![first, last]);
    }
    let whole = column_with(headings, &["studentname", "fullname"])
        .or(headings.iter().position(|heading| heading.trim() == "name"))
        .or(column_with(headings, &["name"]))?;
    Some(vec![whole])
}

pub fn read(workbench: &Workbench, file: &str, csv: CsvOptions) -> Result<Vec<Student>> {
    let options = ReadOptions {
        csv: CsvOptions {
            all_text: true,
            header: Some(true),
            ..csv
        },
        log: workbench.log.clone(),
        ..ReadOptions::default()
    };
    let place = workbench.home.existing(file, Side::Local)?;
    let rows = Dataset::open(&workbench.home, &place, &options)?.collect()?;
    let names = value::names(rows.schema_ref());
    let headings: Vec<_> = names
        .iter()
        .map(|name| {
            name.to_lowercase()
                .replace(|c: char| !c.is_alphanumeric(), " ")
        })
        .collect();
    let (Some(roll_column), Some(name_columns)) =
        (column_with(&headings, &ROLL_WORDS), name_columns(&headings))
    else {
        let found = words::one_line(&names.join(", "), 200);
        refuse!(
            Missing,
            "it needs a column headed roll and one headed name, and has {found}"
        );
    };
    require!(
        (1..=MOST_STUDENTS).contains(&rows.num_rows()),
        Invalid,
        "it has {}, and must have from 1 to {MOST_STUDENTS}",
        words::count(rows.num_rows(), "student")
    );

    let views = View::all(&rows)?;
    let mut seen = HashSet::new();
    let mut students = Vec::new();
    for row in 0..rows.num_rows() {
        let text = |columns: &[usize]| {
            let cells = columns
                .iter()
                .map(|column| views[*column].get(row))
                .filter(|cell| *cell != Cell::Null);
            words::join(words::join(cells, " ").split_whitespace(), " ")
        };
        let roll = text(&[roll_column]);
        let name = text(&name_columns);
        require!(
            !roll.is_empty(),
            Missing,
            "{} has no roll number",
            words::excerpt(&name)
        );
        require!(
            seen.insert(roll.to_lowercase()),
            Invalid,
            "the roll number {} is there twice",
            words::excerpt(&roll)
        );
        students.push(Student { roll, name });
    }
    Ok(students)
}
