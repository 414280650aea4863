# Builds circlet without root. See docs/install.md.
name: circlet
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake >=3.25
  - ninja
  - pkg-config
  - catch2
  - cli11
  - flatbuffers
  - fmt
  - giflib
  - libexif
  - libhwy
  - libiconv
  - libjpeg-turbo
  - libopenblas
  - libpng
  - libsndfile >=1.1
  - libsentencepiece
  - libtiff >=4.5
  - libutf8proc
  - libwebp-base
  - libzip
  - nlohmann_json
  - pcre2
  - pugixml
  - soxr
  - spdlog >=1.12  # older builds do not name the fmt that they need
  - tomlplusplus
  - yaml-cpp
  - zlib
