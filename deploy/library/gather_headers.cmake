# cmake -DSOURCE=DIR -DGENERATED=DIR -DOUTPUT=DIR -P gather_headers.cmake
#
# Fills OUTPUT/trackd with the public headers and no more than they need. Names that are fine in
# this tree would collide in a game's: so core/x.h becomes trackd/internal/core/x.h, and macros get
# a prefix.
cmake_minimum_required(VERSION 3.22)

function(gather from name)
  if(EXISTS ${OUTPUT}/${name})
    return()
  endif()
  file(READ ${from} text)
  string(REGEX REPLACE "#include \"(core|client|proto)/" "#include \"trackd/internal/\\1/" text "${text}")
  string(REGEX REPLACE "([^A-Z_])(RETURN_IF_ERROR|ASSIGN_OR_RETURN)\\(" "\\1TRACKD_INTERNAL_\\2("
                       text "${text}")
  file(WRITE ${OUTPUT}/${name} "${text}")

  string(REGEX MATCHALL "#include \"trackd/[^\"]+" includes "${text}")
  list(TRANSFORM includes REPLACE "#include \"" "")
  foreach(include IN LISTS includes)
    if(include MATCHES "^trackd/internal/(.*)")
      gather(${SOURCE}/${CMAKE_MATCH_1} ${include})
    else()
      gather(${GENERATED}/${include} ${include})
    endif()
  endforeach()
endfunction()

file(REMOVE_RECURSE ${OUTPUT}/trackd)
foreach(name trackd/client.h trackd/core.h)
  gather(${CMAKE_CURRENT_LIST_DIR}/${name} ${name})
endforeach()
