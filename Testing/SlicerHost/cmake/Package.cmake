if(NOT EXISTS "${CMAKE_SOURCE_DIR}/LICENSE")
  message(FATAL_ERROR "The package needs a licence file")
endif()
