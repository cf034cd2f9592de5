//! `gcnc stats --baseline`: what got better and what got worse.

use super::{Figures, Line, StatsOutcome};
use crate::failure::Cause;
use crate::files;
use std::cmp::Ordering;
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

struct Column {
    name: &'static str,
    get: fn(&Figures) -> u32,
    /// How a better value compares with a worse one.
    better: Ordering,
}

const fn fewer(name: &'static str, get: fn(&Figures) -> u32) -> Column {
    Column { name, get, better: Ordering::Less }
}

const COLUMNS: [Column; 9] = [
    fewer("instructions", |figures| figures.instructions),
    fewer("code_bytes", |figures| figures.code_bytes),
    fewer("vgprs", |figures| figures.vgprs),
    fewer("sgprs", |figures| figures.sgprs),
    fewer("spilled_vgprs", |figures| figures.spilled_vgprs),
    fewer("spilled_sgprs", |figures| figures.spilled_sgprs),
    fewer("scratch_bytes", |figures| figures.scratch_bytes),
    fewer("lds_bytes", |figures| figures.lds_bytes),
    Column { name: "waves", get: |figures| figures.waves, better: Ordering::Greater },
];

pub struct Comparison {
    /// The baseline's shaders that have not come up yet; `None` for one that was refused.
    old: HashMap<PathBuf, Option<Figures>>,
    /// The old and the new figures of the shaders that have both.
    pairs: Vec<[Figures; 2]>,
    only_new: usize,
}

impl Comparison {
    pub fn open(path: &Path) -> Result<Self, Cause> {
        let (bytes, mut old) = (files::read(path)?, HashMap::new());
        for line in serde_json::Deserializer::from_str(files::text(&bytes)?).into_iter() {
            let Line { file, outcome } = line?;
            old.insert(
                key(Path::new(&file)),
                if let StatsOutcome::Compiled(figures) = outcome { Some(figures) } else { None },
            );
        }
        if old.is_empty() {
            return Err("the baseline is empty; `gcnc stats --json` makes one".into());
        }
        Ok(Self { old, pairs: Vec::new(), only_new: 0 })
    }

    /// Takes a shader's new figures, or `None` if it was refused, and returns the lines that tell how it changed.
    pub fn add(&mut self, path: &Path, new: Option<&Figures>) -> String {
        let changes = match (self.old.remove(&key(path)), new) {
            (Some(Some(old)), Some(&new)) => {
                self.pairs.push([old, new]);
                COLUMNS.iter().filter_map(|column| column.change(&old, &new)).collect()
            }
            (Some(Some(_)), None) => "  worse   no longer compiles\n".to_owned(),
            (Some(None), Some(_)) => "  better  now compiles\n".to_owned(),
            (Some(None), None) => String::new(),
            (None, _) => {
                self.only_new += 1;
                String::new()
            }
        };
        if changes.is_empty() { changes } else { format!("{}\n{changes}\n", files::shown(path)) }
    }

    pub fn summary(&self) -> String {
        let totals = |get: &dyn Fn(&Figures) -> f64| {
            let [old, new] = [0, 1].map(|side| self.pairs.iter().fold(0.0, |total, pair| total + get(&pair[side])));
            format!("{old:>12.0} {new:>12.0} {:>8}", percent(old, new))
        };
        let mut text = "total                  old          new   change  better  worse\n".to_owned();
        for column in &COLUMNS {
            let count = |order| self.pairs.iter().filter(|[old, new]| column.compare(old, new) == order).count();
            let (better, worse) = (count(column.better), count(column.better.reverse()));
            let totals = totals(&|figures| (column.get)(figures).into());
            text += &format!("{:<13} {totals} {better:>7} {worse:>6}\n", column.name);
        }
        let (times, both, old, new) =
            (totals(&|figures| figures.compile_us), self.pairs.len(), self.old.len(), self.only_new);
        text + &format!(
            "compile_us    {times}\nshaders: {both} compared, {old} only in the baseline, {new} not in it\n"
        )
    }
}

impl Column {
    fn compare(&self, old: &Figures, new: &Figures) -> Ordering {
        (self.get)(new).cmp(&(self.get)(old))
    }

    fn change(&self, old: &Figures, new: &Figures) -> Option<String> {
        let verdict = match self.compare(old, new) {
            Ordering::Equal => return None,
            order if order == self.better => "better",
            _ => "worse",
        };
        let (old, new) = ((self.get)(old), (self.get)(new));
        Some(format!("  {verdict:<6}  {:<13} {old:>7} -> {new:<7} {}\n", self.name, percent(old.into(), new.into())))
    }
}

/// `./a.spv` and `a.spv` are the same shader.
fn key(path: &Path) -> PathBuf {
    path.components().filter(|&part| part != Component::CurDir).collect()
}

fn percent(old: f64, new: f64) -> String {
    if old == 0.0 { "-".to_owned() } else { format!("{:+.1}%", 100.0 * (new - old) / old) }
}
