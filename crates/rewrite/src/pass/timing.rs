//! A report of where the time went.

use std::fmt;
use std::time::Duration;

/// Total times by name, in the order in which the names were first seen. It displays as a table.
#[derive(Clone, Debug, Default)]
pub struct Timing(Vec<(String, Duration)>);

impl Timing {
    /// Adds to the time of a pass, or of any other phase.
    pub fn record(&mut self, name: &str, elapsed: Duration) {
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some((_, total)) => *total += elapsed,
            None => self.0.push((name.to_owned(), elapsed)),
        }
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total: Duration = self.0.iter().map(|&(_, elapsed)| elapsed).sum();
        for (name, elapsed) in
            self.0.iter().map(|(name, elapsed)| (name.as_str(), *elapsed)).chain([("Total", total)])
        {
            let share = 100.0 * elapsed.as_secs_f64() / total.as_secs_f64().max(f64::MIN_POSITIVE);
            writeln!(f, "{:10.4} ({share:5.1}%)  {name}", elapsed.as_secs_f64())?;
        }
        Ok(())
    }
}
