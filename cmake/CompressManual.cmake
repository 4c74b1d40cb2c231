# Debian keeps manual pages compressed. CPack runs this on the staged files.
file(GLOB_RECURSE pages ${CPACK_TEMPORARY_DIRECTORY}/kasane.1)
if(pages)
    execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
endif()
