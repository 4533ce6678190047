add_custom_target(deploy_tests)
add_dependencies(deploy_tests installable python_package)

# Named here so that they are linted. test_install.py builds them.
add_library(examples OBJECT EXCLUDE_FROM_ALL ../../deploy/example/bot.cc ../../deploy/example/offline.cc)
target_include_directories(examples SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(examples PRIVATE trackd_client trackd_formats trackd_optimize)
set_property(TARGET examples PROPERTY UNITY_BUILD OFF)

# trackd_deploy_test(NAME PATH [WRAPPER]) runs pytest on a file or a folder.
function(trackd_deploy_test name path)
  add_test(NAME Deploy.${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND ${ARGN} ${TRACKD_PYTHON} -B -m pytest -q -rsfE -p no:cacheprovider ${path})
  set(variables TRACKD_BUILD_DIR=${PROJECT_BINARY_DIR}
                PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_BINARY_DIR}/python)
  set(paths PATH=path_list_prepend:${PROJECT_SOURCE_DIR}/build/tools/bin PATH=path_list_append:/usr/sbin)
  set_tests_properties(
    Deploy.${name} PROPERTIES TIMEOUT 600 LABELS deploy_tests SKIP_RETURN_CODE 77
                              ENVIRONMENT "${variables}" ENVIRONMENT_MODIFICATION "${paths}")
endfunction()

trackd_deploy_test(Alerts test_alerts.py)
trackd_deploy_test(Install test_install.py)
trackd_deploy_test(CLibrary test_c_library.py)
trackd_deploy_test(Proxy cluster/test_proxy.py)
trackd_deploy_test(Failures cluster/test_failures.py)
trackd_deploy_test(Compose namespaces/test_compose.py ${CMAKE_CURRENT_SOURCE_DIR}/namespaces/isolated)
trackd_deploy_test(Kubernetes namespaces/test_kubernetes.py ${CMAKE_CURRENT_SOURCE_DIR}/namespaces/isolated)
