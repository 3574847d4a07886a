//! Cactus and scatter plots as SVG.

use itertools::Itertools;
use plotters::prelude::*;

use super::summary::Summary;
use super::{Answer, Row};

/// Times below this are start-up noise, and are drawn at it.
const FLOOR: f64 = 0.003;
/// Okabe and Ito's colours, which stay apart for colour-blind readers.
const COLOURS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(150, 150, 150),
];
const FONT: (&str, u32) = ("sans-serif", 16);

type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

fn svg(
    size: (u32, u32),
    draw: impl FnOnce(&DrawingArea<SVGBackend, plotters::coord::Shift>) -> Drawn,
) -> String {
    let mut text: String = String::new();
    let area = SVGBackend::with_string(&mut text, size).into_drawing_area();
    area.fill(&WHITE)
        .and_then(|()| draw(&area))
        .and_then(|()| area.present())
        .expect("drawing into a string cannot fail");
    drop(area);
    text
}

fn limit(summary: &Summary) -> f64 {
    summary.models.iter().flat_map(|runs| *runs).map(|row| row.limit_seconds).fold(2.0 * FLOOR, f64::max)
}

fn seconds(value: &f64) -> String {
    format!("{}", (value * 1e3).round() / 1e3)
}

/// How many models each configuration solves within a given time.
pub fn cactus(summary: &Summary) -> String {
    svg((760, 460), |area| {
        let (times, counts) = ((FLOOR..limit(summary)).log_scale(), 0..summary.models.len() + 1);
        let mut chart = ChartBuilder::on(area)
            .margin(16)
            .x_label_area_size(44)
            .y_label_area_size(52)
            .build_cartesian_2d(times, counts)?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .max_light_lines(1)
            .label_style(FONT)
            .x_label_formatter(&seconds)
            .x_desc("seconds")
            .y_desc("models solved")
            .draw()?;
        for (config, colour) in summary.configs.iter().zip(COLOURS.into_iter().cycle()) {
            let times: Vec<f64> = summary
                .runs_of(config)
                .filter(|row| row.is_solved())
                .map(|row| row.seconds.max(FLOOR))
                .sorted_by(f64::total_cmp)
                .collect();
            let steps = times
                .iter()
                .enumerate()
                .flat_map(|(count, &time)| [(time, count), (time, count + 1)])
                .chain([(limit(summary), times.len())]);
            let series = chart.draw_series(LineSeries::new(steps, colour.stroke_width(2)))?;
            series
                .label(format!("{config} ({})", times.len()))
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(3)));
        }
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::UpperLeft)
            .label_font(FONT)
            .background_style(WHITE.mix(0.85))
            .draw()
    })
}

/// One point per model; an unsolved one lies at twice the limit.
pub fn scatter(summary: &Summary, across: &str, up: &str) -> String {
    svg((440, 440), |area| {
        let end: f64 = 3.0 * limit(summary);
        let axis = || (FLOOR..end).log_scale();
        let mut chart = ChartBuilder::on(area)
            .margin(16)
            .x_label_area_size(44)
            .y_label_area_size(60)
            .build_cartesian_2d(axis(), axis())?;
        let (x_title, y_title): (String, String) = (format!("{across} (seconds)"), format!("{up} (seconds)"));
        chart
            .configure_mesh()
            .max_light_lines(0)
            .label_style(FONT)
            .x_label_formatter(&seconds)
            .y_label_formatter(&seconds)
            .x_desc(x_title)
            .y_desc(y_title)
            .draw()?;
        chart.draw_series(LineSeries::new([(FLOOR, FLOOR), (end, end)], COLOURS[7]))?;
        let point = |runs: &&[Row]| {
            let time = |config: &str| {
                runs.iter().find(|row| row.config == config).map(|row| row.penalised_seconds().max(FLOOR))
            };
            let colour: RGBColor = COLOURS[usize::from(runs.iter().any(|row| row.verdict == Answer::Unsafe))];
            Some(Circle::new((time(across)?, time(up)?), 3, colour.mix(0.6).filled()))
        };
        chart.draw_series(summary.models.iter().filter_map(point)).map(drop)
    })
}
