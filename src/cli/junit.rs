//! Results as JUnit XML: one test case per property.

use std::io::{Error, Result, Write};

use polycube::Verdict;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::check::Results;
use super::render;

/// An undecided property is an error, so that no pipeline takes it for a pass.
pub fn write(out: &mut dyn Write, results: &Results, model: &str) -> Result<()> {
    let mut suite: TestSuite = TestSuite::new(model);
    for (goal, decision) in results.each() {
        let mut status: TestCaseStatus = match decision.report.verdict {
            Verdict::Safe(_) => TestCaseStatus::success(),
            Verdict::Unsafe(_) => TestCaseStatus::non_success(NonSuccessKind::Failure),
            Verdict::Unknown(_) => TestCaseStatus::non_success(NonSuccessKind::Error),
        };
        status.set_message(render::outcome(&decision.report.verdict));
        let mut case: TestCase = TestCase::new(render::property(&results.system, goal), status);
        case.set_classname(model).set_time(decision.report.time / decision.goals.len() as u32);
        suite.add_test_case(case);
    }
    if suite.test_cases.is_empty() {
        let mut status: TestCaseStatus = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(render::outcome(&results.leading().report.verdict));
        suite.add_test_case(TestCase::new("reading", status));
    }
    Report::new("polycube").set_time(results.time).add_test_suite(suite).serialize(out).map_err(Error::other)
}
