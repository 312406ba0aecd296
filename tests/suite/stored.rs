//! Stored layouts keep opening. fixtures/stored has one file for each format, and those never change.

use spirv_lens::pipeline::{Override, SetLayout, Slot};
use spirv_lens::vulkan::BindingFlags;
use spirv_lens::{DescriptorType, PipelineLayout, Stages};

const FORMAT_1: &str = include_str!("../../fixtures/stored/layout-format-1.json");
const FORMAT_1_POSTCARD: &[u8] = include_bytes!("../../fixtures/stored/layout-format-1.postcard");
const FORMAT_2: &str = include_str!("../../fixtures/stored/layout-format-2.json");
const FORMAT_2_POSTCARD: &[u8] = include_bytes!("../../fixtures/stored/layout-format-2.postcard");

fn assert_opens_as(built: &PipelineLayout, json: &str, bytes: &[u8]) {
    assert_eq!(&serde_json::from_str::<PipelineLayout>(json).unwrap(), built);
    // What follows a layout in a larger value must stay unread.
    let followed = postcard::from_bytes::<(PipelineLayout, u8)>(&[bytes, &[1]].concat());
    assert_eq!(followed.unwrap(), (built.clone(), 1));
    for end in 0..bytes.len() {
        assert!(postcard::from_bytes::<PipelineLayout>(&bytes[..end]).is_err());
    }
}

fn assert_refused(stored: &str, damages: &[(&str, &str, &str)]) {
    for (old, new, cause) in damages {
        let error = serde_json::from_str::<PipelineLayout>(&stored.replace(old, new)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn format_1_opens_and_round_trips() {
    let bindless = Override::new()
        .flags(BindingFlags::PARTIALLY_BOUND | BindingFlags::VARIABLE_DESCRIPTOR_COUNT);
    let built = crate::layouts::forward(|it| {
        it.binding("camera", Override::new().dynamic()).binding("decals", bindless)
    })
    .unwrap();
    assert_opens_as(&built, FORMAT_1, FORMAT_1_POSTCARD);
    let json = serde_json::to_string(&built).unwrap();
    assert!(json.starts_with(r#"{"format":2,"#), "{json}");
    assert_opens_as(&built, &json, &postcard::to_allocvec(&built).unwrap());
}

#[test]
fn a_loaded_layout_is_checked() {
    assert_refused(
        FORMAT_1,
        &[
            (r#""format":1"#, r#""format":3"#, "format 3"),
            (r#""stages":17"#, r#""stages":2147483631"#, "09465"),
            (r#""stages":16,"offset""#, r#""stages":1048592,"offset""#, "unknown"),
            (r#""format":1"#, r#""format":2"#, "format 2"),
            (r#""format":1,"#, "", "format"),
            (r#""count":64"#, r#""count":0"#, "count of 0"),
            (r#""descriptor_type":8"#, r#""descriptor_type":77"#, "77 is unknown"),
            (r#""binding":1"#, r#""binding":0"#, "twice"),
            (r#""stages":16,"offset""#, r#""stages":17,"offset""#, "00292"),
            (r#""size":20"#, r#""size":21"#, "multiples of 4"),
        ],
    );
    assert_refused(
        FORMAT_2,
        &[
            (r#""format":2"#, r#""format":1"#, "format 2"),
            ("[2,7]", "[]", "04597"),
            ("[2,7]", "[2,8]", "04600"),
            ("[2,7]", "[2,77]", "77 is unknown"),
            (r#""push_set":1"#, r#""push_set":0"#, "04591"),
            (r#""push_set":1"#, r#""push_set":2"#, "not among"),
            (r#""set":1,"binding":0"#, r#""set":1,"binding":5"#, "does not exist"),
            (r#""set":1,"binding":0"#, r#""set":0,"binding":2"#, "twice"),
        ],
    );
}

#[test]
fn format_2_opens_and_round_trips() {
    use DescriptorType::{Mutable, SampledImage, Sampler, StorageBuffer};
    let heap = Slot::new(2, Mutable, 8, Stages::COMPUTE)
        .with_mutable_types(&[StorageBuffer, SampledImage]);
    let sampler = Slot::new(0, Sampler, 1, Stages::COMPUTE).with_immutable_samplers(9);
    let built = PipelineLayout::builder([])
        .fixed_set(0, SetLayout::new([heap]).unwrap())
        .fixed_set(1, SetLayout::new_push([sampler]).unwrap());
    let built = built.build().unwrap();
    assert_opens_as(&built, FORMAT_2, FORMAT_2_POSTCARD);
    assert_eq!(serde_json::to_string(&built).unwrap(), FORMAT_2.trim());
    assert_eq!(postcard::to_allocvec(&built).unwrap(), FORMAT_2_POSTCARD);
}
