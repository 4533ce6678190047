# The package, with libtrackd and the modules that protoc makes for it, is put together in
# build/python. The script `make-wheel` makes a wheel of that.
set(package ${PROJECT_BINARY_DIR}/python)
set(protos ${PROJECT_SOURCE_DIR}/proto)
set(notices ${PROJECT_SOURCE_DIR}/client/c/THIRD-PARTY-NOTICES.txt)
set(project_files ${CMAKE_CURRENT_SOURCE_DIR}/setup.py ${CMAKE_CURRENT_SOURCE_DIR}/pyproject.toml)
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
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:trackd_c>
          ${package}/trackd/_native/libtrackd${CMAKE_SHARED_LIBRARY_SUFFIX}
  COMMAND ${CMAKE_COMMAND} -E copy ${notices} ${package}/trackd
  COMMAND ${CMAKE_COMMAND} -E copy ${project_files} ${package}
  DEPENDS ${api} ${sources} ${protos}/rich_status.proto ${project_files} ${notices} trackd_c)
add_custom_target(python_package ALL DEPENDS ${package}/pyproject.toml)
