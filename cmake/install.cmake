# What `cmake --install` and CPack put in place.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS tenon_cli tenon)
install(TARGETS tenon_shared EXPORT tenon INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tenon TYPE INCLUDE)
install(DIRECTORY docs deploy examples TYPE DOC PATTERN __pycache__ EXCLUDE)
install(FILES LICENSE TYPE DOC)
install(FILES data/contract.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/tenon)

# For programs that link the static library.
set(private_flags ${DEPS_LDFLAGS} -lcsv -lm -pthread)
if(TENON_POSTGRES)
  list(APPEND private_flags ${LIBPQ_LDFLAGS})
endif()
list(REMOVE_DUPLICATES private_flags)
list(JOIN private_flags " " private_line)

# Both kinds of package file find the prefix from their own place, so a tree can be moved.
file(RELATIVE_PATH includes_from_libraries "${CMAKE_INSTALL_FULL_LIBDIR}"
     "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/tenon.pc.in tenon.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tenon.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenon)
configure_package_config_file(cmake/tenon-config.cmake.in tenon-config.cmake
                              INSTALL_DESTINATION ${package_folder}
                              PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(tenon-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT tenon NAMESPACE tenon:: FILE tenon-targets.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/tenon-config.cmake
              ${PROJECT_BINARY_DIR}/tenon-config-version.cmake DESTINATION ${package_folder})

# The binary writes its own man pages and completions, so it must be able to run here.
if(NOT CMAKE_CROSSCOMPILING)
  set(share ${PROJECT_BINARY_DIR}/share)
  set(bash ${share}/bash-completion/completions)
  set(zsh ${share}/zsh/site-functions)
  set(fish ${share}/fish/vendor_completions.d)
  add_custom_command(
    OUTPUT ${bash}/tenon ${zsh}/_tenon ${fish}/tenon.fish
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${share}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${share}/man/man1 ${bash} ${zsh} ${fish}
    COMMAND tenon_cli manual ${share}/man/man1
    COMMAND tenon_cli completion bash > ${bash}/tenon
    COMMAND tenon_cli completion zsh > ${zsh}/_tenon
    COMMAND tenon_cli completion fish > ${fish}/tenon.fish
    DEPENDS tenon_cli
    VERBATIM)
  add_custom_target(manuals ALL DEPENDS ${bash}/tenon)
  install(DIRECTORY ${share}/man/man1 TYPE MAN)
  install(DIRECTORY ${share}/bash-completion ${share}/fish TYPE DATA)
  # Debian's zsh looks in site-functions only under /usr/local.
  install(CODE "
    set(folder site-functions)
    if(CMAKE_INSTALL_PREFIX MATCHES \"(^|/)usr$\" AND EXISTS /etc/debian_version)
      set(folder vendor-completions)
    endif()
    cmake_path(APPEND CMAKE_INSTALL_PREFIX \"${CMAKE_INSTALL_DATADIR}\" zsh \${folder}
               OUTPUT_VARIABLE folder)
    file(INSTALL \"${zsh}/_tenon\" DESTINATION \"\${folder}\")")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tenon project" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
set(CPACK_PACKAGE_DESCRIPTION "One contract, any model: a valid answer or an honest status.
The command, the C library and its headers.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "poppler-utils, pandoc, gnumeric, csvkit, mblaze")
include(CPack)
