//! What all pages share.

use maud::{DOCTYPE, Markup, PreEscaped, html};

/// The browser itself then refuses to make a request.
const POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// Where a page's results came from, so that a reader can repeat them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Provenance {
    /// The names of the data, such as their files.
    pub data: Vec<String>,
    /// The command that made the results.
    pub command: Option<String>,
}

impl Provenance {
    /// The data, the command and the version, as a list of terms.
    pub(crate) fn list(&self) -> Markup {
        html! {
            dl.provenance {
                @if !self.data.is_empty() { dt { "Data" } dd { (self.data.join(", ")) } }
                @if let Some(command) = &self.command { dt { "Command" } dd { code { (command) } } }
                dt { "Version" } dd { "tutelage " (env!("CARGO_PKG_VERSION")) }
            }
        }
    }
}

/// A whole document. `style` adds to the rules that all pages have.
pub(crate) fn document(title: &str, style: &str, body: Markup) -> String {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta http-equiv="X-DNS-Prefetch-Control" content="off";
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) (PreEscaped(style)) }
            }
            body { (body) }
        }
    };
    document.into_string()
}

/// A document that opens with its finding in a sentence, and then says where that came from.
pub(crate) fn article(title: &str, finding: &str, provenance: &Provenance, body: Markup) -> String {
    let article = html! {
        article { p.kind { (title) } h1 { (finding) } (provenance.list()) (body) }
    };
    document(title, include_str!("article.css"), article)
}

/// Sentences that the reader should not miss.
pub(crate) fn notes(notes: &[String]) -> Markup {
    html! { @if !notes.is_empty() { ul.notes { @for note in notes { li { (note) } } } } }
}

/// A share as a percentage, or a dash if it is undefined.
pub(crate) fn percent(share: impl Into<Option<f64>>) -> String {
    share.into().map_or("–".into(), |share| format!("{:.1}%", 100.0 * share))
}
