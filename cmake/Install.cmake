# What is installed, in two components: `program` and `dev`. apps/mpi adds `mpi`.
install(TARGETS circlet COMPONENT program)
install(DIRECTORY man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT program)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright COMPONENT program)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
install(FILES completions/circlet.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME circlet COMPONENT program)
install(FILES completions/circlet.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions
        RENAME _circlet COMPONENT program)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/circlet)
write_basic_package_version_file(circlet-config-version.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS circlet_api circlet_core circlet_kernels EXPORT circlet-targets
        ARCHIVE COMPONENT dev FILE_SET HEADERS COMPONENT dev)
install(TARGETS circlet_c EXPORT circlet-targets LIBRARY COMPONENT dev)
install(DIRECTORY apps/c_api/include/ TYPE INCLUDE COMPONENT dev)
install(EXPORT circlet-targets NAMESPACE circlet:: DESTINATION ${package_folder} COMPONENT dev)
install(FILES cmake/circlet-config.cmake ${PROJECT_BINARY_DIR}/circlet-config-version.cmake
        DESTINATION ${package_folder} COMPONENT dev)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT dev)

# Only on request: what the wheel has besides python/.
install(TARGETS circlet circlet_c
        RUNTIME DESTINATION _circlet COMPONENT wheel EXCLUDE_FROM_ALL
        LIBRARY DESTINATION _circlet COMPONENT wheel EXCLUDE_FROM_ALL NAMELINK_SKIP)
