//! `spirv-lens link`.

use serde_json::{Value, json};

use crate::cli::run;

/// The exit code and the output for `NAME.vert` and `NAME.frag`.
fn link(flags: &str, name: &str) -> (i32, String) {
    let (code, out, errors) = run(&format!("link {flags}{name}.vert.spv {name}.frag.spv"), b"");
    assert_eq!(errors, "");
    (code, out)
}

fn report(name: &str) -> Value {
    serde_json::from_str(&link("--json ", name).1).unwrap()
}

const UNFED: &str = "stage-pairs/unfed-input-for-ci";

#[test]
fn findings_fail_and_come_with_every_path() {
    let (code, out) = link("", UNFED);
    assert_eq!(code, 1);
    for part in [
        "location 1",
        "`rim`",
        "--allow location",
        "`fade` is at byte 16",
        "--allow-aliasing 0.0",
        "rect",
    ] {
        assert!(out.contains(part), "{part}: {out}");
    }
    let findings = &report(UNFED)["findings"];
    let first = &findings[0];
    assert_eq!(
        json!([first["kind"], first["location"], first["stages"], first["names"]]),
        json!(["location", 1, ["FRAGMENT"], ["rim"]])
    );
    let second = &findings[1];
    assert_eq!(
        json!([second["kind"], second["set"], second["binding"]]),
        json!(["contents", 0, 0])
    );
}

#[test]
fn flags_allow_what_the_builder_can() {
    assert_eq!(link("--allow location ", UNFED).0, 1);
    for flag in ["--allow contents", "--allow-aliasing pane", "--allow-aliasing 0.0"] {
        assert_eq!(link(&format!("--allow location {flag} "), UNFED).0, 0, "{flag}");
    }
    let (code, _, errors) = run("link --allow everything forward.vert.spv", b"");
    assert!(code == 2 && errors.contains("payload"), "{errors}");
    let (code, out, errors) = run("link --allow-aliasing typo forward.vert.spv", b"");
    assert!(code == 1 && out.is_empty() && errors.contains("`typo`"), "{errors}");
}

#[test]
fn warnings_fail_only_when_they_are_denied() {
    const SHARED: &str = "linking/shared-push-bytes";
    let (code, out) = link("", SHARED);
    assert!(code == 0 && out.contains("warning: the push constants `shift`"), "{out}");
    assert_eq!(link("--deny-warnings ", SHARED).0, 1);
    assert_eq!(link("--deny-warnings --allow-push-aliasing ", SHARED).0, 0);
    let warning = &report("stage-pairs/crossed-semantics")["warnings"][0];
    assert_eq!(
        json!([warning["kind"], warning["location"], warning["names"]]),
        json!(["crossed-varying", 0, ["TINT", "GLOW"]])
    );
}

#[test]
fn paths_have_their_places() {
    let (code, out) = link("--json --runtime-array-count 8 --spec LIGHTS=8 ", "forward");
    let report: Value = serde_json::from_str(&out).unwrap();
    assert_eq!((code, &report["findings"], &report["warnings"]), (0, &json!([]), &json!([])));
    let row = |list: &str, path: &str| {
        report[list].as_array().unwrap().iter().find(|it| it["path"] == path).unwrap().clone()
    };
    let color = row("parameters", "lighting.lights[7].color");
    assert_eq!(
        json!([color["place"], color["set"], color["binding"], color["offset"]]),
        json!(["buffer", 0, 1, 16 + 7 * 32 + 16])
    );
    assert_eq!(row("resources", "decals")["count"], 8);
    assert_eq!(report["layout"]["sets"].as_array().unwrap().len(), 3);
}

#[test]
fn without_a_layout_there_is_no_report() {
    let (code, out, errors) = run("link forward.vert.spv forward.frag.spv", b"");
    assert!(code == 1 && out.is_empty() && errors.contains("--runtime-array-count"), "{errors}");
    let (code, _, errors) = run("link linking/unshifted-registers.frag.spv", b"");
    assert!(code == 1 && !errors.contains("mutable"), "{errors}");
}

#[test]
fn every_key_is_documented() {
    let manual = include_str!("../../docs/json.md");
    let manual = &manual[manual.find("## `link --json`").unwrap()..];
    let report = report(UNFED);
    for object in
        [&report, &report["findings"][0], &report["resources"][0], &report["parameters"][0]]
    {
        for key in object.as_object().unwrap().keys().filter(|key| *key != "format") {
            assert!(manual.contains(&format!("`{key}`")), "{key}");
        }
    }
}
