#!/usr/bin/env bash
# Fuzzes each target for SECONDS (default 360), or only the targets named after it.
# Needs cargo-fuzz. The crate has no unsafe code, so no sanitizer and no nightly is needed.
set -euo pipefail
cd "$(dirname "$0")"
seconds=${1:-360}
targets=("${@:2}")
((${#targets[@]})) || targets=(reflect specialize merge edit deserialize requirements profiles codegen)

for target in "${targets[@]}"; do
  mkdir -p "corpus/$target"
  if [[ $target == deserialize ]]; then
    cp ../../fixtures/stored/*.json "corpus/$target"
  elif [[ $target == profiles ]]; then
    cp ../../fixtures/profiles/*.json "corpus/$target"
  else
    find ../../fixtures -name '*.spv' -size -32k -exec cp {} "corpus/$target" \;
  fi
  cargo fuzz run --fuzz-dir . --sanitizer none --release --debug-assertions "$target" -- \
    -max_total_time="$seconds" -timeout=1 -rss_limit_mb=512 -malloc_limit_mb=256 -max_len=32768 -print_final_stats=1
done
