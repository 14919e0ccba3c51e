//! Chooses questions: for a drill, for a revision sheet, and in the exam's shape.

use anyhow::Result;

use super::bank::{Bank, fill};
use super::generate::GENERATORS;
use super::progress::Progress;
use super::question::{Question, shuffle};
use crate::base::course::Course;
use crate::home::Workbench;

/// The marks of each part of the unit's exam, and its questions.
const EXAM: [(u8, usize); 3] = [(2, 8), (5, 5), (10, 2)];

#[derive(Clone, Default)]
pub struct Filter {
    /// Empty for all.
    pub labs: Vec<u8>,
    pub marks: Option<u8>,
    pub only_generated: bool,
}

fn candidates(
    course: &Course,
    bank: &Bank,
    filter: &Filter,
    random: &mut fastrand::Rng,
) -> Result<Vec<Question>> {
    let is_wanted = |lab: u8, marks: u8| {
        (filter.labs.is_empty() || filter.labs.contains(&lab))
            && filter.marks.is_none_or(|wanted| wanted == marks)
    };
    let written = bank
        .0
        .iter()
        .filter(|question| !filter.only_generated && is_wanted(question.lab, question.marks))
        .cloned()
        .map(Ok);
    let generated = GENERATORS
        .iter()
        .filter(|generator| is_wanted(generator.lab, 2))
        .map(|generator| generator.question(course, random.u64(..)));
    written.chain(generated).collect()
}

/// With `progress`, what the student has missed comes first. With no `count`, all that match, by
/// lab.
pub fn pick(
    workbench: &Workbench,
    bank: &Bank,
    filter: &Filter,
    count: Option<usize>,
    seed: u64,
    progress: Option<&Progress>,
) -> Result<Vec<Question>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut questions = candidates(&workbench.course, bank, filter, &mut random)?;
    require!(
        !questions.is_empty(),
        Invalid,
        "no question matches. Leave out --marks or --generated, or choose another --lab"
    );
    if let Some(count) = count {
        while filter.only_generated && questions.len() < count {
            questions.extend(candidates(&workbench.course, bank, filter, &mut random)?);
        }
        shuffle(&mut questions, &mut random);
        questions.sort_by_key(|question| progress.map(|progress| progress.urgency(&question.id)));
        questions.truncate(count);
    } else {
        questions.sort_by_key(|question| question.lab);
    }
    fill(workbench, &mut questions)?;
    Ok(questions)
}

/// A paper in the exam's shape, with its figures still to fill. Each part spreads over as many labs
/// as it can.
pub(super) fn exam(course: &Course, bank: &Bank, labs: &[u8], seed: u64) -> Result<Vec<Question>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut paper = Vec::new();
    for (marks, count) in EXAM {
        let mut questions = candidates(
            course,
            bank,
            &Filter {
                labs: labs.to_vec(),
                marks: Some(marks),
                only_generated: false,
            },
            &mut random,
        )?;
        shuffle(&mut questions, &mut random);
        let mut used = [0; 256];
        questions.sort_by_cached_key(|question| {
            used[usize::from(question.lab)] += 1;
            used[usize::from(question.lab)]
        });
        paper.extend(questions.into_iter().take(count));
    }
    Ok(paper)
}

pub fn mock(workbench: &Workbench, bank: &Bank, labs: &[u8], seed: u64) -> Result<Vec<Question>> {
    let mut paper = exam(&workbench.course, bank, labs, seed)?;
    fill(workbench, &mut paper).map(|()| paper)
}

pub(super) fn heading(number: usize, question: &Question) -> String {
    format!(
        "Question {number} (lab {}, {} marks)",
        question.lab, question.marks
    )
}

/// Questions as Markdown, with or without their answers.
pub fn revision_sheet(questions: &[Question], seed: u64, has_answers: bool) -> String {
    let entry = |(number, question): (usize, &Question)| {
        format!(
            "### {}\n\n{}\n\n{}",
            heading(number, question),
            question.posed(seed).trim_end(),
            if has_answers {
                question.answered(seed) + "\n\n"
            } else {
                String::new()
            }
        )
    };
    (1..).zip(questions).map(entry).collect()
}
