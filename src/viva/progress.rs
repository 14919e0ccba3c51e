//! What a student has got right and wrong, kept in `viva/progress.json` and saved after every
//! answer.
//!
//! Format 1 is `{"format": 1, "answered": N, "questions": {ID: {"lab", "right", "wrong", "streak",
//! "due"}}}`. Time is counted in answers, not days. A miss is due again at once, and each right
//! answer in a row doubles the wait.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::question::Question;
use crate::base::disk;
use crate::home::Home;
use crate::lab::LABS;
use crate::report::Table;
use crate::row;

const FORMAT_VERSION: u32 = 1;
const FIRST_WAIT: u64 = 30;

#[derive(Default, Serialize, Deserialize)]
struct Record {
    lab: u8,
    right: u32,
    wrong: u32,
    streak: u32,
    due: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    format: u32,
    answered: u64,
    questions: BTreeMap<String, Record>,
}

fn path(home: &Home) -> PathBuf {
    home.root().join("viva").join("progress.json")
}

impl Progress {
    pub fn load(home: &Home) -> Result<Self> {
        let path = path(home);
        if !path.exists() {
            return Ok(Self {
                format: FORMAT_VERSION,
                ..Self::default()
            });
        }
        let progress: Self = serde_json::from_str(&disk::read_text(&path)?).with_context(|| {
            format!("{} is damaged. To start afresh, delete it", path.display())
        })?;
        require!(
            progress.format <= FORMAT_VERSION,
            Unsupported,
            "{} is from a newer ingestlab. Upgrade ingestlab",
            path.display()
        );
        Ok(progress)
    }

    /// Reads the file afresh under a lock, since another viva may be running.
    pub(super) fn record(home: &Home, question: &Question, is_right: bool) -> Result<()> {
        let _lock = home.lock("viva progress")?;
        let mut progress = Self::load(home)?;
        progress.answered += 1;
        let record = progress.questions.entry(question.id.clone()).or_default();
        record.lab = question.lab;
        record.streak = if is_right { record.streak + 1 } else { 0 };
        *(if is_right {
            &mut record.right
        } else {
            &mut record.wrong
        }) += 1;
        record.due = progress.answered
            + if is_right {
                FIRST_WAIT << record.streak.min(20)
            } else {
                0
            };
        disk::create_folder(disk::parent(&path(home)))?;
        disk::replace(&path(home), &serde_json::to_vec_pretty(&progress)?)
    }

    /// Lower comes sooner: what was missed, what is due, what is new, and then the rest.
    pub(super) fn urgency(&self, id: &str) -> (u8, u64) {
        match self.questions.get(id) {
            None => (2, 0),
            Some(record) if record.streak == 0 => (0, record.due),
            Some(record) => (if record.due <= self.answered { 1 } else { 3 }, record.due),
        }
    }

    /// The labs that have been tried, weakest first.
    pub fn by_lab(&self) -> Table {
        let tally = |lab: &'static crate::lab::Lab| {
            let records = self
                .questions
                .values()
                .filter(|record| record.lab == lab.number);
            let (right, asked, missed) = records.fold((0, 0, 0), |sum, record| {
                (
                    sum.0 + record.right,
                    sum.1 + record.right + record.wrong,
                    sum.2 + u32::from(record.streak == 0),
                )
            });
            Some(((100 * right).checked_div(asked)?, lab, right, asked, missed))
        };
        let mut labs: Vec<_> = LABS.iter().filter_map(tally).collect();
        labs.sort_by_key(|(score, ..)| *score);
        let rows = labs.into_iter().map(|(score, lab, right, asked, missed)| {
            row![
                lab.number,
                lab.name,
                asked,
                right,
                format!("{score}%"),
                missed
            ]
        });
        Table::new(
            "progress",
            "Your labs, weakest first",
            &["lab", "name", "answered", "right", "score", "still missed"],
            rows,
        )
    }
}
