//! Line charts as self-contained SVG.

use html_escape::encode_text;

/// Okabe and Ito's colours, which stay apart for colour-blind readers.
const COLOURS: [&str; 7] =
    ["#555555", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const WIDTH: f64 = 460.0;
/// The edges of the area inside the axes.
const LEFT: f64 = 64.0;
const RIGHT: f64 = WIDTH - 16.0;
const TOP: f64 = 34.0;
const BOTTOM: f64 = 270.0;
/// The height of a line of the legend.
const LINE: f64 = 18.0;

/// Lines on one pair of axes, which fit themselves to the points.
///
/// ```
/// use tutelage_report::{Chart, Series};
///
/// let chart = Chart {
///     title: "Convergence".into(),
///     x_label: "Round".into(),
///     y_label: "Objective".into(),
///     series: vec![Series { name: "<cats>".into(), points: vec![(1.0, 9.0), (2.0, 4.0)] }],
/// };
/// assert!(chart.svg().contains("&lt;cats&gt;"));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Chart {
    /// Stands above the chart.
    pub title: String,
    /// Names the horizontal axis.
    pub x_label: String,
    /// Names the vertical axis.
    pub y_label: String,
    /// The lines, in the legend's order.
    pub series: Vec<Series>,
}

/// One line of a [`Chart`].
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// Its entry in the legend.
    pub name: String,
    /// Its `(x, y)` points, in order. Those that are not finite are left out.
    pub points: Vec<(f64, f64)>,
}

/// A range that ends on round numbers, and the pixels that it spans.
pub(crate) struct Axis {
    low: f64,
    step: f64,
    steps: usize,
    pixels: (f64, f64),
}

impl Axis {
    pub(crate) fn new(values: impl Iterator<Item = f64>, pixels: (f64, f64)) -> Self {
        let values: Vec<_> = values.filter(|value| value.is_finite()).collect();
        let low = values.iter().copied().reduce(f64::min).unwrap_or(0.0);
        let high = values.iter().copied().reduce(f64::max).unwrap_or(1.0);
        let span = if high > low { high - low } else { low.abs().max(1.0) };
        let decade = 10_f64.powf((span / 6.0).log10().floor());
        let round =
            [1.0, 2.0, 5.0].map(|digit| digit * decade).into_iter().find(|step| span / step <= 6.0);
        let are_counts = values.iter().all(|value| value.fract() == 0.0) && span > 1.0;
        let step = round.unwrap_or(10.0 * decade).max(f64::from(are_counts));
        let (first, last) = ((low / step + 1e-9).floor(), (high / step - 1e-9).ceil());
        Self { low: first * step, step, steps: ((last - first) as usize).max(1), pixels }
    }

    pub(crate) fn place(&self, value: f64) -> f64 {
        let share = (value - self.low) / (self.step * self.steps as f64);
        self.pixels.0 + share.clamp(0.0, 1.0) * (self.pixels.1 - self.pixels.0)
    }

    /// Each tick's pixel and text.
    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let decimals = (-self.step.log10()).ceil().max(0.0) as usize;
        let values =
            (0..=self.steps).map(|tick| ((self.low / self.step).round() + tick as f64) * self.step);
        values.map(move |value| (self.place(value), format!("{value:.decimals$}")))
    }
}

impl Chart {
    /// An `<svg>` element, which stands alone as a file or inside a page.
    pub fn svg(&self) -> String {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let across = Axis::new(points().map(|point| point.0), (LEFT, RIGHT));
        let up = Axis::new(points().map(|point| point.1), (BOTTOM, TOP));
        let (centre, middle) = ((LEFT + RIGHT) / 2.0, (TOP + BOTTOM) / 2.0);
        let height = BOTTOM + 52.0 + LINE * self.series.len() as f64;

        let mut parts = vec![
            format!(
                r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" role="img" font-family="system-ui, sans-serif" font-size="12">"#
            ),
            r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
            text(LEFT, 18.0, r#"font-size="14" font-weight="600""#, &self.title),
            text(centre, BOTTOM + 34.0, r#"text-anchor="middle""#, &self.x_label),
            text(-middle, 14.0, r#"text-anchor="middle" transform="rotate(-90)""#, &self.y_label),
        ];
        for (x, label) in across.ticks() {
            parts.push(format!(r##"<path d="M{x:.1} {TOP}V{BOTTOM}" stroke="#e4e4e4"/>"##));
            parts.push(text(x, BOTTOM + 16.0, r#"text-anchor="middle""#, &label));
        }
        for (y, label) in up.ticks() {
            parts.push(format!(r##"<path d="M{LEFT} {y:.1}H{RIGHT}" stroke="#e4e4e4"/>"##));
            parts.push(text(LEFT - 6.0, y + 4.0, r#"text-anchor="end""#, &label));
        }
        for (number, series) in self.series.iter().enumerate() {
            let finite = series.points.iter().filter(|(x, y)| x.is_finite() && y.is_finite());
            let pixels: Vec<_> = finite
                .map(|&(x, y)| format!("{:.1} {:.1}", across.place(x), up.place(y)))
                .collect();
            let dashes = if number < COLOURS.len() { "none" } else { "5 4" };
            let colour = COLOURS[number % COLOURS.len()];
            let stroke = format!(
                r#"fill="none" stroke="{colour}" stroke-dasharray="{dashes}" stroke-linecap="round""#
            );
            // A lone point is drawn as a dot.
            let (close, width) = if pixels.len() == 1 { ("z", 7) } else { ("", 2) };
            let y = BOTTOM + 54.0 + LINE * number as f64;
            parts.push(format!(
                r#"<path d="M{}{close}" {stroke} stroke-width="{width}"/>"#,
                pixels.join("L")
            ));
            parts.push(format!(r#"<path d="M{LEFT} {y}h20" {stroke} stroke-width="2"/>"#));
            parts.push(text(LEFT + 28.0, y + 4.0, "", &series.name));
        }
        parts.push("</svg>".into());
        parts.join("\n")
    }
}

fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{}</text>"#, encode_text(content))
}
