//! Pages of HTML, from the templates in `templates/`. A page is one file: it has no script, and
//! fetches nothing.
//!
//! The templates escape every value. Only rendered Markdown and our own charts are marked as safe.

use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde::Serialize;
use serde_json::{Value, json};

use super::command::wrap_command;
use super::findings::Report;
use super::svg;
use super::table::Table;

const TEMPLATES: [(&str, &str); 7] = [
    ("page.html", include_str!("templates/page.html")),
    ("page.css", include_str!("templates/page.css")),
    ("labs.html", include_str!("templates/labs.html")),
    ("lab.html", include_str!("templates/lab.html")),
    ("table.html", include_str!("templates/table.html")),
    ("prose.html", include_str!("templates/prose.html")),
    ("papers.html", include_str!("templates/papers.html")),
];
const COMMAND_WIDTH: usize = 90;
/// A word that is longer gets places where a browser may break it.
const LONGEST_WORD: usize = 20;

/// One lab's part of a page.
pub struct Section<'a> {
    pub report: &'a Report,
    /// Its viva questions, in Markdown.
    pub questions: String,
}

/// Who hands in a lab record.
#[derive(Serialize)]
pub struct Student<'a> {
    pub name: &'a str,
    pub roll: &'a str,
}

/// One student's viva paper.
#[derive(Serialize)]
pub struct Paper {
    pub student: String,
    pub marks: u32,
    /// In Markdown.
    pub questions: String,
}

/// With a student, the page is a lab record, and starts with a cover.
pub fn labs(title: &str, student: Option<Student>, sections: &[Section]) -> Result<String> {
    let labs = sections.iter().map(lab).collect::<Result<Vec<_>>>()?;
    render(
        "labs.html",
        &json!({"title": title, "student": student, "labs": labs}),
    )
}

pub fn prose(title: &str, markdown: &str) -> Result<String> {
    render("prose.html", &json!({"title": title, "text": markdown}))
}

pub fn papers(title: &str, papers: &[Paper]) -> Result<String> {
    render("papers.html", &json!({"title": title, "papers": papers}))
}

fn render(template: &str, values: &Value) -> Result<String> {
    let mut jinja = Environment::new();
    jinja.set_undefined_behavior(UndefinedBehavior::Strict);
    jinja.add_filter("markdown", |text: &str| {
        minijinja::Value::from_safe_string(from_markdown(text))
    });
    for (name, source) in TEMPLATES {
        jinja.add_template(name, source)?;
    }
    Ok(jinja.get_template(template)?.render(Serde(values))? + "\n")
}

/// Markdown may hold a user's file or column name, so its raw HTML, links and images stay text.
fn from_markdown(markdown: &str) -> String {
    let events = Parser::new(markdown).filter_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::Start(Tag::Link { .. } | Tag::Image { .. })
        | Event::End(TagEnd::Link | TagEnd::Image) => None,
        other => Some(other),
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

/// The values that `lab.html` shows.
fn lab(Section { report, questions }: &Section) -> Result<Value> {
    let commands: Vec<_> = report
        .commands
        .iter()
        .map(|command| wrap_command(command, COMMAND_WIDTH))
        .collect();
    let mut charts = Vec::new();
    for chart in &report.charts {
        charts.push(json!({"title": chart.title, "svg": svg::draw(chart)?}));
    }
    Ok(json!({
        "number": report.lab,
        "title": report.title,
        "heading": report.heading(),
        "headline": report.headline,
        "aim": report.question,
        "commands": commands,
        "tables": report.tables.iter().map(table).collect::<Vec<_>>(),
        "charts": charts,
        "result": report.meaning,
        "closing_tables": report.closing_tables().iter().map(table).collect::<Vec<_>>(),
        "questions": questions,
    }))
}

/// The values that `table.html` shows.
fn table(table: &Table) -> Value {
    let are_numeric: Vec<_> = (0..table.headers.len())
        .map(|column| table.is_numeric(column))
        .collect();
    let cells = |row: &Vec<String>| -> Vec<Value> {
        let cell = |(text, is_number): (&String, &bool)| {
            let pieces = pieces(text);
            json!({"pieces": pieces, "is_number": is_number})
        };
        row.iter().zip(&are_numeric).map(cell).collect()
    };
    json!({
        "title": table.title,
        "headers": cells(&table.headers),
        "rows": table.rows.iter().map(cells).collect::<Vec<_>>(),
    })
}

/// A cell's text, cut where a browser may break the line. A long name or series has no space for
/// that.
fn pieces(text: &str) -> Vec<&str> {
    if text.split(' ').any(|word| word.len() > LONGEST_WORD) {
        text.split_inclusive(['/', '.']).collect()
    } else {
        vec![text]
    }
}
