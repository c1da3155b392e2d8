//! `--verify-diagnostics`: comments such as `// expected-error @+1 {{some words}}`, checked against what happened.

use spvlower::Error;
use spvlower::ir::{Diagnostic, Location, Severity};

use crate::report::{Failure, Outcome};

/// What the comments of one text announce.
pub struct Expected(Vec<Expectation>);

struct Expectation {
    /// `error`, `warning`, `note`, or a kind that never occurs here.
    kind: String,
    /// The line of the diagnostic, or `None` for one without a place.
    line: Option<u32>,
    words: String,
    comment: Location,
}

impl Expected {
    pub fn read(file: &str, text: &str, first_line: u32) -> Self {
        let lines: Vec<_> = text.lines().map(|line| (line, announcement(line))).collect();
        let is_plain = |&index: &usize| lines[index].1.is_none();
        let expectations = lines.iter().enumerate().filter_map(|(index, &(line, announced))| {
            let (column, kind, place, words) = announced?;
            let at = match place {
                "" => Some(index),
                "@above" => (0..index).rfind(is_plain),
                "@below" => (index..lines.len()).find(is_plain),
                _ => {
                    place.strip_prefix('@')?.parse().ok().and_then(|offset| index.checked_add_signed(offset))
                }
            };
            Some(Expectation {
                kind: kind.into(),
                line: at.map(|at| first_line.saturating_add(at as u32)),
                words: words.into(),
                comment: Location::in_text(file, line, first_line + index as u32, column),
            })
        });
        Self(expectations.collect())
    }

    /// Succeeds if `outcome` has every error or warning that was announced, and no other error.
    pub fn judge(mut self, outcome: Outcome<Vec<Diagnostic>>) -> Outcome {
        let diagnostics = match &outcome {
            Ok(warnings) => warnings,
            Err(Failure::Input(error)) => error.diagnostics(),
            Err(_) => return outcome.map(drop),
        };
        let mut mismatches = None;
        for diagnostic in diagnostics {
            self.0.retain(|each| {
                !(each.kind == "note" && diagnostic.notes.iter().any(|note| note.contains(&each.words)))
            });
            match self.0.iter().position(|each| each.announces(diagnostic)) {
                Some(met) => drop(self.0.remove(met)),
                // MLIR does not give our warnings, so its tests cannot announce them.
                None if diagnostic.severity == Severity::Warning => {}
                None => Error::new(
                    diagnostic.location.clone(),
                    format!("unexpected error: {}", diagnostic.message),
                )
                .add_to(&mut mismatches),
            }
        }
        for Expectation { kind, words, comment, .. } in self.0 {
            let message = match kind.ends_with("-re") {
                true => "regular expressions are not supported here; give the plain words".into(),
                false => format!("expected {kind} \"{words}\" was not produced"),
            };
            Error::new(comment, message).add_to(&mut mismatches);
        }
        mismatches.map_or(Ok(()), |error| Err(error.into()))
    }
}

impl Expectation {
    fn announces(&self, diagnostic: &Diagnostic) -> bool {
        let line = match diagnostic.location {
            Location::Text { line, .. } => Some(line),
            _ => None,
        };
        let kind = if diagnostic.severity == Severity::Warning { "warning" } else { "error" };
        self.kind == kind && self.line == line && diagnostic.message.contains(&self.words)
    }
}

/// The offset, kind, place and words of `expected-KIND PLACE {{WORDS}}` in a line.
fn announcement(line: &str) -> Option<(usize, &str, &str, &str)> {
    let (before, rest) = line.split_once("expected-")?;
    let (head, words) = rest.trim_end().strip_suffix("}}")?.split_once("{{")?;
    let (kind, place) = head.split_at(head.find('@').unwrap_or(head.len()));
    let is_kind = ["error", "warning", "remark", "note"].contains(&kind.trim().trim_end_matches("-re"));
    is_kind.then_some((before.len(), kind.trim(), place.trim(), words))
}
