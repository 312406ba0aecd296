#!/usr/bin/env bash
# Fuzzes each target for SECONDS (default 360), or only the targets named after it.
# Needs cargo-fuzz. The crate has no unsafe code, so no sanitizer and no nightly is needed.
set -euo pipefail
cd "$(dirname "$0")"
seconds=${1:-360}
targets=("${@:2}")
((${#targets[@]})) || targets=(reflect specialize merge edit deserialize requirements profiles link paths names stored_program codegen heaps)

for target in "${targets[@]}"; do
  mkdir -p "corpus/$target"
  case $target in
    deserialize) cp ../../fixtures/stored/layout-*.json "corpus/$target" ;;
    stored_program) cp ../../fixtures/stored/{program,bundle}-* "corpus/$target" ;;
    profiles) cp ../../fixtures/profiles/*.json "corpus/$target" ;;
    names) ;;
    paths)
      for path in 'material.layers[1].map' 'material.cascades[1][0]' 'swarm.particles[3].mass' 'decals[9]' '@0.0#0.1' @push.0; do
        printf %s "$path" > "corpus/$target/$path"
      done
      ;;
    *) find ../../fixtures -name '*.spv' -size -32k -exec cp {} "corpus/$target" \; ;;
  esac
  cargo fuzz run --fuzz-dir . --sanitizer none --release --debug-assertions "$target" -- \
    -max_total_time="$seconds" -timeout=1 -rss_limit_mb=512 -malloc_limit_mb=256 -max_len=32768 -print_final_stats=1
done
