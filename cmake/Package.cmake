# `cpack` builds a .deb for each component, and one tarball of them all.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME circlet-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The circlet maintainers")
set(CPACK_PACKAGE_DESCRIPTION "circlet needs the deployed file and some data, and neither the source model nor Python.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/DebianLayout.cmake)

get_cmake_property(CPACK_COMPONENTS_ALL COMPONENTS)
list(REMOVE_ITEM CPACK_COMPONENTS_ALL wheel)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# OpenBLAS is loaded at run time, so dpkg-shlibdeps cannot see it. The serial flavour serves only one thread.
set(openblas "libopenblas0-pthread | libopenblas0")
# So are the decoders of GIF, WebP, TIFF and sound, and what tokenizers need.
set(loaded "${openblas}, libgif7, libwebpdemux2, libtiff6, libsndfile1, libsoxr0, libpcre2-8-0, libsentencepiece0")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME circlet)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS "${loaded}")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SUGGESTS graphviz)

set(CPACK_DEBIAN_DEV_PACKAGE_NAME libcirclet-dev)
set(CPACK_DEBIAN_DEV_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEV_DESCRIPTION "The C and C++ libraries, their headers and a CMake package.")
string(JOIN ", " CPACK_DEBIAN_DEV_PACKAGE_DEPENDS "${loaded}" pkg-config libfmt-dev libhwy-dev libflatbuffers-dev
       flatbuffers-compiler zlib1g-dev libzip-dev libcsv-dev libjpeg-dev libpng-dev libexif-dev libutf8proc-dev
       libkissfft-dev libpugixml-dev libyaml-cpp-dev)

set(CPACK_DEBIAN_MPI_PACKAGE_NAME circlet-mpi)
set(CPACK_DEBIAN_MPI_DESCRIPTION "circlet-mpi, which trains on several machines.")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "circlet (= ${PROJECT_VERSION}), openmpi-bin")

include(CPack)
