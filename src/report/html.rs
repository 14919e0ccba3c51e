//! Reports as one self-contained page: no script, and nothing fetched.

use anyhow::Result;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::escape::html as escape;
use super::{Report, wrap_command};

/// Markdown may hold a user's file or column name, so its raw HTML, links and images stay text.
pub fn prose(markdown: &str) -> String {
    let events = Parser::new(markdown).filter_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::Start(Tag::Link { .. } | Tag::Image { .. }) | Event::End(TagEnd::Link | TagEnd::Image) => None,
        other => Some(other),
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

pub fn page(title: &str, body: &str) -> String {
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <link rel=\"icon\" href=\"data:,\">\n<title>{}</title>\n<style>\n{}</style>\n</head>\n<body>\n{body}</body>\n</html>\n",
        escape(title),
        include_str!("page.css")
    )
}

/// `questions` is Markdown.
pub fn section(report: &Report, questions: &str) -> Result<String> {
    let commands: String =
        report.commands.iter().map(|command| escape(&wrap_command(command, 90)) + "\n").collect();
    let tables: String = report.tables.iter().map(|table| table.html()).collect();
    let charts = report.charts.iter().map(|chart| {
        Ok(format!(
            "<figure role=\"img\" aria-label=\"{}\">{}</figure>\n",
            escape(&chart.title),
            chart.svg()?
        ))
    });
    let verdicts: String =
        report.verdicts().iter().chain(&report.timings).map(|table| table.html()).collect();
    let questions = if questions.is_empty() {
        String::new()
    } else {
        format!("<h3>Viva questions</h3>\n{}", prose(questions))
    };
    Ok(format!(
        "<section id=\"lab-{}\">\n<h2>{}</h2>\n<h3>Aim</h3>\n{}<h3>Commands</h3>\n<pre>{commands}</pre>\n<div class=\"flow\">\n<h3>Measured output</h3>\n{tables}{}<h3>Result</h3>\n{}{verdicts}{questions}</div>\n</section>\n",
        report.lab,
        escape(&report.heading()),
        prose(&report.question),
        charts.collect::<Result<String>>()?,
        prose(&report.meaning)
    ))
}

/// A lab record's first page. `details` are the student's, such as a name.
pub fn cover(details: &[(&str, &str)], reports: &[Report]) -> String {
    let details: String = details
        .iter()
        .map(|(label, value)| format!("<dt>{label}</dt><dd>{}</dd>\n", escape(value)))
        .collect();
    let entry = |report: &Report| {
        format!(
            "<li value=\"{0}\"><a href=\"#lab-{0}\">{1}</a>: {2}</li>\n",
            report.lab,
            escape(report.title),
            escape(&report.headline)
        )
    };
    format!(
        "<header>\n<h1>Lab record: data ingestion and serialization</h1>\n<dl>\n{details}</dl>\n<ol>\n{}</ol>\n</header>\n",
        reports.iter().map(entry).collect::<String>()
    )
}
