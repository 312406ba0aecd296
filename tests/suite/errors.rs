//! What errors say, as text and as data.

use spirv_lens::Module;
use spirv_lens::error::escaped;

use crate::support::assembler::Assembler;

#[test]
fn invisible_characters_are_escaped_wherever_a_name_shows() {
    for hidden in
        "\u{1b}\u{85}\u{a0}\u{ad}\u{61c}\u{200b}\u{2028}\u{202e}\u{2066}\u{3164}\u{feff}\u{e0041}"
            .chars()
    {
        let mut it = Assembler::new();
        let buffer = it.buffer(0);
        it.name(buffer, format!("ä{hidden}名").as_bytes());
        let module = Module::from_vec(it.compute(|_| {})).unwrap();
        let listing = String::from_iter(module.instructions().map(|it| it.to_string()));
        for text in [module.binding("other").unwrap_err().to_string(), listing] {
            assert!(text.contains(&format!("ä\\u{{{:x}}}名", hidden as u32)), "{text}");
        }
    }
    assert_eq!(escaped("हिंदी \\ \"a\""), "हिंदी \\ \"a\"");
}
