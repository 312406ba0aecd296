//! The `requires` command.

use serde_json::{Value, json};
use spirv_lens::spirv::Op;

use crate::cli::run;
use crate::requirements::plain_with;
use crate::support::bytes_of;

fn report(arguments: &str, input: &[u8]) -> (i32, Value) {
    let (code, out, errors) = run(&format!("requires --json {arguments}"), input);
    (code, serde_json::from_str(&out).expect(&errors))
}

#[test]
fn it_prints_what_to_enable_and_the_limits() {
    let (code, found) = report("needs/float-atomic-buffer.comp.spv", b"");
    assert_eq!((code, &found["format"], &found["vulkan"]), (0, &json!(1), &json!("1.2")));
    assert_eq!(found["enable"]["extensions"], json!(["VK_EXT_shader_atomic_float"]));
    assert_eq!(
        found["enable"]["features"],
        json!({"VkPhysicalDeviceShaderAtomicFloatFeaturesEXT": ["shaderBufferFloat32AtomicAdd"]})
    );
    assert_eq!(found["limits"]["maxPerStageDescriptorStorageBuffers"], 1);

    let (_, found) = report("--vulkan 1.3 --spec 0=48 needs/zeroed-shared.comp.spv", b"");
    assert_eq!(found["enable"]["extensions"], json!([]));
    assert_eq!(found["limits"]["maxComputeWorkGroupSize"], json!([48, 1, 1]));

    let (code, out, _) = run("requires needs/unmarked-read.frag.spv", b"");
    assert!(
        code == 0
            && out.contains("::fragmentStoresAndAtomics")
            && out.contains("(06340); to avoid it"),
        "{out}"
    );
}

#[test]
fn a_profile_is_a_gate() {
    let (code, out, _) =
        run("requires --profile profiles/phone.json needs/large-workgroup.comp.spv", b"");
    assert_eq!((code, out.lines().next()), (1, Some("VP_LENS_phone (Vulkan 1.1) fails 2 needs")));
    let tablet = "--profile profiles/tablets.json:VP_LENS_tablet";
    let (code, out, _) = run(&format!("requires {tablet} needs/subgroup-half.comp.spv"), b"");
    assert_eq!((code, out.as_str()), (0, "VP_LENS_tablet (Vulkan 1.2) meets every need\n"));

    let (code, found) =
        report(&format!("{tablet} needs/marked-read.vert.spv needs/double.comp.spv"), b"");
    let unmet = &found["profiles"][0]["unmet"][0];
    assert_eq!(
        (code, &unmet["device_values"], &unmet["file"]),
        (1, &json!([0]), &json!("needs/double.comp.spv"))
    );

    let manual = include_str!("../../docs/json.md");
    for row in [&found, &found["enable"], &found["profiles"][0], unmet, &unmet["alternatives"][0]] {
        for key in row.as_object().unwrap().keys() {
            assert!(manual.contains(&format!("`{key}`")), "{key} is not documented");
        }
    }
}

#[test]
fn what_is_not_known_is_said_and_fails_every_profile() {
    let bytes = bytes_of(plain_with(Op::Capability, &[60_000]).words());
    let (code, found) = report("-", &bytes);
    assert!(code == 0 && found["unknown"][0].as_str().unwrap().contains("60000"));
    assert_eq!(report("--profile profiles/tablets.json:VP_LENS_next_tablet -", &bytes).0, 1);

    // Without a count there is no common layout, but each stage still needs its sets.
    let (code, out, errors) = run("requires forward.vert.spv forward.frag.spv", b"");
    assert!(
        code == 0
            && out.contains("maxBoundDescriptorSets >= 3")
            && errors.contains("--runtime-array-count")
    );
}

#[test]
fn a_bad_call_or_input_prints_no_needs() {
    for (arguments, expected, cause) in [
        ("--vulkan 1.9 needs/plain.comp.spv", 2, "1.4"),
        ("--vulkan 1.1 needs/plain.comp.spv", 1, "SPIR-V 1.6"),
        ("needs/plain.comp.spv needs/plain.comp", 1, "needs/plain.comp: "),
        (
            "--profile nowhere.json needs/plain.comp.spv",
            1,
            "nowhere.json: the profile cannot be read",
        ),
        ("--profile profiles/tablets.json needs/plain.comp.spv", 1, "name one"),
    ] {
        let (code, out, errors) = run(&format!("requires {arguments}"), b"");
        assert!(
            code == expected && out.is_empty() && errors.contains(cause),
            "{arguments}: {code} {errors}"
        );
    }
}
