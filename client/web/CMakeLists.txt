# The editor's files, which trackd embeds, are bundled into build/web.
find_program(TRACKD_NPM npm REQUIRED)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(tools ${here}/node_modules/.bin)

# npm writes this file last.
set(installed ${here}/node_modules/.package-lock.json)
add_custom_command(
  OUTPUT ${installed}
  COMMAND ${TRACKD_NPM} ci --include=dev --loglevel=error
  DEPENDS package-lock.json
  WORKING_DIRECTORY ${here})

# tsc and ESLint look for the generated client beside the sources.
set(protos ${PROJECT_SOURCE_DIR}/proto)
file(GLOB api CONFIGURE_DEPENDS ${protos}/trackd/v1/*.proto)
set(generated ${here}/src/gen/rich_status_pb.ts)
add_custom_command(
  OUTPUT ${generated}
  COMMAND ${CMAKE_COMMAND} -E make_directory src/gen
  COMMAND protobuf::protoc -I${protos} --plugin=${tools}/protoc-gen-es --es_out=target=ts:src/gen
          ${api} ${protos}/rich_status.proto
  DEPENDS ${installed} ${api} ${protos}/rich_status.proto
  WORKING_DIRECTORY ${here})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* static/*)
list(FILTER sources EXCLUDE REGEX "/src/gen/")
set(files index.html editor.js editor.css icon.svg licenses.txt)
list(TRANSFORM files PREPEND ${PROJECT_BINARY_DIR}/web/)
add_custom_command(
  OUTPUT ${files}
  COMMAND ${tools}/tsx bundle.ts ${PROJECT_BINARY_DIR}/web
  DEPENDS ${generated} ${sources} bundle.ts tsconfig.json
  WORKING_DIRECTORY ${here})
add_custom_target(trackd_web DEPENDS ${files})
