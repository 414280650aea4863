# Parsing library headers and instantiating their templates is most of a clean build, and of clang-tidy's time. With
# this, each folder's files are compiled as one, so names that are local to a file must differ within a folder.
option(CIRCLET_UNITY "Compile each folder as one file; turn it off for quicker rebuilds" ON)

function(circlet_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CIRCLET_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
