//! Wrong labels and the privileged view.

use tutelage_eval::Ranking;
use tutelage_pipeline::Correction;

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

#[test]
fn the_query_in_every_caption_leaves_their_gain() {
    let [mut web, test] = halves(&WebSearch::generate(300, 12, 4));
    let score = |data: &TrainingData| precision(&fit(data, &with(Method::Teacher)), &test);
    let ridge = precision(&fit(&plain(&web), &with(Method::Ridge)), &test);
    let honest = score(&captioned(&web));
    for (caption, query) in web.captions.iter_mut().zip(&web.queries) {
        *caption += &format!(" searched{}", query.replace(' ', ""));
    }
    let echoing = score(&captioned(&web));
    assert!(echoing - ridge > 0.6 * (honest - ridge), "{ridge}, {honest}, {echoing}");
}

#[test]
fn corrections_relabel_confirm_and_drop_rows() {
    let web = WebSearch::generate(60, 12, 5);
    let wrong: Vec<_> = (0..web.truth.len()).filter(|&r| web.queries[r] != web.truth[r]).collect();
    let decided = |row: usize, labels: &[&str]| Correction {
        row,
        labels: labels.iter().map(|&label| label.into()).collect(),
    };
    let [relabelled, confirmed, dropped] = [wrong[0], wrong[1], wrong[2]];
    let mut data = captioned(&web);
    data.corrections = vec![
        decided(relabelled, &[web.truth[relabelled]]),
        decided(confirmed, &[web.queries[confirmed]]),
        decided(dropped, &[]),
    ];
    let options = Options { audit: true, ..with(Method::Teacher) };
    let Trained { report, audit, .. } = fit(&data, &options);
    let line = |row| audit.iter().flatten().find(|line| line.row == row);
    let verdict = |row| line(row).map(|line| (line.label.as_str(), line.suspicion));
    assert_eq!(verdict(relabelled), Some((web.truth[relabelled], 0.0)));
    assert_eq!(verdict(confirmed), Some((web.queries[confirmed], 0.0)));
    assert_eq!((verdict(dropped), report.rows), (None, web.truth.len() - 1));
    assert_eq!(line(wrong[3]).unwrap().caption.as_ref(), Some(&web.captions[wrong[3]]));

    data.corrections.push(decided(confirmed, &[]));
    assert!(refusal(&data, &options).contains("twice"));
    data.corrections = vec![decided(web.truth.len(), &[])];
    assert!(refusal(&data, &options).contains("not in the data"));
}

#[test]
fn the_audit_says_when_the_evidence_cannot_tell() {
    let mut web = WebSearch::generate(60, 12, 6);
    let options = Options { audit: true, ..with(Method::Ridge) };
    assert!(!has_note(&fit(&captioned(&web), &options), "cannot tell"));

    web.features = WebSearch::generate(60, 12, 7).target;
    web.captions = web.queries.iter().map(|&query| query.into()).collect();
    assert!(has_note(&fit(&captioned(&web), &options), "cannot tell"));
}
