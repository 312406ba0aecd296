//! The command-line tool.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::assembler::Assembler;
use crate::support::{bytes_of, fixture, fixture_path};

fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spirv-lens"));
    command.args(arguments.split(' ')).current_dir(fixture_path(""));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// The exit code, standard output and standard error.
pub fn run(arguments: &str, input: &[u8]) -> (i32, String, String) {
    let mut child = command(arguments).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn report(arguments: &str, input: &[u8]) -> Value {
    let (code, out, errors) = run(arguments, input);
    assert_eq!((code, errors.as_str(), out.lines().count()), (0, "", 1));
    serde_json::from_str(&out).unwrap()
}

/// Whether `found` has all that `expected` has. Rows with ids are matched by id.
fn covers(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (_, Value::Object(keys)) => keys.iter().all(|(key, value)| covers(&found[key], value)),
        (Value::Array(rows), Value::Array(wanted)) => {
            let partner = |at: usize| {
                rows.iter()
                    .find(|row| row.get("id").is_some_and(|id| *id == wanted[at]["id"]))
                    .or(rows.get(at))
            };
            let may_have_more = rows.first().is_some_and(|row| row.get("kind").is_some());
            (may_have_more || rows.len() == wanted.len())
                && (0..wanted.len())
                    .all(|at| partner(at).is_some_and(|row| covers(row, &wanted[at])))
        }
        _ => found == expected,
    }
}

#[test]
fn the_cases_give_their_expected_reports() {
    for line in std::fs::read_to_string(fixture_path("reflection/expected.jsonl")).unwrap().lines()
    {
        let mut expected: Value = serde_json::from_str(line).unwrap();
        expected["file"] = format!("reflection/{}", expected["file"].as_str().unwrap()).into();
        let found = report(&format!("reflect --json {}", expected["file"].as_str().unwrap()), b"");
        assert!(found["format"] == 1 && covers(&found, &expected), "{found}\n{expected}");
    }
}

#[test]
fn the_readme_shows_what_its_command_prints() {
    let (code, out, _) =
        run("layout --runtime-array-count 1024 forward.vert.spv forward.frag.spv", b"");
    assert!(
        code == 0 && out.starts_with("set 0") && include_str!("../../README.md").contains(&out),
        "{out}"
    );
}

#[test]
fn a_layout_takes_entry_points_constants_and_standard_input() {
    let input = bytes_of(fixture("reflection/entry-points-with-own-resources.spvasm").words());
    let expected = json!({
        "format": 1,
        "sets": [{"set": 0, "bindings": [{"binding": 1, "descriptor_type": "STORAGE_BUFFER", "descriptor_type_raw": 7, "count": 1, "stages": ["COMPUTE"]}]}],
        "push_constant_ranges": [{"stages": ["COMPUTE"], "offset": 16, "size": 8}],
    });
    assert_eq!(report("layout --json -:scale -:rest", &input), expected);
    let layout = report(
        "layout --json --spec MAPS=9 entry-points/patch.vert.spv reflection/spec-constant-array-length.frag.spv",
        b"",
    );
    assert_eq!(layout["sets"][0]["bindings"][1]["count"], 9);
}

#[test]
fn constants_are_parsed_by_their_types() {
    let found = report(
        "reflect --json --spec TINY=-128 --spec 1=0xffff --spec HALF=-2 --spec ON=false reflection/spec-constant-widths.comp.spv",
        b"",
    );
    assert_eq!(
        [0, 1, 2, 5].map(|at| found["spec_constants"][at]["value_bits"].as_u64().unwrap()),
        [0x80, 0xffff, 0xc000, 0]
    );
    for (spec, cause) in
        [("TINY=128", "i8"), ("HALF=1e9", "f16"), ("ON=2", "bool"), ("OFF=1", "`TINY`")]
    {
        let (code, _, errors) =
            run(&format!("reflect --spec {spec} reflection/spec-constant-widths.comp.spv"), b"");
        assert!(code == 1 && errors.contains(cause), "{errors}");
    }
}

#[test]
fn further_keys_are_reported() {
    let found = report("reflect --json entry-points/hlsl-facts.spvasm.spv", b"");
    assert_eq!(found["source"], json!({"language": "HLSL", "version": 600, "file": "lit.hlsl"}));
    assert_eq!(found["capabilities"], json!(["Shader", "Int64"]));
    assert_eq!(found["bindings"][1]["counter"], found["bindings"][2]["id"]);
    assert!(covers(
        &found["bindings"][0],
        &json!({"user_type": "byteaddressbuffer", "register_class": "SRV"})
    ));
    assert_eq!(
        report("reflect --json reflection/aliased-bindings.frag.spv", b"")["entry_points"][0]["sampler_pairs"],
        json!([[12, 16]])
    );
}

#[test]
fn failures_have_their_exit_codes() {
    let (code, out, errors) = run("reflect --json forward.vert missing.spv forward.vert.spv", b"");
    assert_eq!((code, out.lines().count(), errors.lines().count()), (1, 1, 2));
    assert!(
        errors.contains("forward.vert: this is GLSL") && errors.contains("missing.spv: "),
        "{errors}"
    );
    let (code, out, errors) = run("layout forward.vert.spv:other forward.vert.spv", b"");
    assert!(code == 1 && out.is_empty() && errors.contains("`main`"), "{errors}");
    let (code, _, errors) = run("layout forward.frag.spv", b"");
    assert!(code == 1 && errors.contains("--runtime-array-count"), "{errors}");
    for wrong in ["reflect", "polish x", "reflect --spec X x", "layout --runtime-array-count 0 x"] {
        assert_eq!(run(wrong, b"").0, 2, "{wrong}");
    }
}

#[test]
fn names_stay_text_and_structs_print_once() {
    let name = "a\u{1b}[2J\n\"\u{202e}";
    let mut it = Assembler::new();
    let level =
        (0..20).fold(it.uint, |level, depth| it.structure(&[(level, 0), (level, 4 << depth)]));
    let buffer = it.bound(spirv_lens::spirv::StorageClass::Uniform, level, 0, 0);
    [buffer, level].iter().for_each(|&id| it.name(id, name.as_bytes()));
    let bytes = bytes_of(&it.compute(|it| it.mention(buffer)));
    assert_eq!(report("reflect --json -", &bytes)["bindings"][0]["name"], name);
    for arguments in ["layout -", "reflect -"] {
        let (_, text, _) = run(arguments, &bytes);
        assert!(
            text.contains(r#"a\u{1b}[2J\n"\u{202e}"#) && !text.contains(['\u{1b}', '\u{202e}']),
            "{text}"
        );
    }
    assert_eq!(run("reflect -", &bytes).1.matches("\nstruct ").count(), 20);
}

#[test]
fn a_closed_pipe_ends_the_tool_quietly() {
    let mut child = command("reflect -").spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(&bytes_of(fixture("forward.frag").words())).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));

    // The tool waits for standard input, so the pipe is closed before it prints.
    for arguments in ["reflect - absent.spv", "sdl - forward.vert.spv"] {
        let mut child = command(arguments).spawn().unwrap();
        drop(child.stdout.take());
        let valid = bytes_of(fixture("heaps/sdl-valid-by-set.comp").words());
        child.stdin.take().unwrap().write_all(&valid).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(1), "{arguments}");
    }
}

#[test]
fn a_constant_that_no_file_has_is_an_error() {
    for command in ["reflect", "layout", "link", "requires", "structs"] {
        let files = "mistakes/overrun.comp.spv mistakes/half-range.comp.spv";
        let (code, _, errors) = run(&format!("{command} --spec 7=1 {files}"), &[]);
        assert!(code == 1 && errors.contains('7'), "{command}: {errors}");
        let (_, _, errors) = run(&format!("{command} --spec 0=1 {files}"), &[]);
        assert_eq!(errors, "", "{command}");
    }
}

#[test]
fn a_profile_is_not_said_to_meet_what_was_not_judged() {
    let command = "requires --profile profiles/phone.json";
    let [one, other] = ["mistakes/half-range.comp.spv", "mistakes/short-list.frag.spv"];
    let (code, text, _) = run(&format!("{command} forward.frag.spv"), &[]);
    assert!(code == 1 && text.contains("the needs of the layout"), "{text}");
    let (_, text, _) = run(&format!("{command} {one} {other}"), &[]);
    assert!(text.contains("the needs of the layout"), "{text}");
    let (_, text, _) = run(&format!("{command} --runtime-array-count 1 forward.frag.spv"), &[]);
    assert!(!text.contains("the needs of the layout"), "{text}");
}

#[test]
fn a_stage_picks_one_of_two_entry_points_with_one_name() {
    let layout =
        |pick| format!("layout --json compiler-habits/same-name-entry-points.spvasm.spv:{pick}");
    assert_eq!(
        report(&layout("main:vertex"), b"")["sets"][0]["bindings"][0]["stages"],
        json!(["VERTEX"])
    );
    assert_eq!(report(&layout("main:FRAGMENT"), b"")["sets"], json!([]));
    let (code, _, errors) = run(&layout("main:mesh"), b"");
    assert!(code == 1 && errors.contains("it has: FRAGMENT, VERTEX"), "{errors}");
}

#[test]
fn mutable_bindings_are_opt_in() {
    let call =
        "layout --json --runtime-array-count 8 compiler-habits/slang-bindless-handles.slang.spv";
    let (code, _, errors) = run(call, b"");
    assert!(code == 1 && errors.contains("--mutable"), "{errors}");
    let types = ["SAMPLED_IMAGE", "STORAGE_IMAGE", "STORAGE_BUFFER"];
    let expected = json!([
        {"binding": 0, "descriptor_type": "SAMPLER", "mutable_types": null},
        {"binding": 2, "descriptor_type": "MUTABLE", "descriptor_type_raw": 1_000_351_000, "mutable_types": types},
    ]);
    assert!(covers(&report(&format!("{call} --mutable"), b"")["sets"][0]["bindings"], &expected));
}
