//! The report as one HTML page that needs no other file.

use html_escape::encode_text;
use itertools::Itertools;

use super::summary::{Summary, word};
use super::{Row, plots};

const STYLE: &str = "body{font:15px/1.4 system-ui,sans-serif;margin:2rem auto;max-width:72rem;padding:0 1rem;color:#222}\
table{border-collapse:collapse}th,td{padding:.15rem .7rem;border-bottom:1px solid #ddd;text-align:right}\
th:first-child,td:first-child,.summary td:nth-child(2),.summary th:nth-child(2){text-align:left}\
thead{position:sticky;top:0;background:#f4f4f4}svg{max-width:100%;height:auto}.alarm{color:#b00020}";

fn table<L: IntoIterator<Item = String>>(class: &str, mut lines: impl Iterator<Item = L>) -> String {
    let row = |tag: &str, cells: L| {
        format!(
            "<tr>{}</tr>\n",
            cells.into_iter().map(|cell| format!("<{tag}>{}</{tag}>", encode_text(&cell))).join("")
        )
    };
    let head: String = lines.next().map_or_else(String::new, |cells| row("th", cells));
    format!(
        "<table class=\"{class}\"><thead>{head}</thead><tbody>\n{}</tbody></table>",
        lines.map(|cells| row("td", cells)).join("")
    )
}

pub fn page(summary: &Summary) -> String {
    let disagreements: String = match &summary.disagreements()[..] {
        [] => "<p>No verdicts disagree.</p>".into(),
        lines => format!(
            "<h2 class=\"alarm\">Disagreements</h2><ul>{}</ul>",
            lines.iter().map(|line| format!("<li>{}</li>", encode_text(line))).join("")
        ),
    };
    let scatters: String = summary
        .configs
        .iter()
        .skip(1)
        .map(|other| plots::scatter(summary, other, summary.configs[0]))
        .collect();
    let cell = |row: Option<&Row>| match row {
        Some(row) if row.verdict.is_verdict() => format!("{} {:.2}", word(row.verdict), row.seconds),
        _ => row.map_or_else(String::new, |row| word(row.verdict)),
    };
    let line = |runs: &&[Row]| -> Vec<String> {
        let cells = summary.configs.iter().map(|config| cell(runs.iter().find(|row| row.config == *config)));
        [runs[0].title(), word(runs[0].expected)].into_iter().chain(cells).collect()
    };
    let header: Vec<String> =
        ["model", "expected"].iter().chain(&summary.configs).map(|title| title.to_string()).collect();
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\
         <title>Polycube comparison</title><style>{STYLE}</style>\n<h1>Polycube comparison</h1>{disagreements}\n\
         <h2>Models solved over time</h2>{}\n<h2>Model by model</h2>\
         <p>Orange points are unsafe models. An unsolved model lies at twice the limit.</p>{scatters}\n\
         <h2>By family</h2><p>PAR-2 is the mean time in seconds, with an unsolved model counted as twice the limit.</p>{}\n\
         <h2>Every run</h2>{}</html>\n",
        plots::cactus(summary),
        table("summary", summary.table().into_iter()),
        table("runs", [header].into_iter().chain(summary.models.iter().map(line))),
    )
}
