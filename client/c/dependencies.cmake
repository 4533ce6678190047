# Abseil and fmt, which are all that libtrackd needs.
#
# With their sources in TRACKD_SOURCES_DIR, as fetch-sources leaves them, the parts that libtrackd
# uses become the archive trackd_dependencies, and go inside it. Everything else links the installed
# ones, whose versions must then be the same. Without the sources, so does libtrackd.
set(abseil ${TRACKD_SOURCES_DIR}/abseil)
if(EXISTS ${abseil}/absl AND EXISTS ${TRACKD_SOURCES_DIR}/fmt/src)
  set(folders base base/internal container/internal crc crc/internal debugging debugging/internal
      hash/internal numeric profiling/internal status status/internal strings strings/internal
      strings/internal/str_format synchronization synchronization/internal time
      time/internal/cctz/src types)
  list(TRANSFORM folders REPLACE ".+" "${abseil}/absl/\\0/*.cc")
  file(GLOB sources ${folders})
  set(unused test benchmark fuzz print_hash signal_handler examine_stack stack_consumption set_env
      barrier blocking_counter notification periodic pow10 any_cast sample_token)
  list(JOIN unused | unused)
  list(FILTER sources EXCLUDE REGEX "(${unused})[^/]*$")
  add_library(trackd_dependencies STATIC EXCLUDE_FROM_ALL ${sources}
              ${TRACKD_SOURCES_DIR}/fmt/src/format.cc)
  target_include_directories(trackd_dependencies SYSTEM PUBLIC ${abseil}
                             ${TRACKD_SOURCES_DIR}/fmt/include)
  set_target_properties(trackd_dependencies PROPERTIES UNITY_BUILD OFF POSITION_INDEPENDENT_CODE ON
                                                       CXX_VISIBILITY_PRESET hidden)
  if(NOT MSVC)
    # A tick runs none of it.
    target_compile_options(trackd_dependencies PRIVATE -w -O1 -ffunction-sections -fdata-sections)
  endif()
else()
  message(STATUS "libtrackd will need the installed Abseil and fmt. See TRACKD_SOURCES_DIR.")
endif()

if(TRACKD_LIBRARY_ONLY AND TARGET trackd_dependencies)
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)
else()
  find_package(absl CONFIG REQUIRED)
  find_package(fmt CONFIG REQUIRED)
  if(fmt_VERSION VERSION_GREATER_EQUAL 11)
    # Older releases have fmt::format in <fmt/core.h>, which is quicker to compile than <fmt/format.h>.
    add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)
  endif()
endif()

# Where the two are not installed, that archive stands for each of their targets in the list.
function(trackd_provide_dependencies)
  foreach(name IN LISTS ARGN)
    if(name MATCHES "^(absl|fmt)::" AND TARGET trackd_dependencies AND NOT TARGET ${name})
      add_library(${name} ALIAS trackd_dependencies)
    endif()
  endforeach()
endfunction()
