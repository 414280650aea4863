#!/usr/bin/env bash
# Adds libcsv, KISS FFT, protozero and stb's image headers, which conda-forge lacks, to the active conda environment.
# Needs no root.
set -euo pipefail
prefix=${CONDA_PREFIX:?activate the environment first}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
apt-get download -qq libcsv-dev libstb-dev libprotozero-dev libkissfft-dev 'libkissfft-float*'
for package in *.deb; do dpkg-deb --extract "$package" .; done
cp usr/include/csv.h usr/include/stb/stb_{image,image_resize,easy_font}.h "$prefix/include"
cp usr/lib/*/libcsv.a "$prefix/lib"
cp -r usr/include/{kissfft,protozero} "$prefix/include"
cp -P usr/lib/*/libkissfft-float.so* "$prefix/lib"
sed -e 's|^prefix=.*|prefix=${pcfiledir}/../..|' -e 's|^libdir=.*|libdir=${prefix}/lib|' \
  usr/lib/*/pkgconfig/kissfft-float.pc >"$prefix/lib/pkgconfig/kissfft-float.pc"
