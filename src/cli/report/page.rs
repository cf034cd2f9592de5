//! Writes the page's HTML. Every text that comes from the user goes through [`escaped`].

use super::costs::Costs;
use super::flow::ListingGraph;
use super::liveness::Live;
use super::source::SourceText;
use super::{chart, graph, heat};
use crate::stats::{limit_name, stage_name};
use gcnc::Shader;
use gcnc_machine::isa::{Inst, Reg, Unit};
use gcnc_machine::object::{CodeObject, FunctionSymbol};
use gcnc_sim::profile::Cost;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter, Write};
use std::ops::Range;

const COSTLIEST_LINES: usize = 5;
const HOTTEST_LINES: usize = 10;
const LONGEST_WAITS: usize = 5;

const NO_LINES: &str = "<p>The shader has no line information. Give its source, or SPIR-V made with -g.</p>";

/// The class and the name of each unit.
const UNITS: [(Unit, &str, &str); 6] = [
    (Unit::Valu, "valu", "vector ALU"),
    (Unit::Salu, "salu", "scalar ALU and control"),
    (Unit::Vmem, "vmem", "vector memory"),
    (Unit::Smem, "smem", "scalar memory"),
    (Unit::Lds, "lds", "LDS"),
    (Unit::Export, "export", "export"),
];

/// Where the code comes from.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Shader(&'a Shader),
    /// A function of an object that any compiler may have made.
    Function(FunctionSymbol<'a>),
}

pub struct Page<'a> {
    pub title: &'a str,
    pub subject: Subject<'a>,
    pub object: &'a CodeObject<'a>,
    pub flow: &'a ListingGraph,
    pub live: &'a [Live],
    pub text: &'a SourceText,
    pub costs: Option<&'a Costs>,
}

/// A file's name, and a line in it.
type SourceLine<'a> = (&'a str, u32);

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (title, target) = (escaped(self.title), self.flow.target);
        writeln!(f, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>")?;
        writeln!(f, "<meta name=viewport content='width=device-width'>\n<title>{title} on {target}</title>")?;
        writeln!(f, "<style>\n{}</style>\n<h1>{title}</h1>", include_str!("page.css"))?;
        self.summary(f)?;
        match self.costs {
            Some(costs) => {
                heat::summary(f, costs)?;
                self.hottest_lines(f, costs)?;
                self.longest_waits(f, costs)?;
            }
            None => self.costliest_lines(f)?,
        }
        self.plot(f)?;
        writeln!(f, "<main><section id=code>")?;
        self.code(f)?;
        writeln!(f, "</section><aside><h2>Control flow</h2><p>block (instructions)</p>")?;
        graph::draw(f, self.flow)?;
        writeln!(f, "</aside></main>\n<script>\n{}</script>\n</html>", include_str!("page.js"))
    }
}

impl Page<'_> {
    fn summary(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.subject {
            Subject::Shader(shader) => self.shader_figures(f, shader),
            Subject::Function(function) => self.function_figures(f, function),
        }?;
        write!(f, "</dl>\n<p class=key>")?;
        for (unit, class, name) in UNITS {
            let count = self.flow.insts.iter().filter(|inst| inst.opcode.unit() == unit).count();
            if count > 0 {
                write!(f, "<span class={class}>{count} {name}</span> ")?;
            }
        }
        writeln!(f, "</p>")
    }

    /// What the code alone tells.
    fn function_figures(&self, f: &mut Formatter<'_>, function: FunctionSymbol<'_>) -> fmt::Result {
        writeln!(f, "<p>The function <b>{}</b> on {}</p>\n<dl>", escaped(function.name), self.flow.target)?;
        let named = |file: Range<usize>| {
            let all = self.flow.insts.iter().flat_map(|inst: &Inst| inst.read().chain(inst.written()));
            all.filter(|reg| file.contains(&reg.indices().start))
                .map(|reg| reg.indices().end - file.start)
                .max()
                .unwrap_or(0)
        };
        let figures = [
            (self.flow.insts.len(), "instructions"),
            (function.size as usize, "bytes"),
            (named(Reg::VGPRS), "VGPRs"),
            (named(Reg::SGPRS), "numbered SGPRs"),
        ];
        figures.iter().try_for_each(|(value, name)| writeln!(f, "<div><dt>{name}<dd>{value}</div>"))
    }

    fn shader_figures(&self, f: &mut Formatter<'_>, shader: &Shader) -> fmt::Result {
        let (info, statistics) = (shader.info(), shader.statistics());
        let (stage, entry) = (stage_name(info.stage), escaped(&info.entry));
        writeln!(f, "<p>The {stage} shader <b>{entry}</b> on {}</p>\n<dl>", self.flow.target)?;
        let waves = match limit_name(statistics.occupancy.limit) {
            Some(limit) => format!("waves, limited by {limit}"),
            None => "waves, the most".to_owned(),
        };
        let figures = [
            (statistics.instructions, "instructions"),
            (statistics.code_bytes, "bytes"),
            (statistics.occupancy.waves, &waves),
            (statistics.vgprs, "VGPRs"),
            (statistics.sgprs, "SGPRs"),
            (statistics.spilled_vgprs, "spilled VGPRs"),
            (statistics.spilled_sgprs, "spilled SGPRs"),
            (statistics.scratch_bytes, "bytes of scratch"),
            (statistics.lds_bytes, "bytes of LDS"),
        ];
        figures.iter().try_for_each(|(value, name)| writeln!(f, "<div><dt>{name}<dd>{value}</div>"))
    }

    fn place(&self, index: usize) -> Option<SourceLine<'_>> {
        let address = self.object.text_address + 4 * self.flow.offsets[index] as u64;
        self.object.lines.at(address).map(|at| (at.file, at.line))
    }

    /// A place's short name, and its line of source.
    fn source(&self, (file, line): SourceLine<'_>) -> impl Display {
        let (name, text) = (file.rsplit(['/', '\\']).next().unwrap_or(file), self.text.line(file, line));
        fmt::from_fn(move |f| write!(f, "<small>{}:{line}</small> {}", escaped(name), escaped(text)))
    }

    fn costliest_lines(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // For each line, its first instruction and how many it has.
        let mut lines = BTreeMap::new();
        for (index, place) in (0..self.flow.insts.len()).filter_map(|index| Some((index, self.place(index)?))) {
            lines.entry(place).or_insert((index, 0)).1 += 1;
        }
        if lines.is_empty() {
            return writeln!(f, "{NO_LINES}");
        }
        let mut lines = Vec::from_iter(lines);
        lines.sort_by_key(|&(_, (_, count))| Reverse(count));
        writeln!(f, "<h2>Lines with the most instructions</h2>\n<table id=costs>")?;
        for &(place, (first, count)) in lines.iter().take(COSTLIEST_LINES) {
            writeln!(f, "<tr><td><a href=#i{first}>{count}</a><td>{}", self.source(place))?;
        }
        writeln!(f, "</table>")
    }

    fn hottest_lines(&self, f: &mut Formatter<'_>, costs: &Costs) -> fmt::Result {
        // For each line, its hottest instruction and the cost of all.
        let mut lines: BTreeMap<_, (usize, Cost)> = BTreeMap::new();
        for (index, &cost) in costs.instructions.iter().enumerate() {
            let Some(place) = self.place(index) else { continue };
            let (hottest, sum) = lines.entry(place).or_insert((index, Cost::default()));
            *sum += cost;
            if cost.cycles > costs.instructions[*hottest].cycles {
                *hottest = index;
            }
        }
        let mut lines = Vec::from_iter(lines);
        lines.sort_by_key(|&(_, (_, cost))| Reverse(cost.cycles));
        let Some(&(_, (_, most))) = lines.first() else { return writeln!(f, "{NO_LINES}") };
        writeln!(f, "<h2>Lines with the most cycles</h2>\n<table id=hottest><tr>{}<th>", heat::HEADINGS)?;
        for &(place, (hottest, cost)) in lines.iter().take(HOTTEST_LINES) {
            writeln!(
                f,
                "<tr>{}<td><a href=#i{hottest}>{}</a>",
                heat::cells(cost, costs, most.cycles),
                self.source(place)
            )?;
        }
        writeln!(f, "</table>")
    }

    /// A wait belongs to the line that needs the result, which is seldom the one that asked for it.
    fn longest_waits(&self, f: &mut Formatter<'_>, costs: &Costs) -> fmt::Result {
        let mut waits: Vec<_> =
            costs.instructions.iter().enumerate().filter(|(_, cost)| cost.wait_cycles > 0).collect();
        waits.sort_by_key(|(_, cost)| Reverse(cost.wait_cycles));
        if waits.is_empty() {
            return Ok(());
        }
        writeln!(f, "<h2>Longest waits</h2>\n<table id=waits>")?;
        for (index, cost) in waits.into_iter().take(LONGEST_WAITS) {
            let (each, wait) =
                (cost.wait_cycles / cost.executions.max(1), self.flow.insts[index].display(self.flow.target));
            write!(
                f,
                "<tr><td class=cost>{} times<td class=cost>{each} cycles<td><a href=#i{index}>{wait}</a><td>",
                cost.executions
            )?;
            self.place(index).map_or(Ok(()), |place| self.source(place).fmt(f))?;
        }
        writeln!(f, "</table>")
    }

    fn plot(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "<section id=live><h2>Live registers</h2><p class=key>")?;
        let vgprs = self.live.iter().map(|live| live.vgprs).zip(0..).min_by_key(|&(count, _)| Reverse(count));
        let sgprs = self.live.iter().map(|live| live.sgprs).zip(0..).min_by_key(|&(count, _)| Reverse(count));
        for (peak, class, name) in [(vgprs, "vgprs", "VGPRs"), (sgprs, "sgprs", "SGPRs")] {
            let (count, index): (u32, usize) = peak.unwrap_or_default();
            write!(f, "<a class={class} href=#i{index}>{name}, at most {count}</a> ")?;
        }
        writeln!(f, "<span>Loops are shaded. Click the plot to go to an instruction.</span></p>")?;
        chart::draw(f, self.flow, self.live)?;
        writeln!(f, "</section>")
    }

    fn code(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (headings, columns) = if self.costs.is_some() { (heat::HEADINGS, 5 + heat::COLUMNS) } else { ("", 5) };
        let hottest =
            self.costs.iter().flat_map(|costs| &costs.instructions).fold(0, |most, cost| cost.cycles.max(most));
        writeln!(f, "<table><thead><tr><th>source<th>address<th>instruction<th>VGPRs<th>SGPRs{headings}</thead>")?;
        for (number, block) in self.flow.blocks.iter().enumerate() {
            match block.depth {
                0 => writeln!(f, "<tbody><tr id=b{number}><th colspan={columns}>B{number}"),
                depth => writeln!(
                    f,
                    "<tbody><tr id=b{number} class=loop><th colspan={columns}>B{number}, loop depth {depth}"
                ),
            }?;
            let mut last_place = Some(("", 0));
            for index in block.insts.clone() {
                let (inst, Live { vgprs, sgprs }) = (self.flow.insts[index], self.live[index]);
                let (place, address) = (self.place(index), 4 * self.flow.offsets[index]);
                write!(f, "<tr id=i{index}><td>")?;
                match place {
                    _ if std::mem::replace(&mut last_place, place) == place => {}
                    Some(place) => self.source(place).fmt(f)?,
                    None => write!(f, "<small>no line</small>")?,
                }
                let class = UNITS.iter().find(|unit| unit.0 == inst.opcode.unit()).map_or("valu", |unit| unit.1);
                write!(f, "<td>{address:04x}<td class={class}>")?;
                match block.taken.filter(|_| index + 1 == block.insts.end) {
                    Some(to) => write!(f, "{} <a href=#b{to}>B{to}</a>", inst.opcode.name()),
                    None => escaped(&inst.display(self.flow.target).to_string()).fmt(f),
                }?;
                write!(f, "<td>{vgprs}<td>{sgprs}")?;
                self.costs.map_or(Ok(()), |costs| heat::cells(costs.instructions[index], costs, hottest).fmt(f))?;
                writeln!(f)?;
            }
        }
        writeln!(f, "</table>")
    }
}

/// Text as it may stand between tags.
fn escaped(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        text.chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            _ => f.write_char(c),
        })
    })
}
