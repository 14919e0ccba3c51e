//! Reports as Markdown.

use super::command::wrap_command;
use super::escape;
use super::findings::Report;
use super::table::Table;

pub fn titled(table: &Table) -> String {
    format!(
        "**{}**\n\n{}",
        escape::markdown(&table.title),
        table.markdown()
    )
}

fn commands(commands: &[String]) -> String {
    format!(
        "```sh\n{}```\n",
        commands
            .iter()
            .map(|command| wrap_command(command, 100) + "\n")
            .collect::<String>()
    )
}

pub fn report(report: &Report) -> String {
    let mut parts = vec![
        format!("# {}\n\n{}\n", report.heading(), report.question),
        format!("## Commands\n\n{}", commands(&report.commands)),
        "## Measured\n".into(),
    ];
    parts.extend(report.tables.iter().map(titled));
    parts.extend(
        report
            .charts
            .iter()
            .filter_map(|chart| chart.text(80))
            .map(|chart| format!("```text\n{chart}```\n")),
    );
    parts.push(format!("## What it means\n\n{}\n", report.meaning));
    parts.extend(report.closing_tables().iter().map(titled));
    parts.push(format!(
        "Its files are in `{}`. Try next:\n\n{}",
        report.files,
        commands(&report.next)
    ));
    parts.join("\n")
}
