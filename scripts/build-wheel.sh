#!/usr/bin/env bash
# Writes to dist/ a wheel that holds every library that circlet needs, from this machine's Debian packages.
# It packs build/release, or the configured build folder that is its argument, and so compiles only what is out of date.
set -euo pipefail
shopt -s inherit_errexit
build=$(realpath "${1:-$(dirname "$0")/../build/release}" --canonicalize-missing)
cd "$(dirname "$0")/.."

if (($# == 0)); then
  scripts/install-deps.sh
  cmake --preset release --log-level WARNING
fi
cmake --build "$build" --parallel "$(nproc)" --target circlet circlet_c

tools=$PWD/build/wheel-tools
[[ -x $tools/bin/pip ]] || python3 -m venv "$tools"
PATH=$tools/bin:$PATH
pip install --quiet --disable-pip-version-check -r scripts/wheel-requirements.txt
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

system_file() { realpath "$(c++ -print-file-name="$1")"; }

# auditwheel cannot see what is loaded at run time. These go beside the binaries, and it then adds what they link to.
add_loaded_libraries() {
  local folder=$1 name
  for name in $(grep -rhoP 'LoadedLibrary library\{"\K[^"]+' libcore); do
    cp "$(system_file "$name")" "$folder/$name.circlet"
    patchelf --set-soname "$name.circlet" "$folder/$name.circlet"
  done
  cp "$(system_file libopenblas.so.0)" "$folder/libcirclet_openblas.so"
  patchelf --set-soname libcirclet_openblas.so "$folder/libcirclet_openblas.so"
  patchelf --set-rpath '$ORIGIN' "$folder"/{circlet,libcirclet_c.so.0}
}

# See wheel_left_out.c. This keeps Debian's own decoders, and so their security fixes.
leave_out_gpl_libraries() {
  local folder=$1 name=libcirclet_left_out.so aliases
  local decoders=("$folder"/lib{tiff,sndfile}.so.*)
  aliases=$(nm --dynamic --undefined-only --just-symbols "${decoders[@]}" |
    sed -nE '/^jbg_strerror$/d; s/^(jbg|lame|id3tag)_.*/-Wl,--defsym=&=left_out/p')
  cc -shared -fPIC -s scripts/wheel_left_out.c $aliases -Wl,-soname,$name -o "$folder/$name"
  patchelf --replace-needed libjbig.so.0 $name --replace-needed libmp3lame.so.0 $name "${decoders[@]}"
  patchelf --set-rpath '$ORIGIN' "${decoders[@]}"
}

# The package of each bundled library, whose name auditwheel has given a hash, and those that are compiled in.
bundled_packages() {
  local root=$1 file name
  for file in "$root"/_circlet/lib* "$root"/circlet.libs/*; do
    name=$(basename "$file" | sed -E 's/-[0-9a-f]{8}\././; s/\.circlet$//; s/circlet_openblas\.so/openblas.so.0/')
    [[ $name == libcirclet_* ]] && continue
    file=$(system_file "$name")
    { dpkg-query --search "$file" 2>/dev/null || dpkg-query --search "${file#/usr}"; } | cut -d: -f1
  done
  printf '%s\n' libcli11-dev libflatbuffers-dev libprotozero-dev libstb-dev libyaml-cpp-dev nlohmann-json3-dev
}

add_licences() {
  local root=$1 folder packages package text
  folder=$(echo "$root"/*.dist-info)/licenses/bundled
  packages=$(bundled_packages "$root" | sort -u)
  mkdir -p "$folder/common-licenses"
  for package in $packages; do
    cp "/usr/share/doc/$package/copyright" "$folder/$package.txt"
    # The Apache licence asks that these be passed on.
    find "/usr/share/doc/$package/" -name 'NOTICE*' -exec zcat --force {} + >>"$folder/$package.txt"
  done
  for text in /usr/share/common-licenses/*; do
    if grep -qF "$text" "$folder"/*.txt; then cp "$text" "$folder/common-licenses"; fi
  done
  {
    echo "This wheel holds code from these packages of $(. /etc/os-release && echo "$PRETTY_NAME"), under the terms in"
    echo "the files beside this one. Only the libraries' names, search paths and lists of needed libraries were changed."
    echo "The shared ones are in _circlet and circlet.libs, and may be replaced. \`apt-get source\` fetches a source by"
    echo "its second column. This software is based in part on the work of the Independent JPEG Group."
    echo
    dpkg-query --show --showformat '${Package;-26} ${source:Package}=${source:Version}\n' $packages | sort -u
    printf '\nThose files also cover tools and tests that are not here. The shared libraries are used under:\n\n'
    grep -v '^#' scripts/wheel-libraries.txt
  } >"$folder/README"
}

pip wheel . --quiet --no-deps --no-build-isolation --wheel-dir "$work/module" \
  --config-settings wheel.cmake=false --config-settings wheel.platlib=true
wheel unpack "$work"/module/*.whl --dest "$work/plain" >/dev/null
root=$(echo "$work"/plain/*)
cmake --install "$build" --component wheel --prefix "$root" --strip >/dev/null
add_loaded_libraries "$root/_circlet"
leave_out_gpl_libraries "$root/_circlet"
wheel pack "$root" --dest-dir "$work" >/dev/null
auditwheel repair "$work"/*.whl --zip-compression-level 0 --wheel-dir "$work/repaired"

wheel unpack "$work"/repaired/*.whl --dest "$work/final" >/dev/null
add_licences "$work"/final/*
mkdir -p dist
rm -f dist/circlet-*.whl
wheel pack "$work"/final/* --dest-dir dist
