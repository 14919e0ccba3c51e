//! A lab's name, and the words that go with it in `labs/NN-name/`.

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::base::course::Course;

#[derive(Clone, Copy)]
pub struct Lesson {
    pub number: u8,
    pub name: &'static str,
    pub title: &'static str,
}

/// The top of `lab.md`, between two lines of `+++`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FrontMatter {
    pub question: String,
    pub headline: String,
    /// What `--predict` asks, and the figure that answers it.
    pub predict: String,
    pub key_figure: String,
    pub next: Vec<String>,
}

impl Lesson {
    /// The path of one of this lab's files in `labs/`.
    pub fn file(&self, name: &str) -> String {
        format!("{:02}-{}/{name}", self.number, self.name)
    }

    /// The two parts of `lab.md`: its front matter, and the template that says what the figures
    /// mean.
    pub fn words(&self, course: &Course) -> Result<(FrontMatter, String)> {
        let path = self.file("lab.md");
        let text = course.text(&path)?;
        let [_, front, meaning] = text.splitn(3, "+++\n").collect::<Vec<_>>()[..] else {
            refuse!(
                Invalid,
                "labs/{path} must start with a block between two lines of +++"
            )
        };
        Ok((
            toml::from_str(front).with_context(|| format!("labs/{path}"))?,
            meaning.to_string(),
        ))
    }
}
