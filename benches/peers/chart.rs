//! Draws bar charts side by side, as SVG.

/// A chart with a name and a value for each bar. The first bar stands out.
pub struct Panel {
    pub title: &'static str,
    pub unit: &'static str,
    pub bars: Vec<(&'static str, f64)>,
}

const MARGIN: usize = 20;
const PANEL_WIDTH: usize = 400;
const NAME_WIDTH: usize = 50;
const LONGEST_BAR: f64 = 250.0;
const FIRST_ROW: usize = 48;
const ROW_HEIGHT: usize = 32;

pub fn draw(panels: &[Panel], caption: &str) -> String {
    let rows = panels.iter().map(|panel| panel.bars.len()).max().unwrap_or(0);
    let (width, height) = (MARGIN + PANEL_WIDTH * panels.len(), FIRST_ROW + ROW_HEIGHT * rows + 2 * MARGIN);
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif">"#
        ),
        format!(r#"<rect width="{width}" height="{height}" rx="8" fill="white"/>"#),
        format!(r#"<text x="{MARGIN}" y="{}" font-size="12" fill="dimgray">{caption}</text>"#, height - MARGIN),
    ];
    for (column, Panel { title, unit, bars }) in panels.iter().enumerate() {
        let left = MARGIN + PANEL_WIDTH * column;
        let greatest = bars.iter().map(|bar| bar.1).fold(0.0, f64::max);
        lines.push(format!(r#"<text x="{left}" y="32" font-size="16" font-weight="bold">{title}</text>"#));
        for (row, (name, value)) in bars.iter().enumerate() {
            let (x, y, length) = (left + NAME_WIDTH, FIRST_ROW + ROW_HEIGHT * row, LONGEST_BAR * value / greatest);
            let (fill, baseline, end) = (if row == 0 { "#d9480f" } else { "#adb5bd" }, y + 17, x as f64 + length + 8.0);
            lines.extend([
                format!(r#"<text x="{left}" y="{baseline}" font-size="14">{name}</text>"#),
                format!(r#"<rect x="{x}" y="{y}" width="{length:.1}" height="24" fill="{fill}"/>"#),
                format!(r#"<text x="{end:.1}" y="{baseline}" font-size="14">{value:.0}{unit}</text>"#),
            ]);
        }
    }
    lines.join("\n") + "\n</svg>\n"
}
