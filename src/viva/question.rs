//! A question, as `questions.toml` spells it.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::marking;
use crate::report::template::Placeholders;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    /// Progress is kept under this, so it never changes.
    pub id: String,
    /// In a lab's own file it can be left out.
    #[serde(default)]
    pub lab: u8,
    pub marks: u8,
    pub ask: String,
    /// Exactly one of these three is given: a number or a series; the right choice, with `wrong`
    /// ones; marking points.
    pub number: Option<String>,
    pub right: Option<String>,
    #[serde(default)]
    pub wrong: Vec<String>,
    #[serde(default)]
    pub points: Vec<String>,
    pub explain: String,
    /// The command that shows it, without `ingestlab`. By default, the lab.
    pub proof: Option<String>,
    /// Which of the unit's exam questions and practice problems it covers, such as `two-1` or
    /// `practice-3`.
    #[serde(default)]
    pub covers: Vec<String>,
}

impl Question {
    pub fn check(&self) -> Result<()> {
        let kinds = [
            self.number.is_some(),
            self.right.is_some(),
            !self.points.is_empty(),
        ];
        require!(
            kinds.iter().filter(|is_given| **is_given).count() == 1,
            Invalid,
            "give exactly one of number, right and points"
        );
        require!(
            self.right.is_some() != self.wrong.is_empty() && self.wrong.len() < 26,
            Invalid,
            "right needs wrong, a list of other choices, and wrong needs right"
        );
        require!(
            [2, 5, 10].contains(&self.marks),
            Invalid,
            "marks must be 2, 5 or 10"
        );
        require!(
            !self.ask.trim().is_empty() && !self.explain.trim().is_empty(),
            Invalid,
            "ask and explain must not be empty"
        );
        crate::lab::Lab::find(&self.lab.to_string())
            .map(drop)
            .map_err(|error| refusal!(Invalid, "lab: {error}"))
    }

    pub fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.ask, &mut self.explain]
            .into_iter()
            .chain(&mut self.number)
            .chain(&mut self.right)
            .chain(&mut self.wrong)
            .chain(&mut self.points)
    }

    pub fn fill(&mut self, placeholders: &Placeholders) -> Result<()> {
        self.texts()
            .try_for_each(|text| placeholders.fill(text.trim()).map(|filled| *text = filled))?;
        require!(
            self.number
                .as_deref()
                .is_none_or(|number| !marking::numbers(number).is_empty()),
            Invalid,
            "its number has no digits"
        );
        Ok(())
    }

    /// In an order that depends on the seed, so that the right one has no fixed place.
    pub fn choices(&self, seed: u64) -> Vec<&str> {
        let mut choices: Vec<_> = self
            .right
            .iter()
            .chain(&self.wrong)
            .map(String::as_str)
            .collect();
        shuffle(
            &mut choices,
            &mut fastrand::Rng::with_seed(seed ^ u64::from(crc32fast::hash(self.id.as_bytes()))),
        );
        choices
    }

    /// The question as Markdown, with its choices.
    pub fn posed(&self, seed: u64) -> String {
        let choices: String = ('a'..)
            .zip(self.choices(seed))
            .map(|(letter, choice)| format!("\n- ({letter}) {choice}"))
            .collect();
        format!("{}\n{choices}", self.ask)
    }

    /// The answer as Markdown, with its reason and its proof.
    pub fn answered(&self, seed: u64) -> String {
        let letter = ('a'..)
            .zip(self.choices(seed))
            .find(|(_, choice)| Some(*choice) == self.right.as_deref())
            .map(|(letter, _)| format!("({letter}) "));
        let answer = match self.number.as_ref().or(self.right.as_ref()) {
            Some(answer) => format!("**Answer:** {}{answer}", letter.unwrap_or_default()),
            None => format!(
                "**Marking points:**\n{}",
                self.points
                    .iter()
                    .map(|point| format!("\n- {point}"))
                    .collect::<String>()
            ),
        };
        format!(
            "{answer}\n\n{} See `ingestlab {}`.",
            self.explain,
            self.proof.clone().unwrap_or(format!("lab {}", self.lab))
        )
    }
}

/// The same on 32-bit and 64-bit machines, unlike the library's, so that a class's papers can be
/// made again anywhere.
pub fn shuffle<T>(items: &mut [T], random: &mut fastrand::Rng) {
    for last in 1..items.len() {
        items.swap(last, random.u32(..=last as u32) as usize);
    }
}
