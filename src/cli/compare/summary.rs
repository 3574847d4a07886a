//! Solved counts, PAR-2, unique solves and disagreements.

use itertools::Itertools;

use super::{Answer, Row};

pub struct Summary<'a> {
    pub configs: Vec<&'a str>,
    /// The runs of each model.
    pub models: Vec<&'a [Row]>,
}

impl Row {
    /// A verdict against the expected one solves nothing.
    pub fn is_solved(&self) -> bool {
        self.verdict.is_verdict() && (!self.expected.is_verdict() || self.verdict == self.expected)
    }

    /// Its time, or twice the limit if it is unsolved.
    pub fn penalised_seconds(&self) -> f64 {
        if self.is_solved() { self.seconds } else { 2.0 * self.limit_seconds }
    }

    pub fn title(&self) -> String {
        format!("{}/{}", self.family, self.model)
    }
}

pub fn word(answer: Answer) -> String {
    format!("{answer:?}").to_lowercase()
}

impl<'a> Summary<'a> {
    /// `rows` must be sorted by family and model.
    pub fn new(rows: &'a [Row], configs: &'a [String]) -> Summary<'a> {
        Summary {
            configs: configs
                .iter()
                .map(String::as_str)
                .filter(|name| rows.iter().any(|row| row.config == *name))
                .collect(),
            models: rows.chunk_by(|a, b| (&a.family, &a.model) == (&b.family, &b.model)).collect(),
        }
    }

    pub fn runs_of(&self, config: &str) -> impl Iterator<Item = &'a Row> {
        self.models.iter().filter_map(move |runs| runs.iter().find(|row| row.config == config))
    }

    /// A header, then one line per family and configuration, then the totals.
    pub fn table(&self) -> Vec<[String; 7]> {
        let families = self
            .models
            .chunk_by(|a, b| a[0].family == b[0].family)
            .map(|models| (&*models[0][0].family, models));
        let mut table: Vec<[String; 7]> =
            vec![["family", "config", "runs", "solved", "unique", "errors", "PAR-2"].map(String::from)];
        for (family, models) in families.chain([("total", &self.models[..])]) {
            for config in &self.configs {
                let own: Vec<(&Row, &[Row])> = models
                    .iter()
                    .filter_map(|runs| Some((runs.iter().find(|row| row.config == *config)?, *runs)))
                    .collect();
                let count = |test: &dyn Fn(&Row, &[Row]) -> bool| {
                    own.iter().filter(|(row, runs)| test(row, runs)).count().to_string()
                };
                table.extend((!own.is_empty()).then(|| {
                    [
                        family.into(),
                        config.to_string(),
                        own.len().to_string(),
                        count(&|row, _| row.is_solved()),
                        count(&|row, runs| {
                            row.is_solved() && runs.iter().filter(|other| other.is_solved()).count() == 1
                        }),
                        count(&|row, _| row.verdict == Answer::Error && row.expected != Answer::Error),
                        format!(
                            "{:.2}",
                            own.iter().map(|(row, _)| row.penalised_seconds()).sum::<f64>()
                                / own.len() as f64
                        ),
                    ]
                }));
            }
        }
        table
    }

    /// One line for each model on which two verdicts, the expected one included, differ.
    pub fn disagreements(&self) -> Vec<String> {
        let line = |runs: &&[Row]| -> Option<String> {
            let claims = [("expected", runs[0].expected)]
                .into_iter()
                .chain(runs.iter().map(|row| (&*row.config, row.verdict)));
            let verdicts: Vec<(&str, Answer)> = claims.filter(|claim| claim.1.is_verdict()).collect();
            let told: String =
                verdicts.iter().map(|(who, verdict)| format!("{who} {}", word(*verdict))).join(", ");
            (!verdicts.iter().map(|claim| claim.1).all_equal())
                .then(|| format!("{}: {told}", runs[0].title()))
        };
        self.models.iter().filter_map(line).collect()
    }

    pub fn text(&self) -> String {
        let table: Vec<[String; 7]> = self.table();
        let widths: [usize; 7] = std::array::from_fn(|column| {
            table.iter().map(|line| line[column].chars().count()).max().unwrap_or(0)
        });
        let cell = |(column, text): (usize, &String)| {
            if column < 2 {
                format!("{text:<0$}", widths[column])
            } else {
                format!("{text:>0$}", widths[column])
            }
        };
        let lines = table.iter().map(|line| line.iter().enumerate().map(cell).join("  "));
        lines
            .chain(self.disagreements().into_iter().map(|line| format!("DISAGREEMENT {line}")))
            .map(|line| line + "\n")
            .collect()
    }
}
