# A project of its own. It uses the installed refold, or with -DREFOLD_GIT_URL=... fetches it.
cmake_minimum_required(VERSION 3.25)
project(anagrams LANGUAGES CXX)

if(REFOLD_GIT_URL)
  set(REFOLD_GIT_TAG main CACHE STRING "The branch, tag or commit of refold to fetch")
  include(FetchContent)
  FetchContent_Declare(refold GIT_REPOSITORY ${REFOLD_GIT_URL} GIT_TAG ${REFOLD_GIT_TAG})
  FetchContent_MakeAvailable(refold)
elseif(NOT TARGET refold::refold)
  find_package(refold 0.1 REQUIRED)
endif()

add_executable(anagrams anagrams.cc)
target_link_libraries(anagrams PRIVATE refold::refold)
