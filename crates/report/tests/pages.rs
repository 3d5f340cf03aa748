//! What the pages say.

use tutelage_pipeline::example::WebSearch;
use tutelage_pipeline::{Features, Labels, Method, Monitor, Options, TrainingData, compare};
use tutelage_report::{Provenance, comparison_page};

#[test]
fn a_label_stays_text_in_a_comparison() {
    let web = WebSearch::generate(30, 8, 0);
    let labels = Labels::new(web.queries.iter().map(|query| format!("<b>{query}"))).unwrap();
    let data = TrainingData::new(Features::from(web.features), labels);
    let options = Options { method: Some(Method::Ridge), ..Options::default() };
    let page = comparison_page(
        &compare(&data, &options, &Monitor::default()).unwrap(),
        &Provenance::default(),
    );
    assert!(page.contains("&lt;b&gt;birthday") && !page.contains("<b>"));
}
