# Commands, workloads and knobs are one file each, and the build lists them.
# kasane_list(OUTPUT FILE...) writes ENTRY(name) for each file, to be included as an X macro.
function(kasane_list output)
    set(entries "")
    foreach(file IN LISTS ARGN)
        get_filename_component(name ${file} NAME_WE)
        string(APPEND entries "ENTRY(${name})\n")
    endforeach()
    file(CONFIGURE OUTPUT ${GENERATED}/${output} CONTENT "${entries}")
endfunction()
