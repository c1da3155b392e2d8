//! Minimax polynomials, by Remez's exchange on a grid.

use spvlower_tools::real::{Real, approximately, pi, real, rounded};

/// The number of points at which the error is measured. It is even, so that none is at the middle.
const GRID: usize = 300;
const MAX_TERMS: usize = 32;
const MAX_EXCHANGES: usize = 20;

/// What a polynomial should be at a point, and the factor that turns a miss there into the error that matters.
pub struct Goal {
    pub value: Real,
    pub weight: Real,
}

/// A polynomial, lowest power first, and its greatest weighted error.
pub struct Fit {
    pub coefficients: Vec<Real>,
    pub error: f64,
}

/// A goal at each point of a grid that crowds towards the ends of a range, as the error's peaks do.
pub struct Grid(Vec<(Real, Goal)>);

impl Grid {
    pub fn new((low, high): (f64, f64), goal: fn(&Real) -> Goal) -> Self {
        let (middle, radius) = (real((low + high) / 2.0), real((high - low) / 2.0));
        let point = |k: usize| &middle - &radius * (pi() * (2 * k + 1) / (2 * GRID)).cos();
        Self((0..GRID).map(point).map(|x| (x.clone(), goal(&x))).collect())
    }

    /// The shortest polynomial that is good to `accuracy` bits, with its coefficients then rounded to `precision`.
    pub fn fit(&self, accuracy: usize, precision: usize) -> Fit {
        let good = |fit: &Fit| fit.error.log2() <= -(accuracy as f64);
        let best =
            (1..=MAX_TERMS).map(|terms| self.minimax(terms)).find(good).expect("a fit within the limit");
        self.measure(best.coefficients.iter().map(|each| rounded(each, precision)).collect())
    }

    fn minimax(&self, terms: usize) -> Fit {
        let mut peaks: Vec<usize> = (0..=terms).map(|k| k * (GRID - 1) / terms).collect();
        let mut coefficients = self.level(&peaks);
        for _ in 0..MAX_EXCHANGES {
            let next = alternating_peaks(&self.errors(&coefficients), terms + 1);
            if next == peaks || next.len() <= terms {
                break;
            }
            peaks = next;
            coefficients = self.level(&peaks);
        }
        self.measure(coefficients)
    }

    /// The polynomial whose errors at `peaks` are equal in size and alternate in sign.
    fn level(&self, peaks: &[usize]) -> Vec<Real> {
        let equation = |(k, &peak): (usize, &usize)| {
            let (x, goal) = &self.0[peak];
            let powers = std::iter::successors(Some(real(1.0)), |power| Some(power * x));
            let miss = real(if k % 2 == 0 { 1.0 } else { -1.0 }) / &goal.weight;
            powers.take(peaks.len() - 1).chain([miss, goal.value.clone()]).collect()
        };
        let mut unknowns = solve(peaks.iter().enumerate().map(equation).collect());
        unknowns.pop();
        unknowns
    }

    fn errors(&self, coefficients: &[Real]) -> Vec<f64> {
        let at = |x: &Real| coefficients.iter().rev().fold(real(0.0), |sum, each| sum * x + each);
        self.0.iter().map(|(x, goal)| approximately(&((at(x) - &goal.value) * &goal.weight))).collect()
    }

    fn measure(&self, coefficients: Vec<Real>) -> Fit {
        let error = self.errors(&coefficients).into_iter().map(f64::abs).fold(0.0, f64::max);
        Fit { coefficients, error }
    }
}

/// The greatest error of each run of one sign, less the smaller ends while there are more than `count`.
fn alternating_peaks(errors: &[f64], count: usize) -> Vec<usize> {
    let size = |&k: &usize| errors[k].abs();
    let all: Vec<usize> = (0..errors.len()).collect();
    let runs = all.chunk_by(|&a, &b| (errors[a] < 0.0) == (errors[b] < 0.0));
    let mut peaks: Vec<usize> =
        runs.filter_map(|run| run.iter().copied().max_by(|a, b| size(a).total_cmp(&size(b)))).collect();
    while peaks.len() > count {
        let last = peaks.len() - 1;
        peaks.remove(if size(&peaks[0]) < size(&peaks[last]) { 0 } else { last });
    }
    peaks
}

/// Gauss-Jordan elimination, on rows that end with their right-hand sides. The leading minors are Vandermonde
/// determinants, so no pivot is zero.
fn solve(mut rows: Vec<Vec<Real>>) -> Vec<Real> {
    for k in 0..rows.len() {
        let pivot: Vec<Real> = rows[k].iter().map(|each| each / &rows[k][k]).collect();
        for row in &mut rows {
            let factor = row[k].clone();
            row.iter_mut().zip(&pivot).skip(k).for_each(|(each, by)| *each -= &factor * by);
        }
        rows[k] = pivot;
    }
    rows.into_iter().filter_map(|mut row| row.pop()).collect()
}
