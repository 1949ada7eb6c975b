#!/usr/bin/env bash
# Runs the bundle beside this script on a machine with a GPU and no Rust.
#   run.sh                    every test and example
#   run.sh --sanitize TOOL    every test, under that tool of compute-sanitizer
#   run.sh COMMAND...         one command in the unpacked bundle, such as `xtask bench launch`
set -uo pipefail

declare -r here=$(cd "$(dirname "$0")" && pwd)
declare -r dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
tar -xf "$here/bundle.tar.xz" -C "$dir" && cd "$dir" || exit
export PATH="$dir/bin:$PATH" CORPUS_DIR="$dir/corpus"

shopt -s nullglob
declare -a programs=(tests/*) failed=()
if (($# == 0)); then
  programs+=(examples/*)
elif [[ $1 != --sanitize ]]; then
  "$@"
  exit
fi

nvidia-smi --query-gpu=name,driver_version --format=csv,noheader
for program in "${programs[@]}"; do
  echo "== $program"
  declare -a command=("$program")
  [[ $program == tests/* ]] && command=(cargo-kernels kernels test "$@" --executable "$program" -- --show-output)
  "${command[@]}" || failed+=("$program")
done
echo "${#programs[@]} programs ran, ${#failed[@]} failed ${failed[*]}"
((${#programs[@]} > 0 && ${#failed[@]} == 0))
