//! Each folder of `src` imports only from those that `lib.rs` declares before it.

use std::path::Path;

use crate::support::files_in;

#[test]
fn no_import_points_up() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let declared = include_str!("../../src/lib.rs")
        .lines()
        .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'));
    let layers = Vec::from_iter(declared);
    let mut imports = 0;
    for file in files_in(&source) {
        let top = file.strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap();
        let Some(own) = layers.iter().position(|&it| it == top.trim_end_matches(".rs")) else {
            continue;
        };
        let text = std::fs::read_to_string(&file).unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        // `$crate` is in macros, whose code is the user's.
        for line in code.filter(|line| !line.contains("$crate") && !line.contains("]: crate::")) {
            for rest in line.split("crate::").skip(1) {
                let list = rest.strip_prefix('{').and_then(|it| it.split('}').next());
                for path in list.map_or(vec![rest], |it| it.split(", ").collect()) {
                    let used = path.split(|it: char| !it.is_alphanumeric() && it != '_').next();
                    assert!(layers[..=own].contains(&used.unwrap()), "{}: {line}", file.display());
                }
                imports += 1;
            }
        }
    }
    assert!(imports > 500, "{imports}");
}
