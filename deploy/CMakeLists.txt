# What `cmake --install` installs, in components: `programs`, `library` for C++, and those of
# libtrackd, which are `c` and `live`.
install(TARGETS trackd trackctl trackbot COMPONENT programs)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/proto/trackd DESTINATION ${CMAKE_INSTALL_DATADIR}/trackd/proto
        COMPONENT programs)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT programs)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
        DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT programs)

add_subdirectory(library)
add_subdirectory(c)
add_subdirectory(debian)

add_custom_target(installable)
add_dependencies(installable trackd trackctl trackbot trackd_optimize trackd_headers libtrackd)
