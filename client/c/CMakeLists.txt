# libtrackd. trackd_c is the shared library, trackd_c_static the static one, and the target
# `libtrackd` builds all that there are. They go into the build's folder `lib`.
trackd_compile_for_plug_ins()
add_subdirectory(../trackbot/tyre_car tyre_car)

trackd_library(trackd_c_api . trackd_sim trackd_ship trackd_lidar trackd_tyre_car)
target_compile_definitions(trackd_c_api PUBLIC TRACKD_EXPORTS
                                        PRIVATE TRACKD_VERSION="${PROJECT_VERSION}")
trackd_library(trackd_c_offline offline trackd_c_api)

# trackd_shared_library(TARGET FILE_NAME LINK) makes a library of the functions of trackd.h, of
# which those in the archive LINK connect to a server, or refuse to.
function(trackd_shared_library name file link)
  add_library(${name} SHARED $<TARGET_OBJECTS:trackd_c_api> $<TARGET_OBJECTS:${link}>)
  target_include_directories(${name} INTERFACE ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(lib ${PROJECT_BINARY_DIR}/lib)
  set_target_properties(
    ${name} PROPERTIES OUTPUT_NAME ${file} SOVERSION 0 LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY
                       ${lib} RUNTIME_OUTPUT_DIRECTORY ${lib} ARCHIVE_OUTPUT_DIRECTORY ${lib})
  if(WIN32)
    set_property(TARGET ${name} PROPERTY PREFIX "")
    target_link_options(${name} PRIVATE "$<$<BOOL:${MINGW}>:-static;LINKER:--gc-sections>"
                        # MSVC's tools make their import library from this list.
                        $<$<BOOL:${MINGW}>:LINKER:--output-def,${lib}/${file}.def>)
  elseif(APPLE)
    target_link_options(${name} PRIVATE LINKER:-dead_strip LINKER:-exported_symbol,_trackd_*)
  else()
    target_link_options(
      ${name} PRIVATE LINKER:--gc-sections,--as-needed $<$<NOT:$<BOOL:${TRACKD_SANITIZE}>>:LINKER:-z,defs>
      LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  endif()
endfunction()

# Sets `archives` to this project's libraries that `name` links, each before those that it needs.
function(trackd_find_archives name)
  get_target_property(libraries ${name} LINK_LIBRARIES)
  list(FILTER libraries INCLUDE REGEX "^trackd_")
  foreach(library IN LISTS libraries)
    if(NOT library IN_LIST archives)
      trackd_find_archives(${library})
      list(PREPEND archives ${library})
    endif()
  endforeach()
  set(archives ${archives} PARENT_SCOPE)
endfunction()
set(archives)
trackd_find_archives(trackd_c_api)
if(TARGET trackd_dependencies)
  list(APPEND archives trackd_dependencies)
endif()
list(TRANSFORM archives REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE files)

trackd_shared_library(trackd_c trackd trackd_c_offline)
if(TARGET trackd_dependencies)
  # By their files, since their targets would bring the installed Abseil and fmt along.
  target_link_libraries(trackd_c PRIVATE ${files} Threads::Threads $<$<PLATFORM_ID:Windows>:dbghelp>)
  add_dependencies(trackd_c ${archives})
else()
  target_link_libraries(trackd_c PRIVATE trackd_c_api Threads::Threads)
endif()

set(objects $<TARGET_OBJECTS:trackd_c_api> $<TARGET_OBJECTS:trackd_c_offline>)
if(WIN32 OR APPLE)
  list(TRANSFORM archives REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE members)
else()
  set(members ${CMAKE_CURRENT_BINARY_DIR}/trackd.o)
  add_custom_command(
    OUTPUT ${members}
    COMMAND ${CMAKE_COMMAND} -DLINKER=${CMAKE_LINKER} -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY}
            "-DINPUTS=${objects};${files}" -DOUTPUT=${members}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/merge_objects.cmake
    DEPENDS merge_objects.cmake trackd_c_api trackd_c_offline ${archives}
    VERBATIM)
  set(objects)
endif()
add_library(trackd_c_static STATIC ${objects} ${members})
set_target_properties(
  trackd_c_static PROPERTIES OUTPUT_NAME $<IF:$<BOOL:${MSVC}>,trackd_static,trackd> LINKER_LANGUAGE
                             CXX ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_custom_target(libtrackd)
add_dependencies(libtrackd trackd_c trackd_c_static)
