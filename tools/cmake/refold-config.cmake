# What find_package(refold) reads. The libraries are static, so a program links all that they do,
# which the build's own list finds. A function keeps that list's variables out of the user's way.
function(refold_find_dependencies)
  include(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/dependencies.cmake)
endfunction()

if(NOT TARGET refold::refold)
  refold_find_dependencies()
  include(${CMAKE_CURRENT_LIST_DIR}/refold-targets.cmake)
endif()
