# The package, with the modules that protoc makes for it, is put together in build/python.
set(package ${PROJECT_BINARY_DIR}/python)
set(protos ${PROJECT_SOURCE_DIR}/proto)
file(GLOB api CONFIGURE_DEPENDS ${protos}/trackd/v1/*.proto)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS trackd/*.py trackd/py.typed)
add_custom_command(
  OUTPUT ${package}/pyproject.toml
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${package}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${package}/trackd/v1
  COMMAND ${CMAKE_COMMAND} -E touch ${package}/trackd/v1/__init__.py
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/trackd ${package}/trackd
  COMMAND protobuf::protoc -I${protos} --python_out=${package} --pyi_out=${package} ${api}
  COMMAND protobuf::protoc -I${protos} --python_out=${package}/trackd --pyi_out=${package}/trackd
          ${protos}/rich_status.proto
  COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/pyproject.toml ${package}
  DEPENDS ${api} ${sources} ${protos}/rich_status.proto pyproject.toml)
add_custom_target(python_package ALL DEPENDS ${package}/pyproject.toml)
