//! Reports for a terminal.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::command::wrap_command;
use super::findings::Report;
use super::table::Table;
use crate::row;

pub fn fill(text: &str, width: usize, first: &str, rest: &str) -> String {
    let options = textwrap::Options::new(width)
        .initial_indent(first)
        .subsequent_indent(rest)
        .break_words(false);
    textwrap::fill(
        text,
        options.word_splitter(textwrap::WordSplitter::NoHyphenation),
    ) + "\n"
}

/// Markdown as plain text.
pub fn prose(markdown: &str, width: usize) -> String {
    let mut out = String::new();
    let mut line = String::new();
    let mut is_item = false;
    for event in Parser::new(markdown) {
        match event {
            Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) | Event::Html(text) => {
                line += &text
            }
            Event::SoftBreak | Event::HardBreak => line.push(' '),
            Event::Start(Tag::Item) => is_item = true,
            Event::End(TagEnd::List(_)) => out.push('\n'),
            Event::End(TagEnd::CodeBlock) => {
                out += &(textwrap::indent(&std::mem::take(&mut line), "  ") + "\n")
            }
            Event::End(TagEnd::Heading(_)) => {
                out += &format!("{}\n", underlined(&std::mem::take(&mut line), '─', width))
            }
            Event::End(TagEnd::Item | TagEnd::Paragraph | TagEnd::HtmlBlock)
                if !line.is_empty() =>
            {
                let text = std::mem::take(&mut line);
                out += &if std::mem::take(&mut is_item) {
                    fill(&text, width, "- ", "  ")
                } else {
                    fill(&text, width, "", "") + "\n"
                };
            }
            _ => {}
        }
    }
    out.trim_end().to_string() + "\n"
}

pub fn underlined(heading: &str, rule: char, width: usize) -> String {
    format!(
        "{}{}",
        fill(heading, width, "", ""),
        rule.to_string().repeat(heading.chars().count().min(width))
    )
}

pub fn titled(table: &Table, width: usize) -> String {
    fill(&table.title, width, "", "") + &table.text(Some(width))
}

fn commands(commands: &[String], width: usize) -> String {
    commands
        .iter()
        .map(|command| format!("  {}\n", wrap_command(command, width - 2)))
        .collect()
}

pub fn report(report: &Report, width: usize) -> String {
    let mut parts = vec![format!(
        "{}\n{}",
        underlined(&report.heading(), '═', width),
        prose(&report.question, width)
    )];
    if !report.commands.is_empty() {
        parts.push(format!("Commands\n{}", commands(&report.commands, width)));
    }
    parts.extend(report.tables.iter().map(|table| titled(table, width)));
    parts.extend(report.charts.iter().filter_map(|chart| chart.text(width)));
    parts.push(prose(&report.meaning, width));
    parts.extend(
        report
            .closing_tables()
            .iter()
            .map(|table| titled(table, width)),
    );
    parts.push(format!(
        "Its files are in {}. Try next:\n{}",
        report.files,
        commands(&report.next, width)
    ));
    parts.join("\n")
}

/// One screen for all the labs.
pub fn summary(reports: &[Report]) -> Table {
    Table::new(
        "summary",
        "Summary",
        &["lab", "name", "what it measured"],
        reports
            .iter()
            .map(|report| row![report.lab, report.name, report.headline]),
    )
}
