//! Wrong labels and the privileged view.

use tutelage_eval::Ranking;

use super::*;

#[test]
fn captions_lift_the_teacher_and_auto_above_an_svm() {
    let [web, test] = halves(&WebSearch::generate(160, 12, 0));
    let svm = precision(&fit(&plain(&web), &with(Method::Svm)), &test);
    for method in [Method::Teacher, Method::Auto] {
        let score = precision(&fit(&captioned(&web), &with(method)), &test);
        assert!(score > svm + 0.02, "{method}: {score} against {svm}");
    }
}

#[test]
fn no_method_is_a_trap_at_its_defaults() {
    let [web, test] = halves(&WebSearch::generate(120, 12, 1));
    let svm = precision(&fit(&plain(&web), &with(Method::Svm)), &test);
    for method in METHODS {
        let own = precision(&fit(&captioned(&web), &with(method)), &test);
        assert!(own > svm - 0.05, "{method}: {own} against {svm}");
    }
}

#[test]
fn the_audit_puts_wrong_labels_first_even_with_captions_missing() {
    let mut web = WebSearch::generate(60, 12, 2);
    web.captions.iter_mut().step_by(4).for_each(String::clear);
    let audit =
        fit(&captioned(&web), &Options { audit: true, ..with(Method::Ridge) }).audit.unwrap();

    assert_eq!(audit.len(), web.queries.len());
    assert!(audit.is_sorted_by(|a, b| a.suspicion >= b.suspicion));
    assert!(
        audit.iter().all(|line| line.label == web.queries[line.row] && line.domain_weight == 1.0)
    );
    let is_wrong = |row: usize| web.queries[row] != web.truth[row];
    let auc =
        Ranking::new(audit.iter().map(|line| (line.suspicion, is_wrong(line.row)))).auc().unwrap();
    assert!(auc > 0.8, "{auc}");
}

#[test]
fn empty_captions_are_no_privileged_view() {
    let mut web = WebSearch::generate(15, 4, 3);
    web.captions.fill(" ".into());
    let [blank, none] = [captioned(&web), plain(&web)].map(|data| fit(&data, &with(Method::Smil)));
    assert_eq!(blank.classifier, none.classifier);
    assert!(has_note(&blank, "privileged view"));
}
