//! Loads the questions in `labs/`, and an instructor's own, and fills in their figures.

use std::collections::HashSet;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::question::Question;
use crate::base::course::Course;
use crate::home::{Side, Workbench};
use crate::lab::{self, LABS, Lab};
use crate::report::template::Placeholders;
use crate::report::{Report, Table};

/// Enough for a page of a lab record.
const RECORD_QUESTIONS: usize = 4;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    question: Vec<Question>,
}

fn parse(text: &str, lab: u8) -> Result<Vec<Question>> {
    let check = |mut question: Question| {
        question.lab = if question.lab == 0 { lab } else { question.lab };
        question
            .check()
            .with_context(|| format!("question {}", question.id))
            .map(|()| question)
    };
    toml::from_str::<File>(text)?
        .question
        .into_iter()
        .map(check)
        .collect()
}

fn of_lab(course: &Course, lab: &Lab) -> Result<Vec<Question>> {
    let path = lab.lesson().file("questions.toml");
    parse(&course.text(&path)?, lab.number).with_context(|| format!("labs/{path}"))
}

pub struct Bank(pub(super) Vec<Question>);

impl Bank {
    pub fn load(workbench: &Workbench, own_files: &[String]) -> Result<Self> {
        let mut questions = LABS
            .iter()
            .map(|lab| of_lab(&workbench.course, lab))
            .collect::<Result<Vec<_>>>()?
            .concat();
        for file in own_files {
            questions.extend(
                parse(&workbench.home.read_text(file, Side::Local)?, 0)
                    .with_context(|| file.clone())?,
            );
        }
        let mut ids = HashSet::new();
        questions.iter().try_for_each(|question| {
            require!(
                ids.insert(&question.id),
                Invalid,
                "two questions have the id {}",
                question.id
            );
            Ok(())
        })?;
        Ok(Self(questions))
    }
}

/// Runs the labs whose figures these questions name. A question may name only those of its own lab.
pub(super) fn fill<'a>(
    workbench: &Workbench,
    questions: impl IntoIterator<Item = &'a mut Question>,
) -> Result<()> {
    let mut questions: Vec<_> = questions.into_iter().collect();
    let needed: HashSet<u8> = questions
        .iter_mut()
        .filter_map(|question| {
            let has_figures = question
                .texts()
                .any(|text| Placeholders::ids(text).next().is_some());
            has_figures.then_some(question.lab)
        })
        .collect();
    let reports = lab::run_all(
        workbench,
        &LABS
            .iter()
            .filter(|lab| needed.contains(&lab.number))
            .collect::<Vec<_>>(),
        false,
    )?;
    let by_lab: Vec<_> = reports
        .chunks(1)
        .map(|report| (report[0].lab, Placeholders::new(report, Table::markdown)))
        .collect();
    let none = Placeholders::default();
    questions.into_iter().try_for_each(|question| {
        let placeholders = by_lab
            .iter()
            .find(|(lab, _)| *lab == question.lab)
            .map_or(&none, |(_, placeholders)| placeholders);
        question
            .fill(placeholders)
            .with_context(|| format!("question {}, of lab {}", question.id, question.lab))
    })
}

/// A few of a lab's short questions with their answers, as Markdown.
pub fn for_record(course: &Course, report: &Report) -> Result<String> {
    let placeholders = Placeholders::new(std::slice::from_ref(report), Table::markdown);
    let is_default = report.figures.iter().all(|figure| figure.verdict.is_some());
    // With other options, a question about the default run's figures would be answered with this
    // run's.
    let no_figures = Placeholders::default();
    let filled = of_lab(course, Lab::find(report.name)?)?
        .into_iter()
        .filter_map(|mut question| {
            question
                .fill(if is_default {
                    &placeholders
                } else {
                    &no_figures
                })
                .ok()
                .map(|()| question)
        });
    let line = |question: Question| {
        Some(
            format!(
                "1. **{}** {}. {}\n",
                question.ask,
                question.number.or(question.right)?.trim_end_matches('.'),
                question.explain
            )
            .replace('\n', " ")
                + "\n",
        )
    };
    Ok(filled.filter_map(line).take(RECORD_QUESTIONS).collect())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Claim {
    unit: String,
    measured: String,
    say: String,
    proof: String,
}

/// One page for the night before, as Markdown.
pub fn crib(workbench: &Workbench) -> Result<String> {
    #[derive(Deserialize)]
    struct Crib {
        agreed: Vec<String>,
        claim: Vec<Claim>,
    }
    let crib: Crib = workbench.course.toml("crib.toml")?;
    let agreed: String = crib
        .agreed
        .iter()
        .map(|fact| format!("- {fact}\n"))
        .collect();
    let claim = |claim: &Claim| {
        format!(
            "- **Unit:** {} **We:** {} **Say:** {} (`ingestlab {}`)\n",
            claim.unit, claim.measured, claim.say, claim.proof
        )
    };
    let page = format!(
        "# Where the unit is right\n\n{agreed}\n# Where we differ\n\n{}",
        crib.claim.iter().map(claim).collect::<String>()
    );
    Placeholders::new(
        &lab::run_all(workbench, &LABS.iter().collect::<Vec<_>>(), false)?,
        Table::markdown,
    )
    .fill(&page)
    .context("labs/crib.toml")
}
