# Sanitized programs are neither installed nor deployed.
if(TRACKD_SANITIZE)
  return()
endif()

# Built here too, so that they are linted.
add_library(examples OBJECT ../../deploy/example/bot.cc ../../deploy/example/offline.cc)
target_include_directories(examples SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(examples PRIVATE trackd_client trackd_formats trackd_plan)
add_dependencies(examples trackd_headers)

# trackd_deploy_test(NAME [WRAPPER]) runs test_NAME.py.
function(trackd_deploy_test name)
  string(TOLOWER test_${name}.py file)
  add_test(NAME Deploy.${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND ${ARGN} ${TRACKD_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${file})
  set(paths PATH=path_list_prepend:${PROJECT_SOURCE_DIR}/build/tools/bin PATH=path_list_append:/usr/sbin)
  set_tests_properties(
    Deploy.${name} PROPERTIES TIMEOUT 600 LABELS deploy_tests SKIP_RETURN_CODE 77
                              ENVIRONMENT TRACKD_BUILD_DIR=${PROJECT_BINARY_DIR}
                              ENVIRONMENT_MODIFICATION "${paths}")
endfunction()

trackd_deploy_test(Alerts)
trackd_deploy_test(Install)
trackd_deploy_test(Compose ${CMAKE_CURRENT_SOURCE_DIR}/isolated)
trackd_deploy_test(Kubernetes ${CMAKE_CURRENT_SOURCE_DIR}/isolated)
