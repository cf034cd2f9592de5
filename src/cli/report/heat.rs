//! The parts of the page that show a profile.

use super::costs::Costs;
use gcnc_sim::profile::Cost;
use std::fmt::{self, Display, Formatter};

/// The headings of the cells that [`cells`] writes.
pub const HEADINGS: &str = "<th class=cost>executed<th class=cost>cycles<th class=cost>waiting<th class=cost>lanes on";
pub const COLUMNS: usize = 4;

fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

pub fn summary(f: &mut Formatter<'_>, costs: &Costs) -> fmt::Result {
    let Costs { total, launches, waves, vector_cycles, .. } = *costs;
    writeln!(
        f,
        "<h2>Profile</h2>\n<p>The cycles are <b>modelled</b>, not measured: each wave is timed as if it ran alone, with"
    )?;
    writeln!(f, "fixed latencies and no caches. On a GPU, other waves fill much of the waiting.</p>\n<dl>")?;
    let figures = [
        (waves.to_string(), if launches == 1 { "waves".to_owned() } else { format!("waves in {launches} launches") }),
        ((total.executions / waves.max(1)).to_string(), "instructions a wave".to_owned()),
        ((total.cycles / waves.max(1)).to_string(), "cycles a wave".to_owned()),
        (format!("{:.0}%", percent(vector_cycles, total.cycles)), "in the vector ALU".to_owned()),
        (format!("{:.0}%", percent(total.wait_cycles, total.cycles)), "waiting".to_owned()),
        (format!("{:.0}%", percent(total.active_lanes, total.lanes)), "of lanes on".to_owned()),
    ];
    figures.iter().try_for_each(|(value, name)| writeln!(f, "<div><dt>{name}<dd>{value}</div>"))?;
    writeln!(f, "</dl>")
}

/// The table cells for some code. Cycles are shares of the shader's, with a bar that is full at `hottest` cycles.
pub fn cells(cost: Cost, costs: &Costs, hottest: u64) -> impl Display {
    let share = move |cycles| percent(cycles, costs.total.cycles);
    fmt::from_fn(move |f| {
        if cost.executions == 0 {
            return write!(f, "<td class=cost colspan={COLUMNS}>never ran");
        }
        let bar = percent(cost.cycles, hottest);
        write!(
            f,
            "<td class=cost>{}<td class='cost bar' style='--bar:{bar:.0}%'>{:.1}%",
            cost.executions,
            share(cost.cycles)
        )?;
        write!(f, "<td class='cost vmem'>")?;
        if cost.wait_cycles > 0 {
            write!(f, "{:.1}%", share(cost.wait_cycles))?;
        }
        write!(f, "<td class=cost>")?;
        if cost.lanes > 0 {
            write!(f, "{:.0}%", percent(cost.active_lanes, cost.lanes))?;
        }
        Ok(())
    })
}
