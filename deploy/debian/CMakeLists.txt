# CPack makes the Debian packages trackd, libtrackd-dev, libtrackd and libtrackd-live.

# These name /usr/bin and /etc, so a plain `cmake --install` leaves them out.
install(FILES trackd.service DESTINATION lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES trackd.env DESTINATION /etc/trackd COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The trackd project" CACHE STRING "The packages' Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "gRPC track service for racing games and simulators")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
                                                GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_COMPONENTS_ALL programs service library c)
set(CPACK_COMPONENT_PROGRAMS_GROUP server)
set(CPACK_COMPONENT_SERVICE_GROUP server)

set(CPACK_DEBIAN_SERVER_PACKAGE_NAME trackd)
set(CPACK_DEBIAN_SERVER_PACKAGE_SECTION net)
set(CPACK_DEBIAN_SERVER_DESCRIPTION
    "The server with its browser editor and a systemd unit, the trackctl and\ntrackbot clients, and the API's .proto files.")
set(CPACK_DEBIAN_SERVER_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS passwd)
set(CPACK_DEBIAN_SERVER_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libtrackd-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION
    "The C++ client and the core as static libraries, with their headers and a\nCMake package.")
# gRPC's CMake package fails to load without its protoc plug-ins.
set(needed libabsl-dev libembree-dev libfmt-dev libgrpc++-dev libicu-dev libprotobuf-dev
    libpugixml-dev libssl-dev libzstd-dev nlohmann-json3-dev pkg-config protobuf-compiler-grpc zlib1g-dev)
list(JOIN needed ", " CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS)

set(CPACK_DEBIAN_C_PACKAGE_NAME libtrackd)
set(CPACK_DEBIAN_C_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_C_DESCRIPTION
    "The C library that runs trackd's tick inside a game, shared and static, with\nits header and pkg-config files.")
set(CPACK_DEBIAN_C_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_C_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/triggers)

if(TRACKD_LIVE_LINK)
  list(APPEND CPACK_COMPONENTS_ALL live)
  set(CPACK_DEBIAN_LIVE_PACKAGE_NAME libtrackd-live)
  set(CPACK_DEBIAN_LIVE_PACKAGE_SECTION libs)
  set(CPACK_DEBIAN_LIVE_DESCRIPTION
      "The C library with the live link, by which a game in development follows a\nserver's session.")
  set(CPACK_DEBIAN_LIVE_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_LIVE_PACKAGE_DEPENDS libtrackd)
  set(CPACK_DEBIAN_LIVE_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/triggers)
endif()

include(CPack)
