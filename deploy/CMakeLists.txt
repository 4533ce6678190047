# What `cmake --install` installs, in components: `programs`, `library` for C++, and those of
# libtrackd, which are `c` and `live`.
install(TARGETS trackd trackctl trackbot COMPONENT programs)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/proto/trackd DESTINATION ${CMAKE_INSTALL_DATADIR}/trackd/proto
        COMPONENT programs)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT programs)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
        DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT programs)

# The notices of the dependencies whose code may be inside the programs, as Debian has them. The
# editor serves its own, as licenses.txt.
foreach(package libabsl-dev libboost-dev libcli11-dev libdraco-dev libeigen3-dev libfmt-dev
                libgrpc++-dev libprotobuf-dev nlohmann-json3-dev)
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/third-party RENAME ${package}.txt
            COMPONENT programs)
    install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/libtrackd-dev/third-party
            RENAME ${package}.txt COMPONENT library)
  endif()
endforeach()

add_subdirectory(library)
add_subdirectory(c)
add_subdirectory(debian)

add_custom_target(installable)
add_dependencies(installable trackd trackctl trackbot trackd_optimize trackd_headers libtrackd)
