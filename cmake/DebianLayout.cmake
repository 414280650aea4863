# Run by cpack on the staged files. Debian's zsh looks in site-functions only under /usr/local.
set(zsh ${CPACK_TEMPORARY_DIRECTORY}/program/usr/share/zsh)
if(CPACK_GENERATOR STREQUAL DEB)
  file(RENAME ${zsh}/site-functions ${zsh}/vendor-completions)
endif()
