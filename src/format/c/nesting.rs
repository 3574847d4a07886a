//! Refuses statements that would take the parser too long, or too deep.

use super::Refusal;
use super::source::pieces;

/// The parser's time grows with the square of the depth of brackets, and its stack with the length of a statement.
const DEEPEST_BRACKETS: usize = 1000;
const MOST_OPERATORS: usize = 20_000;
/// It reads `++`, `--` and a record inside parentheses in two ways, so each doubles the time to a syntax error.
const MOST_FORKS: usize = 16;

/// What has been seen since the start of the statement, in one open bracket and those around it.
#[derive(Clone, Copy, Default)]
struct Level {
    operators: usize,
    forks: usize,
    is_round: bool,
}

pub(super) fn check(text: &str) -> Result<(), Refusal> {
    let (mut outer, mut level, mut refusal): (Vec<Level>, Level, Option<Refusal>) = Default::default();
    pieces(text, |at, piece| {
        let rest: &str = &text[at..];
        if matches!(piece, ")" | "]" | "}") {
            level = outer.pop().unwrap_or(level);
        }
        if matches!(piece, ";" | "}" | ",") && !rest[1..].trim_start().starts_with("else") {
            level = Level { is_round: level.is_round, ..outer.last().copied().unwrap_or_default() };
        } else if piece.starts_with(|c: char| c.is_ascii_punctuation() && !"_)]\"'".contains(c))
            || matches!(piece, "sizeof" | "do")
        {
            level.operators += 1;
        }
        let is_increment: bool = rest.starts_with("++") || rest.starts_with("--");
        level.forks += usize::from(is_increment || level.is_round && matches!(piece, "struct" | "union"));
        // A chain of `else` is one statement, but its parts are read one by one.
        if piece == ";" {
            level.forks = outer.last().map_or(0, |around| around.forks);
        }
        if matches!(piece, "(" | "[" | "{") {
            outer.push(level);
            level.is_round = piece == "(";
        }
        if outer.len() >= DEEPEST_BRACKETS || level.operators > MOST_OPERATORS || level.forks > MOST_FORKS {
            refusal.get_or_insert_with(|| {
                let message: String = format!(
                    "a statement may nest {DEEPEST_BRACKETS} brackets, and have {MOST_OPERATORS} operators, {MOST_FORKS} of them increments"
                );
                Refusal { at, message }
            });
        }
    });
    refusal.map_or(Ok(()), Err)
}
