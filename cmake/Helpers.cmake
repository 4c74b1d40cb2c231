# Operations, commands, workloads and knobs are one file each, and the build lists them.
# kasane_list(OUTPUT FILE...) writes ENTRY(name) for each file, to be included as an X macro.
function(kasane_list output)
    set(entries "")
    foreach(file IN LISTS ARGN)
        get_filename_component(name ${file} NAME_WE)
        string(APPEND entries "ENTRY(${name})\n")
    endforeach()
    file(CONFIGURE OUTPUT ${GENERATED}/${output} CONTENT "${entries}")
endfunction()

# kasane_leave_out(OPTION MESSAGE): a part lacks what it needs, which is an error unless its option
# is AUTO.
function(kasane_leave_out option message)
    if(${option} STREQUAL "AUTO")
        message(STATUS "${message}, so it will not be built")
    else()
        message(FATAL_ERROR "${option} is ${${option}}, but ${message}")
    endif()
endfunction()
