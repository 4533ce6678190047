# The installed library: find_package(trackd) gives trackd::client and trackd::core.
include(CMakePackageConfigHelpers)

set(headers ${PROJECT_BINARY_DIR}/include)
file(GLOB_RECURSE originals CONFIGURE_DEPENDS trackd/*.h ${PROJECT_SOURCE_DIR}/core/*.h
     ${PROJECT_SOURCE_DIR}/proto/*.h ${PROJECT_SOURCE_DIR}/client/cpp/*.h)
file(GLOB api CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/trackd/v1/*.proto)
add_custom_command(
  OUTPUT ${headers}/trackd/client.h ${headers}/trackd/core.h
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DGENERATED=${TRACKD_GENERATED_DIR}
          -DOUTPUT=${headers} -P ${CMAKE_CURRENT_SOURCE_DIR}/gather_headers.cmake
  DEPENDS gather_headers.cmake ${originals} ${api} trackd_messages_code)
add_custom_target(trackd_headers ALL DEPENDS ${headers}/trackd/client.h)
install(DIRECTORY ${headers}/trackd TYPE INCLUDE COMPONENT library)

# Installs a static library of this project, and those that it links.
function(trackd_install_archive name)
  if(NOT name MATCHES "^trackd_(.*)")
    return()
  endif()
  set(exported internal_${CMAKE_MATCH_1})
  get_target_property(known ${name} EXPORT_NAME)
  if(known)
    return()
  endif()
  set_property(TARGET ${name} PROPERTY EXPORT_NAME ${exported})
  install(TARGETS ${name} EXPORT trackd ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/trackd
                                                COMPONENT library)
  get_target_property(libraries ${name} LINK_LIBRARIES)
  foreach(library IN LISTS libraries)
    trackd_install_archive(${library})
  endforeach()
endfunction()

# trackd_public_library(NAME LIBRARY...) makes trackd::NAME.
function(trackd_public_library name)
  set(target trackd_public_${name})
  add_library(${target} INTERFACE)
  set_property(TARGET ${target} PROPERTY EXPORT_NAME ${name})
  target_link_libraries(${target} INTERFACE ${ARGN} Threads::Threads)
  target_compile_features(${target} INTERFACE cxx_std_20)
  # The linker may keep the user's copy of an inline function, which must round as the server's does.
  target_compile_options(${target} INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
  install(TARGETS ${target} EXPORT trackd INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  foreach(library IN LISTS ARGN)
    trackd_install_archive(${library})
  endforeach()
endfunction()

trackd_public_library(client trackd_client)
trackd_public_library(core trackd_formats trackd_optimize)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/trackd)
install(EXPORT trackd NAMESPACE trackd:: FILE trackd-targets.cmake DESTINATION ${package_dir}
        COMPONENT library)
configure_file(trackd-config.cmake.in trackd-config.cmake @ONLY)
write_basic_package_version_file(trackd-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/trackd-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/trackd-config-version.cmake
        DESTINATION ${package_dir} COMPONENT library)
install(DIRECTORY ../example DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT library)
