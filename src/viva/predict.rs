//! `lab N --predict`: a guess made before the measurement.

use std::io::Write;

use anyhow::Result;

use super::{marking, session};
use crate::base::words;
use crate::home::Workbench;
use crate::lab::Lab;
use crate::report::{Report, shown, text};

pub struct Prediction {
    figure: String,
    guess: f64,
}

impl Prediction {
    pub fn ask(
        workbench: &Workbench,
        lab: &Lab,
        width: usize,
        out: &mut dyn Write,
    ) -> Result<Self> {
        let (front, _) = lab.lesson().words(&workbench.course)?;
        let mut question = text::fill(&front.predict, width, "", "") + "your guess";
        while let Some(reply) = session::prompt(&*workbench.console, &question, out)? {
            match marking::numbers(&reply)[..] {
                [guess] => {
                    return Ok(Self {
                        figure: front.key_figure,
                        guess,
                    });
                }
                _ => question = "Type one number".into(),
            }
        }
        refuse!(
            Invalid,
            "--predict needs a guess. To run the lab without one, leave it out"
        )
    }

    pub fn outcome(&self, report: &Report) -> String {
        let figure = report
            .figures
            .iter()
            .find(|figure| figure.id == self.figure);
        let Some((value, measured)) =
            figure.and_then(|figure| Some((&figure.value, figure.value.as_f64()?)))
        else {
            return "With these options the lab does not measure the figure that you guessed."
                .into();
        };
        let off = ((self.guess - measured).abs() * 100.0).round() / 100.0;
        let side = if self.guess > measured { "high" } else { "low" };
        let share = if measured == 0.0 {
            String::new()
        } else {
            format!(" ({:.0}%)", 100.0 * off / measured)
        };
        let verdict = if off == 0.0 {
            "exactly right".to_string()
        } else {
            format!("{} too {side}{share}", words::grouped(off))
        };
        format!(
            "You guessed {}, and the lab measured {}: {verdict}.",
            words::grouped(self.guess),
            shown(value)
        )
    }
}
