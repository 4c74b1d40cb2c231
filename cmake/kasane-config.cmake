# The shared libraries need nothing else, and the static ones carry their linker flags.
include("${CMAKE_CURRENT_LIST_DIR}/kasane-targets.cmake")

# A component is a target's name: find_package(kasane REQUIRED COMPONENTS geo).
foreach(kasane_component IN LISTS kasane_FIND_COMPONENTS)
    if(TARGET kasane::${kasane_component})
        set(kasane_${kasane_component}_FOUND TRUE)
    elseif(kasane_FIND_REQUIRED_${kasane_component})
        set(kasane_FOUND FALSE)
        set(kasane_NOT_FOUND_MESSAGE "this Kasane was built without kasane::${kasane_component}")
    endif()
endforeach()
