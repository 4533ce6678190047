# Installs libtrackd, as the component `c`, and libtrackd_live, as `live`.
set(pkgconfig ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE to_headers)

# trackd_pkg_config(NAME COMPONENT LIBS PRIVATE_LIBS REQUIRES PRIVATE_REQUIRES)
function(trackd_pkg_config name component libs private_libs requires private_requires)
  configure_file(trackd.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${pkgconfig} COMPONENT ${component})
endfunction()

set(runtimes "-lstdc++ -lm -pthread")
if(WIN32)
  string(APPEND runtimes " -ldbghelp")
endif()
set(installed "")
if(NOT TARGET trackd_dependencies)
  set(installed "absl_statusor absl_flat_hash_map absl_hash absl_synchronization fmt")
endif()
trackd_pkg_config(trackd c "-L\${libdir} -ltrackd" ${runtimes} "" "${installed}")
trackd_pkg_config(trackd-static c "\${libdir}/libtrackd.a ${runtimes}" "" "${installed}" "")

set(source ${PROJECT_SOURCE_DIR}/client/c)
install(TARGETS trackd_c trackd_c_static COMPONENT c)
install(FILES ${source}/trackd.h TYPE INCLUDE COMPONENT c)
install(FILES ${source}/THIRD-PARTY-NOTICES.txt race.c
        DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/libtrackd COMPONENT c)

if(MINGW)
  install(FILES ${PROJECT_BINARY_DIR}/lib/trackd.def TYPE BIN COMPONENT c)
endif()

if(TARGET trackd_c_live)
  trackd_pkg_config(trackd-live live "-L\${libdir} -ltrackd_live" "" "" "")
  install(TARGETS trackd_c_live COMPONENT live)
endif()
