# A project of its own, which uses the installed library. Copy it to start yours.
cmake_minimum_required(VERSION 3.22)
project(trackd_example LANGUAGES C CXX)

find_package(trackd 0.1 REQUIRED)

add_executable(bot bot.cc)
target_link_libraries(bot PRIVATE trackd::client)

add_executable(offline offline.cc)
target_link_libraries(offline PRIVATE trackd::core)
