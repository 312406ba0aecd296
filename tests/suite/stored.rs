//! Stored layouts keep opening. fixtures/stored has one file for each format, and those never change.

use spirv_lens::PipelineLayout;
use spirv_lens::pipeline::Override;
use spirv_lens::vulkan::BindingFlags;

const FORMAT_1: &str = include_str!("../../fixtures/stored/layout-format-1.json");

#[test]
fn format_1_opens_and_round_trips() {
    let bindless = Override::new()
        .flags(BindingFlags::PARTIALLY_BOUND | BindingFlags::VARIABLE_DESCRIPTOR_COUNT);
    let built = crate::layouts::forward(|it| {
        it.binding("camera", Override::new().dynamic()).binding("decals", bindless)
    })
    .unwrap();
    assert_eq!(serde_json::from_str::<PipelineLayout>(FORMAT_1).unwrap(), built);
    assert_eq!(serde_json::to_string(&built).unwrap(), FORMAT_1.trim());
}

#[test]
fn a_loaded_layout_is_checked() {
    for (old, new, cause) in [
        (r#""format":1"#, r#""format":2"#, "format 2"),
        (r#""format":1,"#, "", "format"),
        (r#""count":64"#, r#""count":0"#, "count of 0"),
        (r#""descriptor_type":8"#, r#""descriptor_type":77"#, "77 is unknown"),
        (r#""binding":1"#, r#""binding":0"#, "twice"),
        (r#""stages":16,"offset""#, r#""stages":17,"offset""#, "00292"),
        (r#""size":20"#, r#""size":21"#, "multiples of 4"),
    ] {
        let error = serde_json::from_str::<PipelineLayout>(&FORMAT_1.replace(old, new))
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause), "{error}");
    }
}
