//! Line charts as self-contained SVG.

use std::ops::Range;

use maud::{PreEscaped, html};
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;

/// Okabe and Ito's colours, which stay apart for colour-blind readers, with a darker one for their
/// yellow.
pub(crate) const COLOURS: [RGBColor; 8] = [
    RGBColor(0x55, 0x55, 0x55),
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0x88, 0x22, 0x55),
];
/// The units of a pixel. Plotters rounds to whole units, and whole pixels would make curves jagged.
const PX: u32 = 4;
const WIDTH: u32 = 460 * PX;
/// The height of the chart above its legend, and of a line of the legend.
const HEIGHT: u32 = 310 * PX;
const LINE: u32 = 18 * PX;
/// The room for the vertical axis's labels.
const INDENT: u32 = 60 * PX;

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

impl Chart {
    /// An `<svg>` element, which stands alone as a file or inside a page.
    pub fn svg(&self) -> String {
        self.svg_in(&Vec::from_iter(0..self.series.len()))
    }

    /// The same, with each series in the colour of the given number. Past the last colour they
    /// come round again, dashed.
    pub(crate) fn svg_in(&self, colours: &[usize]) -> String {
        let (height, mut drawing) = (HEIGHT + LINE * self.series.len() as u32, String::new());
        self.draw(
            SVGBackend::with_string(&mut drawing, (WIDTH, height)).into_drawing_area(),
            colours,
        )
        .expect("drawing to a string cannot fail");
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (WIDTH) " " (height) }
                width=(WIDTH / PX) role="img" aria-label=(self.title) { (PreEscaped(drawing)) }
        };
        svg.into_string()
    }

    fn draw(
        &self,
        area: DrawingArea<SVGBackend, Shift>,
        colours: &[usize],
    ) -> DrawResult<(), SVGBackend<'_>> {
        let font = ("sans-serif", 15 * PX).into_font();
        area.fill(&WHITE)?;
        let heading = font.resize(f64::from(17 * PX)).style(FontStyle::Bold);
        area.draw(&Text::new(&*self.title, (INDENT as i32, 4 * PX as i32), heading))?;
        let (plot, legend) = area.split_vertically(HEIGHT);
        let points = || self.series.iter().flat_map(Series::finite_points);
        let across = span(points().map(|point| point.0));
        let (width, are_counts) = (across.end - across.start, points().all(|p| p.0.fract() == 0.0));
        let mut chart = ChartBuilder::on(&plot)
            .margin_top(30 * PX)
            .margin_right(16 * PX)
            .margin_bottom(6 * PX)
            .x_label_area_size(40 * PX)
            .y_label_area_size(INDENT)
            .build_cartesian_2d(across, span(points().map(|point| point.1)))?;
        chart
            .configure_mesh()
            .x_desc(&self.x_label)
            .y_desc(&self.y_label)
            .x_labels(if are_counts { (width as usize + 1).clamp(2, 7) } else { 7 })
            .y_labels(7)
            .x_label_formatter(&tick)
            .y_label_formatter(&tick)
            .label_style(font.clone())
            .set_all_tick_mark_size(3 * PX)
            .axis_style(TRANSPARENT)
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1).stroke_width(PX))
            .draw()?;

        for ((series, &number), line) in self.series.iter().zip(colours).zip(0..) {
            let style = COLOURS[number % COLOURS.len()].stroke_width(2 * PX);
            let points: Vec<_> = series.finite_points().collect();
            let (x, y) = (INDENT as i32, (line * LINE + LINE / 2) as i32);
            let key = [(x, y), (x + 20 * PX as i32, y)];
            if let [point] = points[..] {
                chart.draw_series([Circle::new(point, 4 * PX, style.filled())])?;
            }
            if number < COLOURS.len() {
                chart.draw_series(LineSeries::new(points, style))?;
                legend.draw(&PathElement::new(key, style))?;
            } else {
                chart.draw_series(DashedLineSeries::new(points, 5 * PX, 4 * PX, style))?;
                legend.draw(&DashedPathElement::new(key, 5 * PX, 4 * PX, style))?;
            }
            legend.draw(&Text::new(
                &*series.name,
                (x + 28 * PX as i32, y - 5 * PX as i32),
                font.clone(),
            ))?;
        }
        area.present()
    }
}

impl Series {
    fn finite_points(&self) -> impl Iterator<Item = (f64, f64)> {
        self.points.iter().copied().filter(|(x, y)| x.is_finite() && y.is_finite())
    }
}

/// A range that holds the values with a little room to spare, and is never empty.
pub(crate) fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let ends = values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let (low, high) = ends.unwrap_or((0.0, 1.0));
    let size = low.abs().max(high.abs());
    let room = if high - low > 1e-9 * size { 0.02 * (high - low) } else { 0.1 * size.max(1.0) };
    low - room..high + room
}

/// A round number, without the error that stepping to it has left.
fn tick(value: &f64) -> String {
    plotters::data::float::pretty_print_float(*value + 0.0, value.abs() < 1e-3)
}
